"""The statistics that are plain means over people: popularity, emoji shares and sentiment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fedmoji.common.queries.atlas import MOST_PER_MESSAGE, PATTERNS, SENTIMENTS, RateAbove
from fedmoji.common.vocabulary import EMOJI
from fedmoji.server.atlas.releases import DISTRIBUTION, FREQUENT_RATE, HABITS, RATE, SENTIMENT, SHARES
from fedmoji.server.atlas.survey import Survey
from fedmoji.server.atlas.tables import Axis, Chapter, Table
from fedmoji.server.atlas.tallies import Who
from fedmoji.server.figures import Ratios


@dataclass(frozen=True)
class Measure:
    statistic: str
    words: str  # in which {} stands for the item
    who: Sequence[Who]
    ratios: Ratios  # by who, and by item if it has items
    items: Axis | None = None
    limits: tuple[float, float] = (0, 1)  # a ratio of 1 stands for the upper one

    def table(self) -> Table:
        figures = self.ratios.figures().mapped(lambda ratio: ratio * self.limits[1]).within(*self.limits)
        table = Table(self.statistic, [Axis.of_who(self.who), *filter(None, [self.items])], figures)
        return replace(table, figures=figures.where(figures.value > 0)) if table.ranks_emoji else table


def rate(survey: Survey) -> list[Measure]:
    means = survey.means(RATE)
    return [Measure("emoji_message_rate", "messages with an emoji", means.who, means.ratios[:, 0, 0])] if means else []


def shares(survey: Survey) -> list[Measure]:
    if not (means := survey.means(SHARES)):
        return []
    return [Measure("emoji_share", "share of {}", means.who, means.ratios[:, 0], Axis.of("emoji", EMOJI))]


def users(survey: Survey) -> list[Measure]:
    if not (means := survey.means(DISTRIBUTION)):
        return []
    assert isinstance(means.query, RateAbove)
    above = {threshold: means.ratios[:, 0, at] for at, threshold in enumerate(means.query.thresholds)}
    frequent = f"people with emoji in over {FREQUENT_RATE:.0%} of their messages"
    return [
        Measure("emoji_users", "people who use emoji", means.who, above[0]),
        Measure("frequent_users", frequent, means.who, above[FREQUENT_RATE]),
    ]


def habits(survey: Survey) -> list[Measure]:
    if not (means := survey.means(HABITS)):
        return []
    length, patterns = means.ratios[:, 0, 0], means.ratios[:, 0, 1:]
    return [
        Measure("emoji_per_message", "emoji per emoji message", means.who, length, limits=(1, MOST_PER_MESSAGE)),
        Measure("patterns", "pattern: {}", means.who, patterns, Axis.of("pattern", PATTERNS)),
    ]


def feelings(survey: Survey) -> list[Measure]:
    if not (means := survey.means(SENTIMENT)):
        return []
    return [Measure("sentiment", "share of emoji: {}", means.who, means.ratios[:, 0], Axis.of("kind", SENTIMENTS))]


def basics(survey: Survey) -> Chapter:
    return _chapter(rate(survey) + shares(survey))


def popularity(survey: Survey) -> Chapter:
    return _chapter(users(survey) + habits(survey)) + _distribution(survey)


def sentiment(survey: Survey) -> Chapter:
    return _chapter(feelings(survey))


def _chapter(measures: Sequence[Measure]) -> Chapter:
    return Chapter.of(*(measure.table() for measure in measures))


def _distribution(survey: Survey) -> Chapter:
    if not (means := survey.means(DISTRIBUTION)):
        return Chapter()
    assert isinstance(means.query, RateAbove)
    figures = means.ratios[:, 0].complement().figures()
    # Noise can make a CDF dip. Sorting it and its bounds only brings them nearer to the truth (Chernozhukov et al.).
    rising = figures.mapped(lambda values: np.sort(values, axis=1))
    rates = Axis.of("rate_at_most", (f"{threshold:g}" for threshold in means.query.thresholds))
    known = np.sort(figures.known, axis=1)
    return Chapter.of(Table("rate_cdf", [Axis.of_who(means.who), rates], replace(rising, known=known)))
