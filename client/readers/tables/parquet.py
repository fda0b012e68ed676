"""Parquet, a batch at a time, and only the wanted columns."""

from itertools import count, repeat

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from client.readers import limits
from client.readers.file import File
from client.readers.tables.columns import Rows, Wanted

_BATCH = 4096


def rows(file: File, wanted: Wanted) -> Rows:
    with file.seekable() as stream:
        try:
            table = ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            header = table.schema_arrow.names
            names = [None if at is None else header[at] for at in wanted.positions(file, header)]
            first = 1
            for batch in table.iter_batches(_BATCH, columns=list(filter(None, names)), use_threads=False):
                columns = [_cells(file, batch[name], first) if name else repeat(None) for name in names]
                yield from zip(count(first), zip(*columns, strict=False))
                first += len(batch)
        except (pa.ArrowException, OSError, ValueError, OverflowError, KeyError):
            raise file.error("the Parquet file is damaged or cut short; write it again") from None


def _cells(file: File, column: pa.Array, first: int) -> list[object]:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_timestamp(column.type):
        # Making ISO text here and parsing it later is several times faster than Arrow's own datetimes.
        text = column.cast(pa.timestamp(column.type.unit)).cast(pa.string())
        column = pc.binary_join_element_wise(text, "Z", "") if column.type.tz else text
    elif pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
        column = column.cast(pa.large_string())
    cells: list[object] = column.to_pylist()
    if column.nbytes > limits.LINE:
        for row, cell in enumerate(cells, first):
            if isinstance(cell, str) and len(cell) > limits.LINE:
                raise file.too_long(row, "cell")
    return cells
