"""Tables that are held by column: data frames, and the parts of a Parquet file."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from os import PathLike
from pathlib import Path

from fedmoji.client.readers.file import Source
from fedmoji.client.readers.tables.columns import Packed, Rows, Wanted

ROWS = 1 << 19


@dataclass(frozen=True)
class Frame(Source):
    header: Sequence[object]
    lines: range
    cells: Callable[[slice, int], Sequence[object] | Packed]  # of these rows, in the column at this position


def given(data: object, name: str) -> Path | Frame:
    if isinstance(data, str | PathLike):
        return Path(data)
    from fedmoji.client.readers.tables import arrow  # a phone that reads only chats has no Arrow

    header, length, cells = arrow.columns_of(data, name)
    return Frame(name, (), header, range(1, length + 1), cells, unit="row")


def batches(frame: Frame, wanted: Wanted) -> Iterator[Rows]:
    wanted.require(frame.header)
    for first in range(0, len(frame.lines), ROWS):
        rows = slice(first, first + ROWS)
        yield frame.header, frame.lines[rows], cache(partial(frame.cells, rows))
