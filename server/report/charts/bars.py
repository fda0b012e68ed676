"""Horizontal bars, each with its interval as a whisker and in figures. An unknown gets a word, and no bar."""

from collections.abc import Mapping

from markupsafe import Markup

from server.estimates import Estimate
from server.report.charts.axis import linear
from server.report.markup import macro
from server.report.wording import Form, percent

Bars = Mapping[str, Estimate | None]


def bars(rows: Bars, form: Form = percent, *, most: float = 0, colour: int = 0) -> Markup:
    """In the order given. The axis reaches `most` at least, so that charts can share it."""
    return paired_bars({label: {"": estimate} for label, estimate in rows.items()}, form, most=most, colour=colour)


def paired_bars(
    rows: Mapping[str, Bars],
    form: Form = percent,
    *,
    most: float = 0,
    colour: int = 0,
    baseline: str | None = None,
    remarks: Mapping[str, str] | None = None,
) -> Markup:
    """{row: {series: estimate}}. Every bar bears its series' name. The `baseline` series is grey."""
    known = [estimate for row in rows.values() for estimate in row.values() if estimate]
    ends = [end for estimate in known for end in (estimate["low"], estimate["high"])]
    series = dict.fromkeys(name for row in rows.values() for name in row if name != baseline)
    return macro(
        "charts",
        "bars",
        rows=rows,
        form=form,
        axis=linear([0, most, *ends], form),
        colours={name: colour + index for index, name in enumerate(series)},
        remarks=remarks or {},
    )
