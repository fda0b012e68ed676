"""Tables. A cell that `shown` or `written` made keeps its numbers, by which it sorts and is saved."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from fedmoji.server.report.elements import Cell, Exhibit, Stamp, csv_text
from fedmoji.server.report.wording import Written

_ENDS = ("", ", low", ", high")


@dataclass(frozen=True, eq=False)
class Table(Exhibit):
    template: ClassVar = "blocks", "table"
    most_shown: ClassVar = 400  # rows on the page; the file has all

    head: Sequence[str]
    rows: Sequence[Sequence[str]]
    prose: bool = False

    def files(self, title: str, caption: str, stamp: Stamp) -> dict[str, str]:
        """An estimate takes three columns of plain numbers."""
        widths = [1] * len(self.head)
        for row in self.rows:
            for at, cell in enumerate(row[: len(widths)]):
                widths[at] = max(widths[at], len(cell.numbers) if isinstance(cell, Written) else 1)
        columns = [f"{name}{end}" for name, width in zip(self.head, widths, strict=True) for end in _ENDS[:width]]
        rows = [[part for each in zip(row, widths, strict=False) for part in _spread(*each)] for row in self.rows]
        return {"csv": csv_text(title, columns, rows, stamp)}


def table(head: Sequence[str], rows: Sequence[Sequence[str]], *, prose: bool = False) -> Table:
    """The first cell of a row is its heading. Cells of `prose` wrap."""
    return Table(list(head), [list(row) for row in rows], prose)


def _spread(cell: Cell, width: int) -> list[Cell]:
    own: list[Cell] = list(cell.numbers) if isinstance(cell, Written) else [str(cell)]
    return own + [math.nan] * (width - len(own))
