"""Parquet, a batch at a time, and only the wanted columns."""

from itertools import count, repeat

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile, read_metadata

from fedmoji.client.readers.archives import check_size
from fedmoji.client.readers.file import File
from fedmoji.client.readers.tables.columns import Rows, Wanted

_BATCH = 1 << 14


def rows(file: File, wanted: Wanted) -> Rows:
    with file.seekable() as stream:
        try:
            metadata = read_metadata(stream)
            header = metadata.schema.to_arrow_schema().names
            names = [None if at is None else header[at] for at in wanted.positions(file, header)]
            # Not by column: asking a damaged file for a column's metadata aborts the process inside Arrow.
            groups = map(metadata.row_group, range(metadata.num_row_groups))
            check_size(file, file.size, sum(group.total_byte_size for group in groups))
            # As a dictionary, a long text that many rows share is held once.
            stored = map(metadata.schema.column, range(metadata.num_columns))
            strings = [each.path for each in stored if each.path in names and each.physical_type == "BYTE_ARRAY"]
            table = ParquetFile(
                stream, metadata=metadata, read_dictionary=strings, buffer_size=1 << 20, pre_buffer=False
            )
            first = 1
            for batch in table.iter_batches(_BATCH, columns=list(filter(None, names)), use_threads=False):
                columns = [_cells(batch[name]) if name else repeat(None) for name in names]
                yield from zip(count(first), zip(*columns, strict=False))
                first += len(batch)
        except (pa.ArrowException, OSError, ValueError, OverflowError, KeyError):
            raise file.error("the Parquet file is damaged or cut short; write it again") from None


def _cells(column: pa.Array) -> list[object]:
    if pa.types.is_dictionary(column.type):
        used = column.indices.unique()
        values = _cells(column.dictionary.take(used))
        return [values[at] for at in pc.index_in(column.indices, used).to_pylist()]
    if pa.types.is_timestamp(column.type):
        # Making ISO text here and parsing it later is several times faster than Arrow's own datetimes.
        text = column.cast(pa.timestamp(column.type.unit)).cast(pa.string())
        column = pc.binary_join_element_wise(text, "Z", "") if column.type.tz else text
    elif pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
        column = column.cast(pa.large_string())
    return list(column.to_pylist())
