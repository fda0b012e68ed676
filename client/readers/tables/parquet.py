"""Parquet, a group of rows at a time, and only the columns that are used."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial

import pyarrow as pa
from pyarrow.parquet import ParquetFile, read_metadata

from fedmoji.client.readers.file import File, Unpacking
from fedmoji.client.readers.tables import frames
from fedmoji.client.readers.tables.columns import Packed, Rows, Wanted
from fedmoji.client.readers.tables.packed import packed


def batches(file: File, wanted: Wanted) -> Iterator[Rows]:
    @cache
    def column(group: int, name: str) -> pa.ChunkedArray:
        with _intact(file):
            found = table.read_row_group(group, [name], use_threads=False)[name]
            if len(found) != groups[group].num_rows:
                raise ValueError
            # Spark, Hive and Impala write moments in UTC as INT96, a type that cannot say so.
            return found.cast(pa.timestamp("ms", "UTC")) if stored.get(name) == "INT96" else found

    def cells(group: int, rows: slice, at: int) -> Sequence[object] | Packed:
        return packed(column(group, header[at])[rows])

    with file.seekable() as stream, _intact(file):
        metadata = read_metadata(stream)
        header = metadata.schema.to_arrow_schema().names
        wanted.require(header)
        # Not by column: asking a damaged file for a column's metadata aborts the process inside Arrow.
        groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
        counted = file if file.depth else replace(file, unpacking=Unpacking(file.size))  # it may be read again
        counted.unpacks(sum(group.total_byte_size for group in groups))
        stored = {each.path: each.physical_type for each in map(metadata.schema.column, range(metadata.num_columns))}
        # As a dictionary, a long text that many rows share is held once.
        texts = [name for name in header if stored.get(name) == "BYTE_ARRAY"]
        table = ParquetFile(stream, metadata=metadata, read_dictionary=texts, coerce_int96_timestamp_unit="ms")
        lines = range(1, 1)
        for number, group in enumerate(groups):
            lines = range(lines.stop, lines.stop + group.num_rows)
            yield from frames.batches(frames.Frame(file.name, (), header, lines, partial(cells, number)), wanted)
            column.cache_clear()


@contextmanager
def _intact(file: File) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, OverflowError, KeyError):
        raise file.error("the Parquet file is damaged or cut short; write it again") from None
