"""An answer in words, in a chart and in tables."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple
from typing import TYPE_CHECKING

from fedmoji.server.findings import Figure, Line
from fedmoji.server.questions.comparisons import PERIOD
from fedmoji.server.report.blocks import Block, figure, folded, table
from fedmoji.server.report.charts import bars, paired_bars, timeline
from fedmoji.server.report.omissions import MORE, Omission
from fedmoji.server.report.page import Section
from fedmoji.server.report.wording import (
    UNKNOWN,
    by_label,
    capitalised,
    counted,
    listed,
    p_value,
    percent,
    quoted,
    shown,
    whole,
    written,
)

if TYPE_CHECKING:
    from fedmoji.server.questions.result import Compared, Tabled

SIGNIFICANT = 0.05
_DRAWN = 48  # bars
_LINES = 8
_SAID = 3
_PRINTED = 8


def beside(answer: "Tabled", values: Sequence[float]) -> list[Block]:
    """`values` are one person's, by period."""
    if not values:
        return []
    periods = next(axis.classes for axis in answer.axes if axis.name == PERIOD)
    own = [
        ["You" + f", {period}" * (len(periods) > 1), "none" if math.isnan(value) else percent(value)]
        for period, value in zip(periods, values, strict=True)
    ]
    theirs = [[answer.name_of(cell.classes), shown(cell.estimate, answer.form)] for cell in answer.cells[:_DRAWN]]
    return [figure(answer.question, table(["Who", "Figure"], [*own, *theirs]))]


def summary(answer: "Tabled", tests: Sequence["Compared"]) -> list[Line]:
    cells = [f"{answer.name_of(cell.classes)}: {shown(cell.estimate, answer.form)}" for cell in answer.cells]
    tested = [f"{each.name}: {_verdict(answer, each)}" for each in _clearest(tests, _PRINTED)]
    lines = [("Question", answer.question), *(("", line) for line in cells[:_PRINTED])]
    lines += [("", f"and {len(cells) - _PRINTED:,} more")] * (len(cells) > _PRINTED)
    lines += [("" if at else "  Tests", line) for at, line in enumerate(tested)]
    return lines + [("", f"and {len(tests) - _PRINTED:,} more")] * (len(tests) > _PRINTED)


def section(key: str, answer: "Tabled", tests: Sequence["Compared"], family: int) -> Section:
    title = capitalised(answer.question)
    if not any(each.estimate for each in (*answer.cells, *tests)):
        return Section(key, title, "Too few phones gave a value for anything to be known at this ε.")
    rows = [
        (
            answer.name_of(cell.classes),
            shown(cell.estimate, answer.form),
            shown(cell.for_population, answer.form),
            shown(cell.people, whole),
        )
        for cell in answer.cells
    ]
    cells = table(["Cell", "These phones", "With sampling error", "People"], rows)
    blocks: list[Block] = [_chart(answer), cells if len(rows) <= _PRINTED else folded("Every cell, as a table", cells)]
    return Section(key, title, _lead(answer, tests), blocks + ([_tests(answer, tests, family)] if tests else []))


def facts(answer: "Tabled") -> dict[str, str]:
    """The sizes of the classes, where the cells are just those."""
    split = [axis for axis in answer.axes if len(axis.classes) > 1]
    if len(split) != 1 or split[0] is answer.axes[-1] or split[0].name == PERIOD or len(answer.cells) > _DRAWN:
        return {}
    at = answer.axes.index(split[0])
    sizes = [f"{quoted(cell.classes[at])} {shown(cell.people, whole)}" for cell in answer.cells]
    known = any(cell.people for cell in answer.cells)
    return {by_label(split[0].name): f"{listed(sizes)} people count for {quoted(answer.question)}."} if known else {}


def omissions(answer: "Tabled") -> list[Omission]:
    if not (unknown := sum(cell.estimate is None for cell in answer.cells)):
        return []
    why = f"Too few people in {unknown:,} of its {counted(len(answer.cells), 'cell')}."
    return [Omission(answer.question, why, f"Fewer cells. {MORE}" if answer.cells[1:] else MORE)]


def methods(family: int) -> str:
    return (
        "The tests of the study's questions are two-sided, count noise and sampling error, and were corrected for the "
        f"{counted(family, 'test')} that the run planned (Holm 1979)."
    )


def _lead(answer: "Tabled", tests: Sequence["Compared"]) -> str:
    known = [cell for cell in answer.cells if cell.estimate]
    said = [f"{shown(cell.estimate, answer.form)} for {quoted(answer.name_of(cell.classes))}" for cell in known]
    lead = f"It is {listed(said)}." if 0 < len(said) <= _SAID + 1 else _range(answer)
    clear = [each for each in tests if each.p_adjusted is not None and each.p_adjusted < SIGNIFICANT]
    if not clear:
        return lead + f" No difference is shown by its {counted(len(tests), 'test')}." * bool(tests)
    found = "; ".join(f"{each.name}: {_size(answer, each, each.for_population)}" for each in _clearest(clear, _SAID))
    return f"{lead} {len(clear):,} of {counted(len(tests), 'test')} found a difference. {found}."


def _range(answer: "Tabled") -> str:
    values = [cell.estimate.value for cell in answer.cells if cell.estimate]
    if not values:
        return "No cell is known by itself."
    known = f"{len(values):,} known" if len(values) < len(answer.cells) else f"{len(values):,}"
    return f"Its {known} figures run from {answer.form(min(values))} to {answer.form(max(values))}."


def _chart(answer: "Tabled") -> Block:
    *others, last = [at for at, axis in enumerate(answer.axes) if len(axis.classes) > 1] or [len(answer.axes) - 1]
    rows = defaultdict[str, dict[str, Figure]](dict)
    for cell in answer.cells:
        rows[answer.name_of(cell.classes[:last])][cell.classes[last]] = cell.estimate
    axis = answer.axes[last]
    as_lines = axis.name == PERIOD and len(axis.classes) > 3
    drawn = dict(list(rows.items())[: _LINES if as_lines else max(_DRAWN // len(axis.classes), 1)])
    if as_lines:
        chart: Block = timeline(drawn, y_form=answer.form)
    else:
        chart = paired_bars(drawn, answer.form) if others else bars(next(iter(drawn.values())), answer.form)
    names = [answer.axes[at].name for at in (*others, last) if len(answer.axes[at].classes) > 1]
    caption = answer.definition + f" The first {len(drawn)} of {len(rows):,} are drawn." * (len(drawn) < len(rows))
    return figure(f"By {listed(map(quoted, names))}" if names else "For everyone", chart, caption)


def _tests(answer: "Tabled", tests: Sequence["Compared"], family: int) -> Block:
    rows = [
        (
            each.name + f" (without {counted(each.left_out, 'cell')} of too few people)" * bool(each.left_out),
            _size(answer, each, each.estimate),
            _size(answer, each, each.for_population),
            p_value(each.p),
            p_value(each.p_adjusted),
        )
        for each in tests
    ]
    caption = (
        "The p-values allow for noise and for sampling, as if the phones were drawn at random from some population. "
        f"They are corrected by Holm's method for the run's {counted(family, 'test')}, all planned before it began."
    )
    if any(cell.estimate and cell.estimate.value in answer.bounds for cell in answer.cells):
        caption += " A cell that noise carried past a bound is shown at that bound, but tested as it came."
    shown = figure("Tests", table(["Test", "These phones", "With sampling error", "p", "Corrected"], rows), caption)
    return shown if len(rows) <= _DRAWN else folded(f"All {len(rows):,} tests", shown)


def _clearest(tests: Sequence["Compared"], most: int) -> Sequence["Compared"]:
    return tests if len(tests) <= most else sorted(tests, key=lambda each: 1 if each.p is None else each.p)[:most]


def _verdict(answer: "Tabled", test: "Compared") -> str:
    if test.p is None:
        return UNKNOWN
    return f"{_size(answer, test, test.for_population)} with sampling; corrected p {p_value(test.p_adjusted)}"


def _size(answer: "Tabled", test: "Compared", estimate: Figure) -> str:
    if estimate is None:
        return written(UNKNOWN)
    scale, unit = (100, " points") if answer.is_share else (1, "")
    # Two digits of the error, the same in both of its columns.
    error = scale * (test.population[1] - test.population[0]) / 2 if test.population else 1
    decimals = min(max(1 - math.floor(math.log10(max(error, 1e-12))), 0), 12)
    value, low, high = (f"{scale * end:+z,.{decimals}f}".replace("-", "−") for end in astuple(estimate))
    return written(f"{value}{unit}" + f" ({low} to {high})" * (low != high), *astuple(estimate))
