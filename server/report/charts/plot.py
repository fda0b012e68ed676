"""What every kind of chart can do: stand in the page, be drawn by itself, and give its numbers."""

import math
from abc import abstractmethod
from collections.abc import Sequence

from fedmoji.common import vocabulary
from fedmoji.server.estimates import Estimate
from fedmoji.server.report.charts.canvas import ALARM, INK, Canvas
from fedmoji.server.report.elements import Cell, Exhibit, Stamp, csv_text

Numbers = tuple[Sequence[str], Sequence[Sequence[Cell]]]  # the columns, and the rows
ENDS = ("value", "low", "high")


class Plot(Exhibit):
    @abstractmethod
    def draw(self, canvas: Canvas) -> None: ...

    @abstractmethod
    def numbers(self) -> Numbers: ...

    @property
    def has_ranges(self) -> bool:
        """Whether any is drawn."""
        return False

    def files(self, title: str, caption: str, stamp: Stamp) -> dict[str, str]:
        canvas = Canvas()
        canvas.paragraph(title, 16, INK, bold=True)
        canvas.paragraph(stamp.remark, 12, ALARM, bold=True)
        canvas.y += 10
        self.draw(canvas)
        canvas.y += 10
        canvas.paragraph(f"{caption} {stamp.ranges * self.has_ranges}")
        canvas.y += 3
        canvas.paragraph(stamp.source, 10)
        return {"svg": canvas.svg(title), "csv": csv_text(title, *self.numbers(), stamp)}


def ends(estimate: Estimate | None) -> tuple[float, float, float]:
    return (estimate.value, estimate.low, estimate.high) if estimate else (math.nan, math.nan, math.nan)


def named(label: str) -> str:
    """An emoji gets its name, which still tells it where the reader's font lacks it."""
    return f"{label} {vocabulary.name(label)}" if label in vocabulary.INDEX else str(label)
