"""What all tables are read through: batches of rows, whose columns are found whatever their order, case and spacing."""

import copy
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Generic, Protocol, TypeVar

import numpy as np

from fedmoji.client.readers.file import Source
from fedmoji.client.readers.moments import Alike
from fedmoji.client.readers.names import listed
from fedmoji.client.readers.tables.cells import cell_text
from fedmoji.common.arrays import Integers
from fedmoji.common.errors import UserError
from fedmoji.common.names import fold

T = TypeVar("T")

BATCH = 300  # more rows than this would live long enough to keep the garbage collector busy
SYNTHETIC = "fedmoji_synthetic"  # an empty column, since that outlasts a data frame and any other format


class Packed(Protocol):
    """A column that is held in arrays. Most of its cells need never become objects."""

    def cells(self) -> Sequence[object]: ...

    def take(self, rows: Integers) -> "Packed": ...

    def distinct(self) -> tuple[Sequence[object], Integers]:
        """Cells in the order in which they first come, and for each row the place of its own among them."""

    def notable(self) -> Integers:
        """The rows but for those whose text surely has no emoji."""

    def faulty(self) -> Integers:
        """The rows but for those whose text surely has no fault."""

    def times(self, epoch: str | None) -> Alike | None:
        """What `parse_alike` would give."""


@dataclass(frozen=True)
class Coded(Generic[T]):
    """A column as some values, and for each row the place of its own."""

    values: Sequence[T]
    codes: Integers

    def of(self, rows: Integers | slice = slice(None)) -> list[T]:
        return list(map(self.values.__getitem__, self.codes[rows].tolist()))


# What each format gives: the header, where each row starts, and the cells of the column at a position.
Rows = tuple[Sequence[object], Sequence[int], Callable[[int], Sequence[object] | Packed]]


class NoRows(UserError):
    """To the keyboard, an empty table of messages is a new phone."""


class MissingColumns(UserError):
    """In a folder, a file with none of the columns is simply not a table of messages."""

    def __init__(self, message: str, present: Collection[str]) -> None:
        super().__init__(message)
        self.present = present


@dataclass(frozen=True)
class Wanted:
    """What is asked of one table."""

    source: Source
    required: dict[str, str]  # by folded name: the option that names another column
    optional: Collection[str] = ()
    skips: bool | None = None  # whether bad rows are skipped; None where that is not on offer
    constants: dict[str, str] = field(default_factory=dict)  # columns that stand in the file's path
    skipped: list[tuple[int, str]] = field(default_factory=list)

    def reject(self, line: int, problem: str) -> None:
        """For a fault that lies within one row."""
        if not self.skips:
            offer = "" if self.skips is None else " (`skip_bad_rows=True` leaves such rows out)"
            raise self.source.error(problem + offer, line) from None
        self.skipped.append((line, problem))

    def absent(self, header: Iterable[object]) -> list[str]:
        names = {*map(column_name, header), *self.constants}
        return [name for name in self.required if name not in names]

    def require(self, header: Collection[object], quote: bool = True) -> None:
        if absent := self.absent(header):
            options = ", ".join(filter(None, map(self.required.get, absent)))
            has = f" (it has {listed(map(column_name, header))})" if quote and header else ""
            raise MissingColumns(
                f"{self.source}: no column {' or '.join(map(repr, absent))}{has}; "
                f"name the columns in a header row{f', or give {options}' if options else ''}",
                self.required.keys() - absent - self.constants.keys(),
            )

    def header_among(self, rows: Sequence[Sequence[object]]) -> int:
        """The first row with the columns, for a message below may name them too. A title may be the word "User"."""
        filled = [list(filter(None, map(cell_text, row))) for row in rows]
        if not any(filled):
            raise empty(self.source)
        best = min(range(len(rows)), key=lambda at: (len(self.absent(filled[at])), len(filled[at]) < 2))
        # A row is quoted only if it is plainly a header, for it may be a message.
        is_names = all(re.fullmatch(r"[^\W\d]\w*( \w+)?", cell) for cell in filled[best]) and not any(filled[:best])
        self.require(filled[best], quote=is_names and self.absent(filled[best]) != self.absent([]))
        return best


class Batch:
    """A column is not fetched until it is asked for, so one that is not used may hold anything."""

    def __init__(self, wanted: Wanted, rows: Rows) -> None:
        header, self.lines, self._cells = rows
        self.wanted, self._header = wanted, list(map(column_name, header))
        self.names = Counter([*self._header, *wanted.constants.keys() - self._header])
        self._all_lines = self.lines
        self._kept: Integers | None = None

    def column(self, name: str, as_text: Callable[[object], str] = cell_text) -> list[str]:
        """Empty cells, if there is no such column."""
        cells = self._held(name)
        return _texts(cells if isinstance(cells, Sequence) else cells.cells(), as_text)

    def coded(self, name: str, as_text: Callable[[object], str] = cell_text) -> Coded[str]:
        held = self._held(name)
        cells, codes = (held, np.arange(len(held))) if isinstance(held, Sequence) else held.distinct()
        return Coded(_texts(cells, as_text), codes)

    def notable(self, name: str) -> tuple[Integers, list[str]]:
        """The rows whose text must be looked at, and these texts."""
        return self._sifted(name, lambda held: held.notable())

    def faulty(self, name: str) -> tuple[Integers, list[str]]:
        """The rows whose text may be too long or no text, and these texts."""
        return self._sifted(name, lambda held: held.faulty())

    def _sifted(self, name: str, sieve: Callable[[Packed], Integers]) -> tuple[Integers, list[str]]:
        if isinstance(held := self._held(name), Sequence):
            return np.arange(len(held)), _texts(held, cell_text)
        return (rows := sieve(held)), _texts(held.take(rows).cells(), cell_text)

    def times(self, name: str, epoch: str | None) -> Alike | None:
        """Where they can be had without the cells."""
        return None if isinstance(held := self._held(name), Sequence) else held.times(epoch)

    def only(self, rows: Integers) -> "Batch":
        part = copy.copy(self)
        part._keep(rows)
        return part

    def drop(self, problems: dict[int, str]) -> None:
        """Leaves these rows out. An empty problem is a row to pass over."""
        for at in filter(problems.get, problems):
            self.wanted.reject(self.lines[at], problems[at])
        self._keep(np.delete(np.arange(len(self.lines)), list(problems)))

    def _keep(self, rows: Integers) -> None:
        self._kept = rows if self._kept is None else self._kept[rows]
        self.lines = list(map(self._all_lines.__getitem__, self._kept.tolist()))

    def _held(self, name: str) -> Sequence[object] | Packed:
        if name not in self._header:
            return [self.wanted.constants.get(name, "")] * len(self.lines)
        if self.names[name] > 1:
            raise self.wanted.source.error(f'two columns are named "{name}"; rename or remove one')
        cells = self._cells(self._header.index(name))
        if self._kept is None:
            return cells
        return [cells[at] for at in self._kept.tolist()] if isinstance(cells, Sequence) else cells.take(self._kept)


def _texts(cells: Sequence[object], as_text: Callable[[object], str]) -> list[str]:
    return list(cells if set(map(type, cells)) == {str} else map(as_text, cells))  # type: ignore[arg-type]


def by_column(header: Sequence[object], rows: Iterator[tuple[int, Sequence[object]]]) -> Iterator[Rows]:
    """From numbered rows, which may be short, or the header again."""
    while chunk := list(islice(rows, BATCH)):
        chunk = [row for row in chunk if row[1] != header]
        yield header, [line for line, _ in chunk], partial(_cells, chunk)


def _cells(rows: list[tuple[int, Sequence[object]]], at: int) -> list[object]:
    return [row[at] if at < len(row) else "" for _, row in rows]


def empty(source: object) -> NoRows:
    return NoRows(f"{source}: it is empty; give a table or an export with at least one row of data")


def column_name(cell: object) -> str:
    return fold(cell_text(cell).strip("\ufeff\u200b"))
