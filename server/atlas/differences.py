"""Tests every two classes on every mean, counting noise and sampling error, at a false discovery rate."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import ndtr

from fedmoji.server.atlas import usage
from fedmoji.server.atlas.statistics import Difference, Differences
from fedmoji.server.atlas.survey import Survey
from fedmoji.server.atlas.tables import Axis, Chapter, Table
from fedmoji.server.discoveries import FALSE_ALARM, discover
from fedmoji.server.estimates import Estimate
from fedmoji.server.figures import Figures, Ratios, in_sigmas
from fedmoji.server.study import key_of

_EMOJI = 20  # the most used are tested
_LISTED = 200  # rows in result.json; the CSV has all
_RATE_WEIGHT = 0.4  # of the tests' whole weight: the rate is the first question of most studies


@dataclass(frozen=True)
class _Comparison:
    measure: usage.Measure
    item: str
    words: str
    classes: tuple[str, str]
    values: tuple[Estimate | None, Estimate | None]
    figure: Figures
    sigmas: float  # of noise and sampling error together
    noise_part: float  # of that error


def differences(survey: Survey) -> Chapter:
    measures = [
        measure
        for measured in (usage.rate, usage.users, usage.habits, usage.feelings, usage.shares)
        for measure in measured(survey)
    ]
    compared = [comparison for measure in measures for comparison in _comparisons(measure)]
    if not compared:
        return Chapter()
    sigmas, noise_part = np.array([(each.sigmas, each.noise_part) for each in compared]).T
    of_rate = np.array([each.measure.statistic == "emoji_message_rate" for each in compared])
    weights = np.where(of_rate, _RATE_WEIGHT / max(of_rate.sum(), 1), (1 - _RATE_WEIGHT) / max((~of_rate).sum(), 1))
    p, tests = 2 * ndtr(-np.abs(sigmas)), len(compared)
    tested, figures = discover(p, weights, alarm=FALSE_ALARM), Figures.stack([each.figure for each in compared])
    # A test on capped rates says nothing of the whole ones unless their own interval agrees.
    significant = tested.found & np.where(sigmas > 0, figures.low > 0, figures.high < 0)
    gap = in_sigmas(np.abs(sigmas) - tested.sigmas(sides=2), noise_part**2)
    figures = figures.selected(np.where(significant, gap, np.inf), 2 * tests, sigmas > 0)

    corrected = np.minimum(p * tests, 1)
    rows = [
        Difference(
            statistic=each.measure.statistic,
            item=each.item,
            label=each.words,
            classes=(key_of(each.classes[0]), key_of(each.classes[1])),
            values=each.values,
            difference=figures[at].estimate(),
            population=figures[at].for_population(),
            p=float(corrected[at]),
            q=float(tested.q[at]),
            significant=bool(significant[at]),
            cap=each.measure.capped.cap if each.measure.capped else None,
        )
        for at, each in enumerate(compared)
    ]
    rows.sort(key=lambda row: not row.significant)
    labels = [(each.measure.statistic, each.item, *each.classes) for each in compared]
    more = {"p": corrected, "q": tested.q, "significant": significant.astype(float)}
    table = Table("differences", [Axis(("of", "item", "class", "minus_class"), labels)], figures, more)
    return Chapter([table], {"differences": Differences(tests=tests, alpha=FALSE_ALARM, rows=rows[:_LISTED])})


def _comparisons(measure: usage.Measure) -> Iterator[_Comparison]:
    """Of the classes whose own figures are known, if only as small."""
    table, who, unit = measure.table, measure.tallies.who, measure.unit
    items: list[tuple[int, ...]] = list(np.ndindex(table.figures.known.shape[1:]))
    sides = table.figures
    if table.ranks_emoji:
        items, sides = table.figures[0].ranked()[:_EMOJI], measure.ratios.figures()
    for item in items:
        label = measure.items.labels[item[0]][0] if measure.items else ""
        values = {
            row: table.figures[row, *item].estimate() or sides[row, *item].estimate() for row in measure.tallies.classes
        }
        for first, second in combinations(filter(values.get, values), 2):
            both, apart = measure.ratios[[first, second], *item], measure.tallies.apart[first]
            difference, noise, sampling = both.value[0] - both.value[1], apart * both.noise.sum(), _sampling(both)
            yield _Comparison(
                measure,
                label,
                measure.words.format(label if table.ranks_emoji else label.replace("_", " ")),
                (who[first].name, who[second].name),
                (values[first], values[second]),
                measure.capped.difference(first, second, apart)
                if measure.capped
                else Figures.normal(unit * difference, unit**2 * noise, np.array(unit**2 * sampling)),
                difference / np.sqrt(noise + sampling),
                np.sqrt(noise / (noise + sampling)),
            )


def _sampling(both: Ratios) -> float:
    """The larger of Welch's variance and the pooled one: on skewed data, a small class can mislead either."""
    return float(max(both.sampling.sum(), np.average(both.spread, weights=both.count) * (1 / both.count).sum()))
