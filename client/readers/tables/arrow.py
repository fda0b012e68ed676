"""The cells of pandas, Polars and Arrow. A library that is not loaded cannot have made the frame, and stays so."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from fedmoji.client.readers.tables.cells import NO_TEXT
from fedmoji.client.readers.tables.columns import column_name
from fedmoji.common.errors import UserError


def columns_of(data: Any, name: str) -> tuple[Sequence[object], int, Callable[[slice, int], Sequence[object]]]:
    """A data frame's header, its length, and its cells."""
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(data, pandas.DataFrame):
        taken = {"", *map(column_name, data.columns)}
        levels = [at for at, level in enumerate(data.index.names) if column_name(level) not in taken]
        series = [*(column for _, column in data.items()), *map(data.index.get_level_values, levels)]
        return [each.name for each in series], len(data), lambda rows, at: _pandas_cells(series[at].array[rows])
    if polars and isinstance(data, polars.DataFrame | polars.LazyFrame):
        frame = data.lazy().collect()
        return frame.columns, len(frame), lambda rows, at: _polars_cells(frame.to_series(at)[rows])
    try:
        table = pa.RecordBatchReader.from_stream(data).read_all()
    except (TypeError, pa.ArrowException):
        way_out = "give a path, or a data frame of pandas, Polars or Arrow"
        raise UserError(f"{name}: a {type(data).__name__} is no table; {way_out}") from None
    return table.column_names, len(table), lambda rows, at: arrow_cells(table[at][rows])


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
        # By halves, so that one person's odd value does not take the rows around it.
        half = len(column) // 2
        return arrow_cells(column[:half]) + arrow_cells(column[half:]) if half else [NO_TEXT] * len(column)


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
