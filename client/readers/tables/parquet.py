"""Parquet, a batch at a time, and only the columns that are used."""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa
from pyarrow.parquet import ParquetFile, read_metadata

from fedmoji.client.readers.archives import check_size
from fedmoji.client.readers.file import File
from fedmoji.client.readers.tables.columns import Batch, Wanted
from fedmoji.client.readers.tables.frames import ROWS, arrow_cells


def batches(file: File, wanted: Wanted) -> Iterator[Batch]:
    with file.seekable() as stream:
        try:
            metadata = read_metadata(stream)
            header = metadata.schema.to_arrow_schema().names
            # Not by column: asking a damaged file for a column's metadata aborts the process inside Arrow.
            groups = map(metadata.row_group, range(metadata.num_row_groups))
            check_size(file, file.size, sum(group.total_byte_size for group in groups))
            stored = {
                each.path: each.physical_type for each in map(metadata.schema.column, range(metadata.num_columns))
            }
            table = ParquetFile(
                stream,
                metadata=metadata,
                # As a dictionary, a long text that many rows share is held once.
                read_dictionary=[name for name in header if stored.get(name) == "BYTE_ARRAY"],
                coerce_int96_timestamp_unit="ms",
                buffer_size=1 << 20,
                pre_buffer=False,
            )

            def cells(rows: pa.RecordBatch, at: int) -> list[object]:
                column = rows[header[at]]
                # Spark, Hive and Impala write moments in UTC as INT96, a type that cannot say so.
                return arrow_cells(
                    column.cast(pa.timestamp("ms", "UTC")) if stored.get(header[at]) == "INT96" else column
                )

            first = 1
            wanted.positions(header)
            for group in range(metadata.num_row_groups):
                used = [header[at] for at in wanted.positions(header)]
                for rows in table.iter_batches(ROWS, [group], used, use_threads=False):
                    yield Batch.of(header, range(first, first + len(rows)), partial(cells, rows))
                    first += len(rows)
        except (pa.ArrowException, OSError, ValueError, OverflowError, KeyError):
            raise file.error("the Parquet file is damaged or cut short; write it again") from None
