"""The columns of pandas, Polars and Arrow. A library that is not loaded cannot have made the frame, and stays so."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from fedmoji.client.readers.tables.columns import Packed, column_name
from fedmoji.client.readers.tables.packed import arrow_cells, packed
from fedmoji.common.errors import UserError


def columns_of(data: Any, name: str) -> tuple[Sequence[object], int, Callable[[slice, int], Sequence[object] | Packed]]:
    """A data frame's header, its length, and its cells."""
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(data, pandas.DataFrame):
        taken = {"", *map(column_name, data.columns)}
        levels = [at for at, level in enumerate(data.index.names) if column_name(level) not in taken]
        series = [*(column for _, column in data.items()), *map(data.index.get_level_values, levels)]
        return [each.name for each in series], len(data), lambda rows, at: _pandas_column(series[at].array[rows])
    if polars and isinstance(data, polars.DataFrame | polars.LazyFrame):
        frame = data.lazy().collect()
        return frame.columns, len(frame), lambda rows, at: _polars_cells(frame.to_series(at)[rows])
    try:
        table = pa.RecordBatchReader.from_stream(data).read_all()
    except (TypeError, pa.ArrowException):
        way_out = "give a path, or a data frame of pandas, Polars or Arrow"
        raise UserError(f"{name}: a {type(data).__name__} is no table; {way_out}") from None
    return table.column_names, len(table), lambda rows, at: packed(table[at][rows])


def _pandas_column(column: Any) -> Sequence[object] | Packed:
    with suppress(pa.ArrowException, ValueError, TypeError):  # as for texts with half of a surrogate pair
        if column.dtype.kind in "Miu" or sys.modules["pandas"].api.types.infer_dtype(column) == "string":
            return packed(pa.array(np.asarray(column) if column.dtype == object else column, from_pandas=True))
    return _pandas_cells(column)


def _pandas_cells(column: Any) -> list[object]:
    if column.dtype == "category":
        used = column.remove_unused_categories()
        return list(map([*_pandas_cells(used.categories.array), None].__getitem__, used.codes.tolist()))
    if column.dtype.kind in "fM":
        return arrow_cells(pa.array(np.asarray(column) if hasattr(column, "sp_index") else column, from_pandas=True))
    return list(np.where(column.isna(), "", column.astype(object)).tolist())


def _polars_cells(column: Any) -> Sequence[object] | Packed:
    is_foreign = column.dtype.is_object() or column.dtype.is_nested() or "128" in str(column.dtype)
    return list(column.to_list()) if is_foreign else packed(column.to_arrow())
