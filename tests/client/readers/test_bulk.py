"""Arrow's short cuts give what the careful reader gives, and long reading shows its progress."""

import gzip
import sys
import unicodedata
from contextlib import contextmanager
from types import SimpleNamespace

import pyarrow as pa
import pytest
from ftfy.chardata import CHARMAP_ENCODINGS
from hypothesis import given, settings
from hypothesis import strategies as st

from fedmoji.client.readers import ReadOptions, read
from fedmoji.client.readers.escapes import repaired
from fedmoji.client.readers.scanner import scan
from fedmoji.client.readers.tables import arrow, blocks, delimited
from fedmoji.client.readers.tables.packed import arrow_cells, packed
from fedmoji.common import progress
from fedmoji.common.errors import UserError
from fedmoji.common.vocabulary import EMOJI
from tests.client.readers.writing import save

TIME = "2024-03-14 21:05:00"
USERS = ["ana", "bo", " bo", '"ana"', "user"] * 4 + ["", "1.2E+15"]
TIMES = [TIME] * 20 + ["2024-03-14", f" {TIME}Z", "1710450300", "", "soon"]
TEXTS = ["hi", "😂", '"a,\n😂"', '"say ""🎉""\r\n"', '""', "&#128514;", " ❤️ "] * 3 + [
    '5" 😂',
    '"a"b',
    '"open',
    ' "a,b"',
]
LABELS = ["", "", "f", "F", "m"]
ROWS = st.tuples(*map(st.sampled_from, (USERS, TIMES, TEXTS, LABELS))).map(",".join)
ODD = st.sampled_from(["", "user,time,text,gender", f"ana,{TIME}", f"bo,{TIME},a,b,c", f"\ufeffbo,{TIME},😂,"])
LINES = st.tuples(st.one_of(*[ROWS.map(str) for _ in range(6)], ODD), st.sampled_from(["\n", "\r\n", "\r"]))


def outcome(source, **how):
    try:
        reading = read(source, ReadOptions(**how), columns=None)
    except UserError as error:
        return str(error)
    messages = reading.messages
    arrays = messages.user, messages.time, messages.pattern, messages.emoji_start, messages.emoji
    labels = {name: (each.values, each.codes.tolist()) for name, each in reading.shared.items()}
    return messages.users, [each.tolist() for each in arrays], labels, reading.notes, reading.skipped


@contextmanager
def in_blocks(size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_LARGE", 0)
        patch.setattr(blocks, "BLOCK", size)
        yield patch


@settings(max_examples=150)
@given(st.lists(LINES, min_size=1, max_size=10), st.sampled_from(["", "\ufeff", "Títle\r\n"]), st.integers(40, 300))
def test_a_csv_is_read_alike_in_blocks(tmp_path_factory, lines, top, size):
    content = top + "user,time,text,gender\n" + "".join(map("".join, lines))
    file = save(tmp_path_factory.getbasetemp() / "blocks.csv", content[: -1 if size % 2 else None])
    careful = outcome(file, skip_bad_rows=True)
    with in_blocks(size):
        assert outcome(file, skip_bad_rows=True) == careful


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_a_regular_csv_needs_no_other_reader_and_its_faults_have_their_line(tmp_path, pack):
    content = "user,time,text\r\n" + f'ana,{TIME},"a ""b""\r\n😂"\r\n' * 50
    file = save(tmp_path / "t.csv", pack(content.encode()))
    careful = outcome(file)
    with in_blocks(200) as patch:
        patch.delattr(delimited, "_quoted")
        assert outcome(file) == careful
        assert "line 102: the user is missing" in outcome(save(file, pack(f"{content},{TIME},hi".encode())))


@pytest.mark.parametrize(
    "times",
    [
        pa.array([1710450300_999_999_999, 1710450300_001_000_000, 0], pa.timestamp("ns", "Asia/Tokyo")),
        pa.array([1710450300, 1710450299, 2**32 - 1], pa.timestamp("s")),
        pa.array([1710450300_000, -1, None], pa.timestamp("ms")),
        pa.array([1710450300, 2**62, 2**32], pa.timestamp("s")),
        pa.array([1710450300, 1710450299, 1710450301]),
        pa.array([TIME, "2023-03-14T21:05:00", TIME]).dictionary_encode(),
        pa.array([TIME, "2024-02-30 21:05:00", TIME]),
    ],
    ids=["zoned", "naive", "early", "late", "numbers", "dictionary", "no such day"],
)
def test_packed_columns_are_read_as_their_cells_are(monkeypatch, times):
    texts = pa.array(["😂 a", None, "ðŸ˜‚"]).dictionary_encode()
    table = pa.table({"user": [7, 8, 7], "time": times, "text": texts, "pet": ["cat", None, "Cat"]})
    table = pa.concat_tables([table, table]).combine_chunks().slice(1)
    how = {"skip_bad_rows": True, "timezone": "Europe/Berlin"}
    quick = outcome(table, **how)
    monkeypatch.setattr(arrow, "packed", arrow_cells)
    assert quick == outcome(table, **how)


def test_no_text_with_an_emoji_is_passed_over():
    plain = ["hi", "it’s “so” — café…", "Привет", "你好", "a & b < c"]
    garbled = [each.encode().decode(encoding) for each in ("😂", "⚽", "1️⃣") for encoding in CHARMAP_ENCODINGS]
    coded = ["&#x1F602;", "&amp;#128514;", "&hearts;", "<U+0001F602>"]
    texts = [*plain, *EMOJI, *garbled, *(unicodedata.normalize("NFD", each) for each in garbled), *coded]
    notable = set(packed(pa.array(texts)).notable().tolist())
    assert {at for at, text in enumerate(repaired(texts)) if scan(text)[0]} <= notable
    assert notable.isdisjoint(range(len(plain)))


def test_progress_counts_the_bytes_of_a_folder_or_the_rows_of_a_frame(tmp_path):
    size = sum(save(tmp_path / name, f"user,time,text\n{name},{TIME},😂\n").stat().st_size for name in ("a", "b"))
    for source, total in ((tmp_path, size), (pa.table({"user": [1, 2], "time": [TIME] * 2, "text": ["", ""]}), 2)):
        told = []
        read(source, ReadOptions(progress=lambda *step: told.append(step[1:])))  # noqa: B023
        assert told == sorted(told)
        assert told[-1] == (total, total)


def test_only_slow_work_is_shown_and_with_the_time_left(monkeypatch, capsys):
    def work(seconds):
        with progress.if_slow() as show:
            for step in range(101):
                monkeypatch.setattr(progress, "time", clock(seconds * step / 100))
                show("Reading", step, 100)
        monkeypatch.setattr(progress, "time", clock(0))
        return capsys.readouterr().err.splitlines()

    monkeypatch.setattr(progress, "time", clock(0))
    monkeypatch.setitem(sys.modules, "rich", None)
    assert work(0.9) == []
    assert work(25)[:3] == ["Reading ...", "Reading: 10%, about 23 s left", "Reading: 31%, about 18 s left"]


def clock(now):
    return SimpleNamespace(monotonic=lambda: now)
