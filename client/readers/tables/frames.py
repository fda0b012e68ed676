"""Data frames of pandas, Polars and Arrow. A library that is not loaded cannot have made the frame, and stays so."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from fedmoji.client.readers.file import Source
from fedmoji.client.readers.tables.columns import BadColumn, Batch, Wanted, column_name
from fedmoji.common.errors import UserError

ROWS = 1 << 15


@dataclass(frozen=True)
class Frame(Source):
    header: Sequence[object]
    fetch: Callable[[list[int]], Sequence[Any]]  # the columns at these positions, which can be sliced by position
    cells: Callable[[Any], list[object]]  # of such a slice


def given(data: Any, name: str) -> Path | Frame:
    if isinstance(data, str | PathLike):
        return Path(data)
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(data, pandas.DataFrame):
        taken = {"", *map(column_name, data.columns)}
        levels = [at for at, level in enumerate(data.index.names) if column_name(level) not in taken]
        series = [*(column for _, column in data.items()), *map(data.index.get_level_values, levels)]
        return Frame(name, (), [s.name for s in series], lambda used: [series[at].array for at in used], _pandas_cells)
    if polars and isinstance(data, polars.DataFrame | polars.LazyFrame):
        header = data.collect_schema().names()
        return Frame(
            name, (), header, lambda used: data.lazy().select(polars.nth(used)).collect().get_columns(), _polars_cells
        )
    try:
        table = pa.RecordBatchReader.from_stream(data).read_all()
    except (TypeError, pa.ArrowException):
        raise UserError(
            f"{name}: a {type(data).__name__} is no table; give a path, or a data frame of pandas, Polars or Arrow"
        ) from None
    return Frame(name, (), table.column_names, lambda used: table.select(used).columns, arrow_cells)


def batches(frame: Frame, wanted: Wanted) -> Iterator[Batch]:
    used = wanted.positions(frame.header)
    columns = dict(zip(used, frame.fetch(used), strict=True))

    def cells(first: int, at: int) -> list[object]:
        return frame.cells(columns[at][first : first + ROWS])

    length = len(columns[used[0]])
    for first in range(0, length, ROWS):
        yield Batch.of(frame.header, range(first + 1, min(first + ROWS, length) + 1), partial(cells, first))


def arrow_cells(column: pa.Array | pa.ChunkedArray) -> list[object]:
    if isinstance(column, pa.ChunkedArray):
        return [cell for chunk in column.chunks for cell in arrow_cells(chunk)]
    kind = column.type
    try:
        if pa.types.is_dictionary(kind):
            used = column.indices.dictionary_encode(null_encoding="encode")
            return list(map(arrow_cells(column.dictionary.take(used.dictionary)).__getitem__, used.indices.to_pylist()))
        if pa.types.is_timestamp(kind):
            # Making ISO text here and parsing it later is several times faster than Arrow's own datetimes.
            times = column.cast(pa.timestamp(kind.unit)).cast(pa.string()).to_pylist()
            return [time and f"{time}Z" for time in times] if kind.tz else list(times)
        if kind in (pa.float16(), pa.float32()):
            return list(np.array(column.to_pylist(), f"f{kind.byte_width}"))
        return list((column.cast(pa.string()) if pa.types.is_integer(kind) else column).to_pylist())
    except (pa.ArrowException, ValueError, OverflowError):
        raise BadColumn(f"a column of the type {kind} is damaged or cannot be read; write it again, as text") from None


def _pandas_cells(column: Any) -> list[object]:
    if column.dtype == "category":
        used = column.remove_unused_categories()
        return list(map([*_pandas_cells(used.categories.array), None].__getitem__, used.codes.tolist()))
    if column.dtype.kind in "fM":
        return arrow_cells(pa.array(np.asarray(column) if hasattr(column, "sp_index") else column, from_pandas=True))
    return list(np.where(column.isna(), "", column.astype(object)).tolist())


def _polars_cells(column: Any) -> list[object]:
    is_foreign = column.dtype.is_object() or column.dtype.is_nested() or "128" in str(column.dtype)
    return list(column.to_list()) if is_foreign else arrow_cells(column.to_arrow())
