"""Horizontal bars, each with its interval as a whisker and in figures. An unknown gets a word, and no bar."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from fedmoji.server.estimates import Estimate
from fedmoji.server.report.charts.axis import linear
from fedmoji.server.report.markup import macro
from fedmoji.server.report.wording import Form, percent

Bars = Mapping[str, Estimate | None]


def bars(rows: Bars, form: Form = percent, *, most: float = 0, colour: int = 0, order: Sequence[str] = ()) -> Markup:
    """The axis reaches `most` at least, so that charts can share it.

    With an `order` of classes, each has its own colour, and any other row is grey.
    """
    colours = {name: index for index, name in enumerate(order)} or dict.fromkeys(rows, colour)
    return _drawn({label: {"": estimate} for label, estimate in rows.items()}, form, most, colours, {})


def paired_bars(
    rows: Mapping[str, Bars],
    form: Form = percent,
    *,
    most: float = 0,
    baseline: str | None = None,
    order: Sequence[str] = (),
    remarks: Mapping[str, str] | None = None,
) -> Markup:
    """{row: {series: estimate}}. Every bar bears its series' name. The `baseline` series is grey.

    Series take their colours in `order`, so that a class has the same one in every chart.
    """
    series = dict.fromkeys([*order, *(name for row in rows.values() for name in row if name != baseline)])
    return _drawn(rows, form, most, {name: index for index, name in enumerate(series)}, remarks or {})


def _drawn(
    rows: Mapping[str, Bars], form: Form, most: float, colours: Mapping[str, int], remarks: Mapping[str, str]
) -> Markup:
    known = [estimate for row in rows.values() for estimate in row.values() if estimate]
    axis = linear([0, most, *(end for each in known for end in (each.low, each.high))], form, 5)
    paired = any(series for row in rows.values() for series in row)
    return macro("charts", "bars", rows=rows, form=form, axis=axis, colours=colours, remarks=remarks, paired=paired)
