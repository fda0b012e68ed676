"""Finds the wanted columns among a table's first rows, whatever their order, case and spacing."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from fedmoji.client.readers.file import File
from fedmoji.client.readers.names import listed
from fedmoji.common.errors import UserError
from fedmoji.common.names import fold

# The line or row number, and one cell for each wanted column.
Rows = Iterator[tuple[int, Sequence[object]]]


class NoRows(UserError):
    """To the keyboard, an empty table of messages is a new phone."""


class MissingColumns(UserError):
    """In a folder, a file with none of the columns is simply not a table of messages."""

    def __init__(self, message: str, present: frozenset[str]) -> None:
        super().__init__(message)
        self.present = present


@dataclass
class Wanted:
    required: dict[str, str]  # by folded name: the option that names another column
    optional: tuple[str, ...] = ()
    found: set[str] = field(default_factory=set)  # filled as the table is read
    seen: dict[str, None] = field(default_factory=dict)  # the names of all its columns, in order

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.required, *self.optional)

    def matches(self, row: Iterable[object]) -> int:
        """How much the row looks like the header. The required columns outweigh all others."""
        cells = set(map(column_name, row))
        return len(cells & {*self.required}) * len(self.names) + len(cells & {*self.optional})

    def is_header(self, row: Iterable[object]) -> bool:
        return self.required.keys() <= set(map(column_name, row))

    def header_among(self, file: File, rows: Sequence[Sequence[object]]) -> int:
        """The first row with the columns, for a message below may name them too. A title may be the word "User"."""
        filled = [[cell_text(cell) for cell in row if cell_text(cell)] for row in rows]
        if not any(filled):
            raise empty(file)
        for at, row in enumerate(filled):
            if len(row) > 1 and self.is_header(row):
                return at
        best = max(range(len(rows)), key=lambda at: (self.matches(filled[at]), len(filled[at])))
        if self.is_header(filled[best]):
            return best
        # A row is quoted only if it is plainly a header, for it may be a message.
        plain = self.matches(filled[best]) > 0
        is_names = plain and all(re.fullmatch(r"[^\W\d]\w*( \w+)?", cell) for cell in filled[best])
        raise self.missing(file, filled[best], quote=bool(is_names) and not any(filled[:best]))

    def positions(self, file: File, header: Sequence[object]) -> list[int | None]:
        names = list(map(column_name, header))
        if not self.is_header(header):
            raise self.missing(file, header)
        for name in self.names:
            if names.count(name) > 1:
                raise file.error(f'two columns are named "{name}"; rename or remove one')
        self.found.update(set(names) & set(self.names))
        self.seen.update(dict.fromkeys(filter(None, names)))
        return [names.index(name) if name in names else None for name in self.names]

    def missing(self, file: File, header: Sequence[object], quote: bool = True) -> MissingColumns:
        names = list(map(column_name, header))
        absent = [name for name in self.required if name not in names]
        options = ", ".join(filter(None, map(self.required.get, absent)))
        has = f" (it has {listed(names)})" if quote and names else ""
        return MissingColumns(
            f"{file.name}: no column {' or '.join(f'{name!r}' for name in absent)}{has}; "
            f"name the columns in a header row{f', or give {options}' if options else ''}",
            frozenset(self.required).intersection(names),
        )


def empty(file: File) -> NoRows:
    return NoRows(f"{file.name}: the file is empty; give one with at least one row of data")


def column_name(cell: object) -> str:
    return fold(cell_text(cell).strip("\ufeff\u200b"))


def cell_text(cell: object) -> str:
    """An id or a label as typed. Some formats store 7 as 7.0, and an empty cell as NaN."""
    if isinstance(cell, str):
        return cell.strip()
    if cell is None or cell != cell:
        return ""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def user_id(cell: object) -> str:
    """As typed, but for what nobody can see: it would split one person over two phones."""
    text = cell_text(cell).strip("\0\ufeff\u200b\u200e\u200f ")
    return text if text.isascii() else unicodedata.normalize("NFC", text)
