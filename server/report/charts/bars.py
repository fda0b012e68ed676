"""Horizontal bars, each with its interval as a whisker and in figures. An unknown gets a word, and no bar."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from fedmoji.server.estimates import Estimate
from fedmoji.server.report.charts.axis import Axis, linear
from fedmoji.server.report.charts.canvas import INK, MARGIN, SOFT, WIDTH, Canvas, colour_of, width_of, wrapped
from fedmoji.server.report.charts.plot import ENDS, Numbers, Plot, ends, named
from fedmoji.server.report.wording import UNKNOWN, Form, percent, shown

Bars = Mapping[str, Estimate | None]

_LINE = 18
_MOST_LABEL, _MOST_SERIES, _MOST_VALUE = 190, 110, 220  # in width


@dataclass(frozen=True, eq=False)
class BarPlot(Plot):
    template: ClassVar = "charts", "bars"

    rows: Mapping[str, Bars]  # by label, then by series; a lone series has the name ""
    form: Form
    most: float
    colours: Mapping[str, int]  # by series, or else by label
    remarks: Mapping[str, str]

    @cached_property
    def series(self) -> list[str]:
        return list(dict.fromkeys(name for row in self.rows.values() for name in row if name))

    @cached_property
    def axis(self) -> Axis:
        return linear([0, self.most, *(end for each in self._known for end in (each.low, each.high))], self.form, 5)

    @property
    def has_ranges(self) -> bool:
        return any(each.low < each.high for each in self._known)

    @property
    def _known(self) -> list[Estimate]:
        return [estimate for row in self.rows.values() for estimate in row.values() if estimate]

    def numbers(self) -> Numbers:
        paired = bool(self.series)
        return ["label", *["series"] * paired, *ENDS], [
            [label, *[name] * paired, *ends(each)] for label, row in self.rows.items() for name, each in row.items()
        ]

    def draw(self, canvas: Canvas) -> None:
        labels = {label: f"{named(label)} {self.remarks.get(label, '')}".strip() for label in self.rows}
        label_room = _room(list(labels.values()), 12, _MOST_LABEL)
        series_room = _room(self.series, 10, _MOST_SERIES)
        left = MARGIN + label_room + 10 + (series_room + 8 if self.series else 0)
        right = WIDTH - MARGIN - _room([shown(each, self.form) for each in self._known], 11, _MOST_VALUE) - 14

        def across(value: float) -> float:
            return left + (right - left) * self.axis.place(value) / 100

        if self.series:
            canvas.legend({name: self.colours.get(name) for name in self.series})
        for label, row in self.rows.items():
            top, lines = canvas.y, wrapped(labels[label], label_room, 12)
            for at, line in enumerate(lines):
                canvas.text(MARGIN, top + _LINE / 2 + 14 * at, line)
            for name, estimate in row.items():
                middle, words = canvas.y + _LINE / 2, wrapped(name, series_room, 10)
                for at, line in enumerate(words):
                    canvas.text(left - 8, middle + 12 * at, line, 10, SOFT, "end")
                if estimate:
                    start, end = sorted([across(0), across(estimate.value)])
                    fill = colour_of(self.colours.get(name or label))
                    canvas.shape("rect", x=start, y=middle - 7, width=end - start, height=14, rx=2, fill=fill)
                    canvas.line(across(estimate.low), middle, across(estimate.high), middle, INK, stroke_width=2)
                    canvas.text(right + 14, middle, shown(estimate, self.form), 11)
                else:
                    canvas.text(left, middle, UNKNOWN, 11, SOFT)
                canvas.y += max(_LINE, 12 * len(words) + 6)
            canvas.y = max(canvas.y, top + 14 * len(lines) + 4) + (8 if self.series else 4)
        canvas.line(left, canvas.y, right, canvas.y, SOFT)
        for tick, text in self.axis.ticks.items():
            canvas.line(across(tick), canvas.y, across(tick), canvas.y + 4, SOFT)
            canvas.text(across(tick), canvas.y + 13, text, 10, SOFT, "middle")
        canvas.y += 20


def bars(rows: Bars, form: Form = percent, *, most: float = 0, colour: int = 0, order: Sequence[str] = ()) -> BarPlot:
    """The axis reaches `most` at least, so that charts can share it.

    With an `order` of classes, each has its own colour, and any other row is grey.
    """
    colours = {name: index for index, name in enumerate(order)} or dict.fromkeys(rows, colour)
    return BarPlot({label: {"": estimate} for label, estimate in rows.items()}, form, most, colours, {})


def paired_bars(
    rows: Mapping[str, Bars],
    form: Form = percent,
    *,
    most: float = 0,
    baseline: str | None = None,
    order: Sequence[str] = (),
    remarks: Mapping[str, str] | None = None,
) -> BarPlot:
    """{row: {series: estimate}}. Every bar bears its series' name. The `baseline` series is grey.

    Series take their colours in `order`, so that a class has the same one in every chart.
    """
    series = dict.fromkeys([*order, *(name for row in rows.values() for name in row if name != baseline)])
    colours = {name: index for index, name in enumerate(series)}
    return BarPlot({label: dict(row) for label, row in rows.items()}, form, most, colours, remarks or {})


def _room(texts: Sequence[str], size: float, most: float) -> float:
    return min(max((width_of(text, size) for text in texts), default=0) + 1, most)
