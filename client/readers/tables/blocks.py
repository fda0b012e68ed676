"""A large CSV, a block at a time through Arrow, for as long as it is regular.

Arrow passes over faults that could move one person's text into another's row, and names no lines. So it gets only the
blocks in which every quote is in its place, and the careful reader goes on from the first that is not.
"""

import codecs
from collections.abc import Generator, Sequence
from functools import cache, partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from fedmoji.client.readers import limits
from fedmoji.client.readers.file import File
from fedmoji.client.readers.tables.columns import Packed, Rows
from fedmoji.client.readers.tables.packed import packed
from fedmoji.common.arrays import Integers

BLOCK = 1 << 25  # bytes
_PIECE = 1 << 17  # which stays in the processor's cache
_QUOTE, _RETURN, _FEED = b'"\r\n'


def batches(file: File, above: int, separator: str, header: Sequence[str]) -> Generator[Rows, None, int | None]:
    """The rows below so many lines. If it stops short of the end, it returns how many lines are done."""
    skipped = len("".join(islice(file.lines(), above)).encode()) + 3 * file.head.startswith(codecs.BOM_UTF8)
    with file.open() as stream:
        stream.read(skipped)
        rest = b""
        while block := rest + (fresh := stream.read(BLOCK)):
            block += b"" if fresh else b"\n"
            found = _rows(np.frombuffer(block, np.uint8), ord(separator))
            if found is None or block.startswith(codecs.BOM_UTF8):
                return above
            size, below = found
            table = _parsed(memoryview(block)[:size], separator, len(header))
            if table is None or len(table) != len(below):
                return above
            lines = above + 1 + np.concatenate([[0], below[:-1]])
            for part in _between_headers(table, header):
                yield header, memoryview(lines[part]), cache(partial(_column, table[part]))
            above, rest = above + int(below[-1]), block[size:]
    return None


def _rows(block: Integers, separator: int) -> tuple[int, Integers] | None:
    """The size of the whole rows that it starts with, and the line on which each ends. None if they are irregular."""
    pieces = ((at, block[at : at + _PIECE]) for at in range(0, len(block), _PIECE))
    marks = np.concatenate([at + np.flatnonzero((piece == _QUOTE) | (piece <= _RETURN)) for at, piece in pieces])
    kinds, following = block[marks], block.take(marks + 1, mode="clip")  # so a last CR waits for the next block
    is_quote = kinds == _QUOTE
    is_break = (kinds == _FEED) | ((kinds == _RETURN) & (following != _FEED) & (marks + 1 < len(block)))
    is_inside = np.logical_xor.accumulate(is_quote)
    below = np.flatnonzero(~is_inside[is_break])
    ends = marks[is_break][below] + 1
    if not len(ends) or np.diff(ends, prepend=0).max() > limits.LINE:
        return None
    quotes = marks[is_quote & (marks < ends[-1])]
    opening, closing = quotes[::2], quotes[1::2]
    beside = np.concatenate([block[opening[opening > 0] - 1], block[closing + 1]])
    return (int(ends[-1]), below + 1) if np.isin(beside, [separator, _QUOTE, _RETURN, _FEED]).all() else None


def _parsed(rows: memoryview, separator: str, width: int) -> pa.Table | None:
    """None if a row is not as wide as the header, or is not UTF-8."""
    names = list(map(str, range(width)))
    try:
        return csv.read_csv(
            pa.BufferReader(pa.py_buffer(rows)),
            csv.ReadOptions(use_threads=False, block_size=len(rows) + 1, column_names=names),
            csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowException:
        return None


def _between_headers(table: pa.Table, header: Sequence[str]) -> list[slice]:
    """Files that were joined have their header again."""
    longest = max(range(len(header)), key=lambda at: len(header[at]))
    alike = pc.indices_nonzero(pc.ends_with(table[longest], header[longest])).to_pylist()
    again = [at for at in alike if [column[at].as_py().lstrip(" ") for column in table.columns] == header]
    return [
        slice(last + 1, end) for last, end in zip([-1, *again], [*again, len(table)], strict=True) if last + 1 < end
    ]


def _column(table: pa.Table, at: int) -> Sequence[object] | Packed:
    return packed(pc.ascii_ltrim(table[at], " "))
