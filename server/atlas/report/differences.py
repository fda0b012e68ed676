"""The differences between classes: those that pass their test, and the size of the others."""

from collections.abc import Sequence

from fedmoji.server.atlas.report.view import View
from fedmoji.server.atlas.statistics import Difference, Differences, Parts
from fedmoji.server.report.blocks import Block, figure, folded, table
from fedmoji.server.report.charts import paired_bars
from fedmoji.server.report.page import Section
from fedmoji.server.report.wording import (
    Form,
    counted,
    hundredths,
    p_value,
    percent,
    points,
    quoted,
    shown,
    together,
)

_DRAWN = 12
_NAMED = 8


def section(atlas: View) -> Section | None:
    if len(atlas.classes) < 2:
        return None
    tested = atlas.stats.differences
    if not tested or not tested.tests:
        return Section("differences", "Differences", "No difference between the classes could be tested at this ε.")
    found = [row for row in tested.rows if row.significant]
    method = (
        "Each test counts both the privacy noise and sampling error, and is corrected for the number of tests: if the "
        f"classes did not differ, at most {100 * tested.alpha:g}% of runs would report any difference here."
        f"{atlas.false_discoveries}"
    )
    if cap := next((row.cap for row in tested.rows if row.cap), None):
        method += (
            f" In the test of the emoji message rate, a person's rate counts as at most {cap:.0%}. The difference and "
            "its intervals are those of the whole rates."
        )
    others = _table("The tests that found none", [row for row in tested.rows if row.difference and not row.significant])
    if not found:
        none = "The one test finds no" if tested.tests == 1 else f"None of {tested.tests:,} tests finds a"
        lead = (
            f"{none} difference in how much the classes use emoji. That does not show that they are alike: a "
            "difference may be too small for this cohort to see."
        )
        if telling := atlas.stats.telling:
            lead += f" They do differ in who types {len(telling):,} emoji, the telling ones."
        return Section("differences", "Differences", lead, [_scope(atlas, tested), method, others])

    cut_short = len(found) == len(tested.rows) < tested.tests
    count = f"{'at least ' * cut_short}{len(found):,} of {counted(tested.tests, 'test')}"
    lead = f"The classes differ in {count}{', such as' if found[1:] else ':'} {_described(found[0])}."
    return Section(
        "differences",
        "Differences",
        lead,
        [
            _chart(atlas, found),
            _scope(atlas, tested),
            method,
            _table("The tests that found a difference", found),
            others,
        ],
    )


def _scope(atlas: View, tested: Differences) -> str:
    """Which emoji were tested here, and how that bears on the telling ones."""
    shares = [row for row in tested.rows if row.statistic == "emoji_share"]
    emoji = list(dict.fromkeys(row.item for row in shares))
    cut = len(tested.rows) < tested.tests
    if emoji:
        count = f"{'at least ' * cut}{len(emoji):,}"
        text = f"Of single emoji, only the shares of the most used were tested, {count} of them: {' '.join(emoji)}."
    else:
        text = "" if cut else "No single emoji's share was tested here."
    text += f" The page lists {len(tested.rows):,} of the tests; the run's differences.csv has all." * cut
    if not (telling := {each.emoji for each in atlas.stats.telling or []}):
        return text.strip()
    text += (
        f" The {len(telling):,} telling emoji under “Preference” come from a wider search, which asks who types an "
        "emoji and not how often, so an emoji can pass either test without the other."
    )
    differing = dict.fromkeys(row.item for row in shares if row.significant)
    kinds = {
        "both tests pass for": [each for each in differing if each in telling],
        "only the share differs for": [each for each in differing if each not in telling],
        "only who types it differs for": [each for each in emoji if each in telling and each not in differing],
    }
    said = [
        f"{kind} {together(own[:_NAMED])}{f' and {len(own) - _NAMED} more' * bool(own[_NAMED:])}"
        for kind, own in kinds.items()
        if own
    ]
    return (text + (f" Here, {'; '.join(said)}." if said else "")).strip()


def _described(row: Difference) -> str:
    """A difference can be known where one of its sides is not."""
    sides = [
        quoted(name) + (f" ({_form(row)(value.value)})" if value else "")
        for name, value in zip(row.classes, row.values, strict=True)
    ]
    higher, lower = sides if row.difference and row.difference.value > 0 else reversed(sides)
    return f"{row.label}, higher for {higher} than for {lower}"


def _form(row: Difference) -> Form:
    return hundredths if row.statistic == "emoji_per_message" else percent


def _gap_form(row: Difference) -> Form:
    return points if _form(row) is percent else _form(row)


def _chart(atlas: View, found: Sequence[Difference]) -> Block:
    """Shares only, so that the bars have one axis."""
    values: dict[str, Parts] = {}
    for row in found:
        if _form(row) is percent and any(row.values):
            values.setdefault(row.label, {}).update(zip(row.classes, row.values, strict=True))
    rows = {
        label: {name: pair[name] for name in atlas.classes if name in pair}
        for label, pair in list(values.items())[:_DRAWN]
    }
    if not rows:
        return ""
    caption = f"The first {_DRAWN} of {len(values):,} figures that differ." * (len(values) > _DRAWN)
    return figure("Differences that pass the test", paired_bars(rows, order=atlas.classes), caption)


def _table(title: str, rows: Sequence[Difference]) -> Block:
    if not rows:
        return ""
    head = ["Figure", "A", "B", "A minus B", "Corrected p"]
    cells = [[row.label, *row.classes, shown(row.difference, _gap_form(row)), p_value(row.p)] for row in rows]
    if rows[0].q is not None:
        head[-1:] = ["With sampling error", "False discovery rate"]
        for own, row in zip(cells, rows, strict=False):
            own[-1:] = [shown(row.population, _gap_form(row)), p_value(row.q or 0)]
    return folded(f"{title}, with their sizes", table(head, cells))
