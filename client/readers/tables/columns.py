"""What all tables are read through: batches of rows, whose columns are found whatever their order, case and spacing."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

from fedmoji.client.readers.file import Source
from fedmoji.client.readers.names import listed
from fedmoji.client.readers.tables.cells import cell_text
from fedmoji.common.errors import UserError
from fedmoji.common.names import fold

BATCH = 300  # more rows than this would live long enough to keep the garbage collector busy
SYNTHETIC = "fedmoji_synthetic"  # an empty column, since that outlasts a data frame and any other format

# What each format gives: the header, where each row starts, and the cells of the column at a position.
Rows = tuple[Sequence[object], Sequence[int], Callable[[int], Sequence[object]]]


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
        self._kept: list[int] | None = None

    def column(self, name: str, as_text: Callable[[object], str] = cell_text) -> list[str]:
        """Empty cells, if there is no such column."""
        if name not in self._header:
            return [self.wanted.constants.get(name, "")] * len(self.lines)
        if self.names[name] > 1:
            raise self.wanted.source.error(f'two columns are named "{name}"; rename or remove one')
        cells = self._cells(self._header.index(name))
        cells = cells if self._kept is None else [cells[at] for at in self._kept]
        return list(cells if set(map(type, cells)) == {str} else map(as_text, cells))  # type: ignore[arg-type]

    def drop(self, problems: dict[int, str], *taken: list[Any]) -> None:
        """Leaves these rows out, also of the columns already `taken`. An empty problem is a row to pass over."""
        if problems:
            for at in filter(problems.get, problems):
                self.wanted.reject(self.lines[at], problems[at])
            self._kept, self.lines = self._kept or list(range(len(self.lines))), list(self.lines)
            for column in list[list[Any]]([self._kept, self.lines, *taken]):
                column[:] = [cell for at, cell in enumerate(column) if at not in problems]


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
