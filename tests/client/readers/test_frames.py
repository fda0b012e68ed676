"""A data frame gives what the same table gives in a file."""

import subprocess
import sys
from datetime import UTC, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from fedmoji.client.readers import NoRows
from fedmoji.client.readers.tables import frames
from tests.client.readers.writing import at, delimited, json_lines, kept, parquet, reading_of, refusal, save, workbook

TIMES = ["2024-03-14T21:05:00", "2024-07-15T08:00:00", "2024-07-16T09:00:00"]
UNIX = list(map(at, TIMES))
COLUMNS = {"User": [7, 8, 7], " time": TIMES, "TEXT": ["a 😂", None, "🎉"]}
KEPT = list(zip("787", UNIX, ["😂", "", "🎉"], strict=True))
LIBRARIES = [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, pa.record_batch]


def pandas_with(**columns):
    return pd.DataFrame(COLUMNS).set_axis(["user", "time", "text"], axis=1).assign(**columns)


def polars_with(**columns):
    return pl.DataFrame(list(COLUMNS.values()), ["user", "time", "text"]).with_columns(**columns)


def labels(reading, name):
    attribute = reading.shared[name]
    return [attribute.values[code] if code >= 0 else None for code in attribute.codes]


FRAMES = {
    "an index of users": pandas_with().set_index("user"),
    "two indices": pandas_with().set_index(["time", "user"]),
    "an index that is also a column": pandas_with().set_index("user", drop=False),
    "a shuffled index": pandas_with().set_axis([5, 5, 0]),
    "Arrow types": pandas_with(time=pd.to_datetime(TIMES)).convert_dtypes(dtype_backend="pyarrow"),
    "nullable types": pandas_with(time=UNIX).convert_dtypes(),
    "categories": pandas_with(time=pd.to_datetime(TIMES)).astype("category"),
    "objects": pandas_with(time=pd.to_datetime(TIMES, utc=True)).astype(object),
    "float ids": pandas_with(user=np.float32([7, 8, 7]), time=np.float64(UNIX) * 1e9),
    "sparse ids": pandas_with(user=pd.arrays.SparseArray([7.0, 8.0, 7.0])),
    "mixed objects": pandas_with(
        user=[7, "8 ", 7.0],
        time=[UNIX[0], TIMES[1], datetime.fromtimestamp(UNIX[2], UTC)],
        text=["a 😂".encode(), pd.NA, "🎉"],
    ),
    "numbers as text": pandas_with(text=["😂", 1.5, "🎉"]),
    "a zone": pandas_with(time=pd.to_datetime(TIMES, utc=True).tz_convert("Asia/Tokyo")),
    "an empty row": pandas_with(time=pd.to_datetime(TIMES)).reindex([0, 9, 1, 2]),
    "odd columns": pandas_with(a=[object(), [1], 2j], date=[{}, {1}, None], c=np.complex64(1)).rename(columns={"a": 0}),
    "Polars categories": polars_with(
        user=pl.col("user").cast(pl.String).cast(pl.Enum(["8", "7"])), text=pl.col("text").cast(pl.Categorical)
    ),
    "Polars zones": polars_with(time=pl.col("time").str.to_datetime(time_zone="UTC").dt.convert_time_zone("Cuba")),
    "odd Polars columns": polars_with(
        user=pl.col("user").cast(pl.Int128), a=pl.Series([object()] * 3, dtype=pl.Object), b=pl.struct("time")
    ),
    "Arrow chunks": pa.concat_tables([pa.table(COLUMNS)[:1], pa.table(COLUMNS)[1:]]),
    "Arrow views": pa.table(
        COLUMNS | {"User": list(map(Decimal, "787")), "TEXT": pa.array(COLUMNS["TEXT"], pa.string_view())}
    ),
} | {f"{library.__module__}.{library.__name__}": library(COLUMNS) for library in LIBRARIES}


@pytest.mark.parametrize("name", FRAMES)
@pytest.mark.parametrize("columns", [(), None])
def test_frames_as_they_come(monkeypatch, name, columns):
    monkeypatch.setattr(frames, "ROWS", 2)
    assert kept(FRAMES[name], columns=columns) == KEPT


@pytest.mark.parametrize("library", LIBRARIES)
def test_the_zone_is_for_naive_times(library):
    for zone, shift in ((None, 9 * 3600), (UTC, 0)):
        times = [datetime.fromisoformat(time).replace(tzinfo=zone) for time in TIMES]
        found = kept(library(COLUMNS | {" time": times}), timezone="Asia/Tokyo")
        assert [time + shift for _, time, _ in found] == UNIX


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ([1, np.nan], "1"),
        (pd.array([1, pd.NA], "Int8"), "1"),
        (pd.array([True, None], "boolean"), "True"),
        (np.float32([0.1, np.nan]), "0.1"),
        (pd.array([0.1, None], "Float32"), "0.1"),
        (pd.Categorical([" a", None]), "a"),
        (pd.cut([20, 99], [18, 30]), "(18, 30]"),
        (pd.PeriodIndex(["2024-03", None], freq="M"), "2024-03"),
        (np.array([1, pd.NaT], object), "1"),
    ],
)
def test_labels_are_as_a_file_spells_them(column, expected):
    users = pd.DataFrame({"Label": column}, pd.Index([7, 8], name="USER"))
    assert labels(reading_of(pandas_with(), users, ["label"]), "label") == [expected, None]


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (pandas_with(user=[7, None, 7]), "messages, row 2: the user is missing"),
        (pandas_with(user=np.float32([7, 8, 2**24 + 1])), "messages, row 3: the user id is a long number"),
        (pandas_with(time=np.float32(UNIX)), "messages, row 1: the time has lost digits"),
        (pandas_with(time=pd.to_datetime([TIMES[0], None, None])), "messages, row 2: the time is missing"),
        (pandas_with(text=["", ["secret"], ""]), "messages, row 2: the user or the text is a list"),
        (polars_with(text=pl.struct("text")), "messages, row 1: the user or the text is a list"),
        (pandas_with(Text=""), 'messages: two columns are named "text"'),
        (polars_with().drop("time"), "messages: no column 'time' (it has user, text)"),
        (pd.DataFrame(), "messages: no column 'user'"),
        *((other, "messages: a ") for other in (None, COLUMNS, [1], pd.Series([1]), pl.Series([1]), np.eye(3))),
    ],
)
def test_bad_frames(frame, cause):
    assert refusal(frame).startswith(cause)


def test_the_frame_of_users_is_named():
    assert refusal(pandas_with(), users={}).startswith("users: a dict is no table")
    users = pl.DataFrame({"user": [7, 7], "g": ["a", "b"]})
    assert refusal(pandas_with(), users=users, columns=["g"]).startswith("users, row 2: user 7 has two")
    with pytest.raises(NoRows, match="messages: it is empty"):
        reading_of(pandas_with()[:0])


@pytest.mark.parametrize("write", [None, delimited, json_lines, parquet, workbook])
def test_every_column_that_could_be_a_label(tmp_path, write):
    messages = pandas_with(text="", Language=["de", "fr", "DE"], number=[1, 2, 3])
    if write:
        messages = save(tmp_path / "messages", write([list(messages), *messages.to_numpy().tolist()]))
    users = pd.DataFrame([[7, "f", [], 1, 2], [8, None, [], 1, 2]], columns=["user", "gender", "tags", "x", "X"])
    reading = reading_of(messages, users, None)
    assert {name: labels(reading, name) for name in reading.shared} == {"gender": ["f", None], "language": ["de", "fr"]}
    assert set(reading.unusable) == {"user", "time", "text", "number", "tags", "x"}
    for name, message in reading.unusable.items():
        assert refusal(messages, users=users, columns=[name]) == message


def test_reading_loads_no_library_that_it_does_not_need(tmp_path):
    file = save(tmp_path / "t", parquet([("user", "time", "text"), (7.0, datetime.now(UTC), "😂")]))
    check = (
        "import sys, pyarrow.parquet as pq; from fedmoji.client.readers import *; path = sys.argv[1];"
        "read(path, ReadOptions(), users=pq.ParquetFile(path).read());"
        "print(*{'pandas', 'polars', 'torch', 'flwr'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", check, file], capture_output=True, check=True).stdout.split() == []
