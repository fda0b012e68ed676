"""Tests every two classes on every mean, counting noise and sampling error, with Bonferroni's correction."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import ndtr, ndtri

from fedmoji.server.atlas import usage
from fedmoji.server.atlas.statistics import Difference, Differences
from fedmoji.server.atlas.survey import Survey
from fedmoji.server.atlas.tables import Axis, Chapter, Table
from fedmoji.server.estimates import Estimate
from fedmoji.server.figures import Figures, Ratios, in_sigmas
from fedmoji.server.study import key_of

ALPHA = 0.025  # with that of the telling emoji, a false difference shows in under 1 run of 20
_EMOJI = 20  # the most used are tested
_LISTED = 200  # rows in result.json; the CSV has all


@dataclass(frozen=True)
class _Comparison:
    statistic: str
    item: str
    words: str
    classes: tuple[str, str]
    values: list[Estimate | None]
    difference: float
    noise: float  # variances
    sampling: float


def differences(survey: Survey) -> Chapter:
    measures = [
        measure
        for measured in (usage.rate, usage.users, usage.habits, usage.feelings, usage.shares)
        for measure in measured(survey)
    ]
    compared = [comparison for measure in measures for comparison in _comparisons(measure)]
    if not compared:
        return Chapter()
    difference, noise, sampling = np.array([(each.difference, each.noise, each.sampling) for each in compared]).T
    error, tests = np.sqrt(noise + sampling), len(compared)
    past = np.abs(difference) + ndtri(ALPHA / tests / 2) * error
    figures = Figures.normal(difference, noise, sampling).where(past > 0)
    figures = figures.selected(in_sigmas(past, noise), 2 * tests, difference > 0)
    p = np.minimum(2 * ndtr(-np.abs(difference) / error) * tests, 1)

    rows = [
        Difference(
            statistic=each.statistic,
            item=each.item,
            label=each.words,
            classes=(key_of(each.classes[0]), key_of(each.classes[1])),
            values=(each.values[0], each.values[1]),
            difference=figures[at].estimate(),
            p=float(p[at]),
            significant=bool(figures.known[at]),
        )
        for at, each in enumerate(compared)
    ]
    rows.sort(key=lambda row: not row.significant)
    labels = [(each.statistic, each.item, *each.classes) for each in compared]
    table = Table("differences", [Axis(("of", "item", "class", "minus_class"), labels)], figures, {"p": p})
    return Chapter([table], {"differences": Differences(tests=tests, alpha=ALPHA, rows=rows[:_LISTED])})


def _comparisons(measure: usage.Measure) -> Iterator[_Comparison]:
    rows = [row for row, who in enumerate(measure.who) if who.kind == "class" and measure.ratios.counted[row].all()]
    table, unit = measure.table(), measure.limits[1]
    items: list[tuple[int, ...]] = list(np.ndindex(table.figures.known.shape[1:]))
    if table.ranks_emoji:
        items = table.figures[0].ranked()[:_EMOJI]
    for item in items:
        label = measure.items.labels[item[0]][0] if measure.items else ""
        for first, second in combinations(rows, 2):
            both = measure.ratios[[first, second], *item]
            yield _Comparison(
                measure.statistic,
                label,
                measure.words.format(label if table.ranks_emoji else label.replace("_", " ")),
                (measure.who[first].name, measure.who[second].name),
                [table.figures[row, *item].estimate() for row in (first, second)],
                unit * (both.value[0] - both.value[1]),
                unit**2 * both.noise.sum(),
                unit**2 * _sampling(both),
            )


def _sampling(both: Ratios) -> float:
    """The larger of Welch's variance and the pooled one: on skewed data, a small class can mislead either."""
    return float(max(both.sampling.sum(), np.average(both.spread, weights=both.count) * (1 / both.count).sum()))
