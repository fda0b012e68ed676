"""Lines with their intervals as bands. An unknown point leaves a gap."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from markupsafe import Markup

from fedmoji.server.estimates import Estimate
from fedmoji.server.report.charts.axis import Axis, labelled, linear, logarithmic
from fedmoji.server.report.markup import macro
from fedmoji.server.report.wording import Form, percent, shown, significant

Curve = Mapping[float, Estimate | None]

_MOST_TICKS = 7


@dataclass(frozen=True)
class _Trace:
    name: str
    line: str  # an SVG path in a box of 100 by 100
    band: str
    points: list[tuple[float, float, str]]  # x, y, and the words on hover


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
) -> Markup:
    """{series: {x: estimate}}. `levels` are named horizontal lines, such as a baseline."""
    xs = sorted({x for curve in curves.values() for x in curve}) or [1]
    x = _across(xs, x_form, log_x)
    ends = [*y_includes, *(levels or {}).values(), *_ends(curves)]
    y = logarithmic(ends, y_form) if log_y else linear(ends, y_form, 5)
    return _drawn(curves, x, y, x_form, y_form, x_label, y_label, levels or {})


def cdfs(curves: Mapping[str, Curve], *, x_label: str, x_form: Form = percent, log_x: bool = False) -> Markup:
    """{series: {x: the share of people at or below x}}."""
    return lines(curves, x_label=x_label, y_label="People at or below", x_form=x_form, log_x=log_x, y_includes=(0, 1))


def timeline(
    series: Mapping[str, Mapping[str, Estimate | None]], *, y_label: str = "", y_form: Form = percent
) -> Markup:
    """{series: {moment: estimate}}, at evenly spaced moments such as months or hours."""
    moments = list(dict.fromkeys(moment for each in series.values() for moment in each))
    curves = {
        name: {float(index): each.get(moment) for index, moment in enumerate(moments)} for name, each in series.items()
    }
    room = 3 if max(map(len, moments), default=0) > 5 else _MOST_TICKS
    ticks = {float(index): moments[index] for index in range(0, len(moments), math.ceil(len(moments) / room) or 1)}
    x, y = Axis(-0.5, len(moments) - 0.5, ticks), linear([0, *_ends(curves)], y_form, 5)
    return _drawn(curves, x, y, lambda index: moments[int(index)], y_form, "", y_label, {})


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


def _drawn(
    curves: Mapping[str, Curve],
    x: Axis,
    y: Axis,
    x_form: Form,
    y_form: Form,
    x_label: str,
    y_label: str,
    levels: Mapping[str, float],
) -> Markup:
    def at(across: float, up: float) -> tuple[float, float]:
        return x.place(across), round(100 - y.place(up), 1)

    def path(points: Sequence[tuple[float, float]]) -> str:
        return "M" + " ".join("{:g},{:g}".format(*at(*point)) for point in points)

    traces = []
    for name, curve in curves.items():
        line, band, points = "", "", []
        for known, stretch in groupby(sorted(curve.items()), lambda item: item[1] is not None):
            if known:
                run = [(across, point) for across, point in stretch if point]
                lows = [(across, point.low) for across, point in reversed(run)]
                line += path([(across, point.value) for across, point in run])
                band += path([(across, point.high) for across, point in run] + lows) + "Z"
                points += [(*at(a, point.value), f"{x_form(a)}: {shown(point, y_form)}") for a, point in run]
        traces.append(_Trace(name, line, band, points))
    return macro("charts", "lines", traces=traces, x=x, y=y, x_label=x_label, y_label=y_label, levels=levels)
