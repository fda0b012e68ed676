"""Charts that are rows of emoji: ranked lists, and a calendar."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from fedmoji.server.estimates import Estimate
from fedmoji.server.report.charts.canvas import MARGIN, RULE, SOFT, WIDTH, Canvas, wrapped
from fedmoji.server.report.charts.plot import ENDS, Numbers, Plot, ends, named
from fedmoji.server.report.elements import Block
from fedmoji.server.report.wording import Form, percent, ranked, span

_HEADING, _STEP = 108, 58  # in width
_MONTHS_A_ROW, _EMOJI_A_ROW = 4, 5


@dataclass(frozen=True, eq=False)
class ListPlot(Plot):
    template: ClassVar = "charts", "emoji_lists"

    tops: Mapping[str, Mapping[str, Estimate]]
    form: Form

    @property
    def has_ranges(self) -> bool:
        return any(each.low < each.high for top in self.tops.values() for each in top.values())

    def numbers(self) -> Numbers:
        return ["list", "emoji", *ENDS], [
            [heading, emoji, *ends(each)] for heading, top in self.tops.items() for emoji, each in top.items()
        ]

    def draw(self, canvas: Canvas) -> None:
        columns = (WIDTH - 2 * MARGIN - _HEADING) // _STEP
        for heading, top in self.tops.items():
            canvas.line(MARGIN, canvas.y, WIDTH - MARGIN, canvas.y)
            lines = wrapped(named(heading), _HEADING - 6, 12, bold=True)
            for at, line in enumerate(lines):
                canvas.text(MARGIN, canvas.y + 18 + 14 * at, line, bold=True)
            for at, (emoji, estimate) in enumerate(top.items()):
                x, y = MARGIN + _HEADING + _STEP * (at % columns + 0.5), canvas.y + 58 * (at // columns)
                canvas.text(x, y + 18, emoji, 20, anchor="middle")
                canvas.text(x, y + 38, self.form(estimate.value), 10, anchor="middle")
                canvas.text(x, y + 50, span(estimate, self.form), 8, SOFT, "middle")
            canvas.y += max(58 * -(-len(top) // columns), 14 * len(lines) + 16)


@dataclass(frozen=True, eq=False)
class CalendarPlot(Plot):
    template: ClassVar = "charts", "calendar"

    months: Mapping[str, Sequence[str]]

    def numbers(self) -> Numbers:
        return ["month", "emoji"], [[month, emoji] for month, found in self.months.items() for emoji in found]

    def draw(self, canvas: Canvas) -> None:
        width = (WIDTH - 2 * MARGIN) / _MONTHS_A_ROW
        height = 34 + 28 * -(-max(map(len, self.months.values()), default=0) // _EMOJI_A_ROW)
        for at, (month, found) in enumerate(self.months.items()):
            x, y = MARGIN + width * (at % _MONTHS_A_ROW), canvas.y + height * (at // _MONTHS_A_ROW)
            canvas.shape("rect", x=x, y=y, width=width - 6, height=height - 6, rx=5, fill="none", stroke=RULE)
            canvas.text(x + 8, y + 13, month, 11, SOFT)
            for place, emoji in enumerate(found):
                canvas.text(x + 8 + 30 * (place % _EMOJI_A_ROW), y + 37 + 28 * (place // _EMOJI_A_ROW), emoji, 20)
        canvas.y += height * -(-len(self.months) // _MONTHS_A_ROW)


def emoji_lists(lists: Mapping[str, Mapping[str, Estimate | None]], most: int, form: Form = percent) -> Block:
    """Under each heading its largest known emoji, each over its figure."""
    tops = {heading: top for heading, each in lists.items() if (top := dict(list(ranked(each).items())[:most]))}
    return ListPlot(tops, form) if tops else ""


def calendar(months: Mapping[str, Sequence[str]]) -> CalendarPlot:
    """Each month with its emoji."""
    return CalendarPlot(dict(months))
