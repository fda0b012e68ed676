"""What all tables are read through: batches of rows, whose columns are found whatever their order, case and spacing."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NoReturn, Self

from fedmoji.client.readers.file import Source
from fedmoji.client.readers.names import listed
from fedmoji.client.readers.tables.cells import cell_text
from fedmoji.common.errors import UserError
from fedmoji.common.names import fold

BATCH = 300  # more rows than this would live long enough to keep the garbage collector busy
SYNTHETIC = "fedmoji_synthetic"  # an empty column, since that outlasts a data frame and any other format

Column = Callable[[], Sequence[object]]  # not fetched until it is asked for


class NoRows(UserError):
    """To the keyboard, an empty table of messages is a new phone."""


class MissingColumns(UserError):
    """In a folder, a file with none of the columns is simply not a table of messages."""

    def __init__(self, message: str, present: frozenset[str]) -> None:
        super().__init__(message)
        self.present = present


class BadColumn(Exception):
    """It matters only if the column is asked for."""


@dataclass(frozen=True)
class Batch:
    lines: Sequence[int]  # where each row starts
    columns: dict[str, Column]  # by folded name

    @classmethod
    def of(cls, header: Iterable[object], lines: Sequence[int], cells: Callable[[int], Sequence[object]]) -> Self:
        columns: dict[str, Column] = {}
        for at, name in enumerate(map(column_name, header)):
            columns[name] = partial(twice, name) if name in columns else partial(cells, at)
        return cls(lines, columns)

    @classmethod
    def of_rows(cls, header: Sequence[object], rows: Sequence[tuple[int, Sequence[object]]]) -> Self:
        """A row may be short, or the header again."""
        rows = [row for row in rows if row[1] != header]
        return cls.of(
            header, [line for line, _ in rows], lambda at: [row[at] if at < len(row) else "" for _, row in rows]
        )

    def column(self, name: str, as_text: Callable[[object], str] = cell_text) -> list[str]:
        """Empty cells, if there is no such column."""
        cells = self.columns[name]() if name in self.columns else [""] * len(self.lines)
        return list(cells if set(map(type, cells)) == {str} else map(as_text, cells))  # type: ignore[arg-type]

    def without(self, rows: Collection[int]) -> "Batch":
        kept = [at for at in range(len(self.lines)) if at not in rows]

        def of_kept(column: Column) -> list[object]:
            return list(map(column().__getitem__, kept))

        columns: dict[str, Column] = {name: partial(of_kept, column) for name, column in self.columns.items()}
        return Batch([self.lines[at] for at in kept], columns)


@dataclass(frozen=True)
class Wanted:
    """What is asked of one table."""

    source: Source
    required: dict[str, str]  # by folded name: the option that names another column
    optional: Collection[str] = ()
    is_used: Callable[[str], bool] = bool  # for formats that can leave a column unread
    skips: bool | None = None  # whether bad rows are skipped; None where that is not on offer
    unit: str = "line"
    skipped: list[tuple[int, str]] = field(default_factory=list)

    def reject(self, line: int, problem: str) -> None:
        """For a fault that lies within one row."""
        if not self.skips:
            offer = "" if self.skips is None else " (`skip_bad_rows=True` leaves such rows out)"
            raise self.source.error(problem + offer, line, self.unit) from None
        self.skipped.append((line, problem))

    def matches(self, row: Iterable[object]) -> tuple[int, int]:
        """How much the row looks like the header."""
        cells = set(map(column_name, row))
        return len(cells & {*self.required}), len(cells & {*self.optional})

    def is_header(self, row: Iterable[object]) -> bool:
        return self.required.keys() <= set(map(column_name, row))

    def header_among(self, rows: Sequence[Sequence[object]]) -> int:
        """The first row with the columns, for a message below may name them too. A title may be the word "User"."""
        filled = [[cell_text(cell) for cell in row if cell_text(cell)] for row in rows]
        if not any(filled):
            raise empty(self.source)
        for at, row in enumerate(filled):
            if len(row) > 1 and self.is_header(row):
                return at
        best = max(range(len(rows)), key=lambda at: (self.matches(filled[at]), len(filled[at])))
        if self.is_header(filled[best]):
            return best
        # A row is quoted only if it is plainly a header, for it may be a message.
        is_names = any(self.matches(filled[best])) and all(re.fullmatch(r"[^\W\d]\w*( \w+)?", c) for c in filled[best])
        raise self.missing(filled[best], quote=is_names and not any(filled[:best]))

    def positions(self, header: Sequence[object]) -> list[int]:
        """Of the columns to read."""
        if not self.is_header(header):
            raise self.missing(header)
        return [at for at, name in enumerate(map(column_name, header)) if self.is_used(name)]

    def missing(self, header: Sequence[object], quote: bool = True) -> MissingColumns:
        names = list(map(column_name, header))
        absent = [name for name in self.required if name not in names]
        options = ", ".join(filter(None, map(self.required.get, absent)))
        has = f" (it has {listed(names)})" if quote and names else ""
        return MissingColumns(
            f"{self.source}: no column {' or '.join(f'{name!r}' for name in absent)}{has}; "
            f"name the columns in a header row{f', or give {options}' if options else ''}",
            frozenset(self.required).intersection(names),
        )


def twice(name: str) -> NoReturn:
    raise BadColumn(f'two columns are named "{name}"; rename or remove one')


def empty(source: object) -> NoRows:
    return NoRows(f"{source}: it is empty; give a table or an export with at least one row of data")


def column_name(cell: object) -> str:
    return fold(cell_text(cell).strip("\ufeff\u200b"))
