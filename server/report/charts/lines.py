"""Lines with their intervals as bands. An unknown point leaves a gap."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import ClassVar

from fedmoji.server.estimates import Estimate
from fedmoji.server.report.charts.axis import Axis, labelled, linear, logarithmic
from fedmoji.server.report.charts.canvas import MARGIN, SOFT, WIDTH, Canvas, colour_of, width_of
from fedmoji.server.report.charts.plot import ENDS, Numbers, Plot, ends, named
from fedmoji.server.report.wording import Form, percent, shown, significant

Curve = Mapping[float, Estimate | None]

_MOST_TICKS = 7
_HEIGHT = 260


@dataclass(frozen=True)
class _Trace:
    name: str
    line: str  # an SVG path
    band: str
    points: Sequence[tuple[float, float, str, str]]  # its place, and its x and y in words


@dataclass(frozen=True, eq=False)
class LinePlot(Plot):
    template: ClassVar = "charts", "lines"

    curves: Mapping[str, Curve]
    x: Axis
    y: Axis
    x_form: Form
    y_form: Form
    x_label: str
    y_label: str
    levels: Mapping[str, float]
    moments: bool = False  # whether x only counts them

    @property
    def has_ranges(self) -> bool:
        return any(point.low < point.high for curve in self.curves.values() for point in curve.values() if point)

    def traces(self, left: float = 0, top: float = 0, width: float = 100, height: float = 100) -> list[_Trace]:
        def at(across: float, up: float) -> tuple[float, float]:
            right, down = self.x.place(across) / 100, 1 - self.y.place(up) / 100
            return round(left + width * right, 1), round(top + height * down, 1)

        return [self._trace(name, curve, at) for name, curve in self.curves.items()]

    def _trace(self, name: str, curve: Curve, at: Callable[[float, float], tuple[float, float]]) -> _Trace:
        def path(points: Sequence[tuple[float, float]]) -> str:
            return "M" + " ".join("{:g},{:g}".format(*at(*point)) for point in points)

        line, band, points, prefix = "", "", [], f"{self.x_label} = " * bool(self.x_label)
        for known, stretch in groupby(sorted(curve.items()), lambda item: item[1] is not None):
            if known:
                run = [(across, point) for across, point in stretch if point]
                lows = [(across, point.low) for across, point in reversed(run)]
                line += path([(across, point.value) for across, point in run])
                band += path([(across, point.high) for across, point in run] + lows) + "Z"
                points += [(*at(a, each.value), prefix + self.x_form(a), shown(each, self.y_form)) for a, each in run]
        return _Trace(name, line, band, points)

    def numbers(self) -> Numbers:
        return ["series", self.x_label or "at", *ENDS], [
            [name, self.x_form(across) if self.moments else across, *ends(point)]
            for name, curve in self.curves.items()
            for across, point in curve.items()
        ]

    def draw(self, canvas: Canvas) -> None:
        canvas.legend({named(name): index for index, name in enumerate(self.curves)}, lines=True)
        canvas.paragraph(self.y_label)
        left = MARGIN + 8 + max(width_of(text, 11) for text in self.y.ticks.values())
        right, top = WIDTH - MARGIN - 20, canvas.y + 10

        def down(value: float) -> float:
            return top + _HEIGHT * (1 - self.y.place(value) / 100)

        for tick, text in self.y.ticks.items():
            canvas.line(left, down(tick), right, down(tick))
            canvas.text(left - 8, down(tick), text, 11, SOFT, "end")
        for tick, text in self.x.ticks.items():
            across = left + (right - left) * self.x.place(tick) / 100
            canvas.line(across, top + _HEIGHT, across, top + _HEIGHT + 4, SOFT)
            canvas.text(across, top + _HEIGHT + 14, text, 11, SOFT, "middle")
        for index, trace in enumerate(self.traces(left, top, right - left, _HEIGHT)):
            if trace.points:
                colour = colour_of(index)
                canvas.shape("path", d=trace.band, fill=colour, stroke=colour, stroke_width=3, opacity=0.18)
                canvas.shape("path", d=trace.line, fill="none", stroke=colour, stroke_width=2, stroke_linejoin="round")
            for across, up, *_ in trace.points:
                canvas.marker(across, up, index)
        for name, level in self.levels.items():
            canvas.line(left, down(level), right, down(level), SOFT, stroke_dasharray="5 4")
            canvas.text(right, down(level) - 9, name, 11, SOFT, "end")
        canvas.text((left + right) / 2, top + _HEIGHT + 32, self.x_label, 11, SOFT, "middle")
        canvas.y = top + _HEIGHT + (40 if self.x_label else 22)


def lines(
    curves: Mapping[str, Curve],
    *,
    x_label: str = "",
    y_label: str = "",
    x_form: Form = significant,
    y_form: Form = percent,
    log_x: bool = False,
    log_y: bool = False,
    y_includes: Sequence[float] = (),
    levels: Mapping[str, float] | None = None,
) -> LinePlot:
    """{series: {x: estimate}}. `levels` are named horizontal lines, such as a baseline."""
    xs = sorted({x for curve in curves.values() for x in curve}) or [1]
    x = _across(xs, x_form, log_x)
    reached = [*y_includes, *(levels or {}).values(), *_ends(curves)]
    y = logarithmic(reached, y_form) if log_y else linear(reached, y_form, 5)
    return LinePlot(curves, x, y, x_form, y_form, x_label, y_label, levels or {})


def cdfs(curves: Mapping[str, Curve], *, x_label: str) -> LinePlot:
    """{series: {x: the share of people at or below x}}."""
    return lines(curves, x_label=x_label, y_label="People at or below", x_form=percent, y_includes=(0, 1))


def timeline(
    series: Mapping[str, Mapping[str, Estimate | None]], *, y_label: str = "", y_form: Form = percent
) -> LinePlot:
    """{series: {moment: estimate}}, at evenly spaced moments such as months or hours."""
    moments = list(dict.fromkeys(moment for each in series.values() for moment in each))
    curves = {
        name: {float(index): each.get(moment) for index, moment in enumerate(moments)} for name, each in series.items()
    }
    room = 3 if max(map(len, moments), default=0) > 5 else _MOST_TICKS
    ticks = {float(index): moments[index] for index in range(0, len(moments), math.ceil(len(moments) / room) or 1)}
    x, y = Axis(-0.5, len(moments) - 0.5, ticks), linear([0, *_ends(curves)], y_form, 5)
    return LinePlot(curves, x, y, lambda index: moments[int(index)], y_form, "", y_label, {}, moments=True)


def _ends(curves: Mapping[str, Curve]) -> list[float]:
    known = [point for curve in curves.values() for point in curve.values() if point]
    return [end for point in known for end in (point.low, point.high)]


def _across(xs: Sequence[float], form: Form, log: bool) -> Axis:
    """Ticked at the points themselves, less those whose labels would collide."""
    bare = Axis(min((x for x in xs if x > 0), default=1) if log else xs[0], xs[-1], {}, log)
    ticks = [xs[0]]
    for x in xs:
        if bare.place(x) - bare.place(ticks[-1]) >= 100 / _MOST_TICKS:
            ticks.append(x)
    return Axis(bare.low, bare.high, labelled(ticks, form), log)
