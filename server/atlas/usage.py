"""The statistics that are plain means over people: popularity, emoji shares and sentiment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fedmoji.common.queries.atlas import MOST_PER_MESSAGE, PATTERNS, SENTIMENTS, CappedRate, RateAbove
from fedmoji.common.vocabulary import EMOJI
from fedmoji.server.atlas.capped import Capped
from fedmoji.server.atlas.releases import DISTRIBUTION, FREQUENT_RATE, HABITS, RATE, SENTIMENT, SHARES
from fedmoji.server.atlas.statistics import Popular
from fedmoji.server.atlas.survey import Survey
from fedmoji.server.atlas.tables import Axis, Chapter, Table
from fedmoji.server.atlas.tallies import Means, Tallies, agreeing
from fedmoji.server.estimates import Z
from fedmoji.server.figures import Figures, Ratios, in_sigmas


@dataclass(frozen=True)
class Measure:
    statistic: str
    words: str  # in which {} stands for the item
    tallies: Tallies
    ratios: Ratios  # by who, and by item if it has items
    figures: Figures  # likewise
    items: Axis | None = None
    unit: float = 1  # what a ratio of 1 stands for
    capped: Capped | None = None

    @classmethod
    def of(cls, statistic: str, words: str, means: Means, at: Any, items: Axis | None = None) -> "Measure":
        """`at` picks among the release's items."""
        ratios = means.ratios[:, 0, at]
        return cls(statistic, words, means.tallies, ratios, ratios.figures(), items)

    @cached_property
    def table(self) -> Table:
        who = self.tallies.who
        figures = agreeing(self.figures, who, self.ratios.count)
        return Table(self.statistic, [Axis.of_who(who), *filter(None, [self.items])], figures)


def rate(survey: Survey) -> list[Measure]:
    names = "emoji_message_rate", "messages with an emoji"
    if not (tallies := survey.tallies(RATE)):
        return []
    if not isinstance(tallies.query, CappedRate):
        return [Measure.of(*names, Means.of(tallies), 0)]
    capped = Capped.of(tallies)
    return [Measure(*names, tallies, capped.floor, capped.figures(), capped=capped)]


def shares(survey: Survey) -> list[Measure]:
    if not (means := survey.means(SHARES)):
        return []
    ratios = means.ratios[:, 0]
    figures = ratios.listed(survey.weights())
    return [Measure("emoji_share", "share of {}", means.tallies, ratios, figures, Axis.of("emoji", EMOJI))]


def users(survey: Survey) -> list[Measure]:
    if not (means := survey.means(DISTRIBUTION)):
        return []
    assert isinstance(means.query, RateAbove)
    above, frequent = _above(means), f"people with emoji in over {FREQUENT_RATE:.0%} of their messages"
    places = {
        ("emoji_users", "people who use emoji"): means.query.thresholds.index(0),
        ("frequent_users", frequent): means.query.thresholds.index(FREQUENT_RATE),
    }
    return [Measure(*names, means.tallies, means.ratios[:, 0, at], above[:, at]) for names, at in places.items()]


def habits(survey: Survey) -> list[Measure]:
    if not (means := survey.means(HABITS)):
        return []
    length = Measure.of("emoji_per_message", "emoji per emoji message", means, 0)
    figures = length.figures.mapped(lambda ratio: ratio * MOST_PER_MESSAGE).within(1, MOST_PER_MESSAGE)
    return [
        replace(length, figures=figures, unit=MOST_PER_MESSAGE),
        Measure.of("patterns", "pattern: {}", means, slice(1, None), Axis.of("pattern", PATTERNS)),
    ]


def feelings(survey: Survey) -> list[Measure]:
    if not (means := survey.means(SENTIMENT)):
        return []
    return [Measure.of("sentiment", "share of emoji: {}", means, slice(None), Axis.of("kind", SENTIMENTS))]


def basics(survey: Survey) -> Chapter:
    listed = shares(survey)
    return sum(map(_unlisted, listed), _chapter(rate(survey) + listed)) + _popular(survey)


def popularity(survey: Survey) -> Chapter:
    return _chapter(users(survey) + habits(survey)) + _distribution(survey)


def sentiment(survey: Survey) -> Chapter:
    return _chapter(feelings(survey))


def _chapter(measures: Sequence[Measure]) -> Chapter:
    return Chapter.of(*(measure.table for measure in measures))


def _unlisted(shares: Measure) -> Chapter:
    """The highest upper end among the emoji that are left out."""
    bounds = np.where(shares.figures.known, 0, shares.ratios.means().high).max(axis=1)
    rows = [(who, float(bound)) for who, bound in zip(shares.tallies.who, bounds, strict=True) if bound < 1]
    result, by_group = ({who.key: bound for who, bound in rows if (who.kind == "group") == own} for own in (0, 1))
    return Chapter((), {"unlisted_share_at_most": result}, {"unlisted_share_at_most": by_group} if by_group else {})


def _popular(survey: Survey) -> Chapter:
    if not (found := survey.popularity):
        return Chapter()
    ratios, tested = found.ratios(), found.in_use()
    figures = ratios.unbounded()
    if survey.holdout:  # only the trainers were asked, who are a sample of these phones
        near = Z * np.sqrt(ratios.noise + survey.holdout * ratios.sampling)
        figures = replace(
            figures,
            low=np.clip(figures.value - near, figures.population_low, figures.low),
            high=np.clip(figures.value + near, figures.high, figures.population_high),
        )
    gap = in_sigmas(ratios.total, ratios.total_noise) - tested.sigmas()
    figures = figures.where(tested.found).selected(gap, len(EMOJI)).within(0, 1)
    table, means = Table("popular", [Axis.of("emoji", EMOJI)], figures), survey.means(SHARES)
    share = means.ratios[0, 0].figures() if means else None
    listed = [
        Popular(emoji=emoji, score=score, share=share[at].estimate() if share else None)
        for at, (emoji,), score in table.ranked()
    ]
    return Chapter([table], {"popular": listed})


def _above(means: Means) -> Figures:
    """Noise can make these rise with the threshold. Sorting brings them nearer to the truth (Chernozhukov et al.)."""
    figures = means.ratios[:, 0].figures()
    return replace(figures.mapped(lambda values: -np.sort(-values, axis=1)), known=np.sort(figures.known, axis=1))


def _distribution(survey: Survey) -> Chapter:
    if not (means := survey.means(DISTRIBUTION)):
        return Chapter()
    assert isinstance(means.query, RateAbove)
    above = agreeing(_above(means), means.who, means.ratios.count[:, 0])
    ends = (above.value, above.high, above.low, above.population_high, above.population_low)
    rates = Axis.of("rate_at_most", (f"{threshold:g}" for threshold in means.query.thresholds))
    value, low, high, population_low, population_high = (1 - end for end in ends)
    below = Figures(value, low, high, population_low, population_high, above.known)
    return Chapter.of(Table("rate_cdf", [Axis.of_who(means.who), rates], below))
