"""Vectors from use, by factorising the positive PMI (Levy and Goldberg 2014), and their drift between seasons."""

from functools import cache

import numpy as np

from fedmoji.common.arrays import Floats, Mask
from fedmoji.common.vectors import SEASONS, Vectors, file_name
from fedmoji.server.atlas.pairs import Counts
from fedmoji.server.atlas.releases import PAIRS, SEASON_PAIRS
from fedmoji.server.atlas.statistics import Drift
from fedmoji.server.atlas.survey import Survey
from fedmoji.server.atlas.tables import Axis, Chapter, Table
from fedmoji.server.atlas.tallies import Tallies
from fedmoji.server.estimates import hurdle
from fedmoji.server.figures import Figures, Ratios, in_sigmas

REST = "the rest of the year"
_DIMENSIONS = 48
_FEWEST = 4  # emoji, for nearness among them to mean anything
_NEIGHBOURS = 10  # as in Barbieri et al. (2018)
_LEAST_COSINE = 0.1  # below it, two emoji are unrelated, and their order is chance
_LEAST_DRIFT = 0.05  # of an emoji's pairs: in a large cohort every emoji is seen with 🎄 a little more in winter


def from_use(survey: Survey) -> Chapter:
    counts, weights = dict[str, Counts](), survey.weights()
    if overall := survey.tallies(PAIRS):
        counts["all"] = Counts.of(overall, 0, weights)
    if seasonal := survey.tallies(SEASON_PAIRS):
        counts |= {season: Counts.of(seasonal, 0, weights, [at]) for at, season in enumerate(SEASONS)}
    spaces = {name: space for name, each in counts.items() if (space := factorise(each, survey.remark))}
    chapter = Chapter(
        result={"vectors": {name: len(space.emoji) for name, space in spaces.items()}} if counts else {},
        files={file_name(None if name == "all" else name): space.encode() for name, space in spaces.items()},
    )
    return chapter + _drift(seasonal, counts, spaces, weights) if seasonal and overall else chapter


def factorise(counts: Counts, remark: str) -> Vectors | None:
    """Only an emoji with a pair that clears the noise gets a vector, and only such pairs place it."""
    pmi = counts.pmi()
    # The lower end of the interval shrinks each PMI by its own doubt.
    clear = np.where(pmi.known, np.maximum(pmi.low, 0), 0)
    kept = np.flatnonzero(clear.any(axis=1))
    if len(kept) < _FEWEST:
        return None
    matrix = clear[np.ix_(kept, kept)]
    np.fill_diagonal(matrix, matrix.max(axis=1))  # an emoji is as near to itself as to any other
    values, directions = np.linalg.eigh(matrix)
    largest = np.flatnonzero(values > 0)[::-1][:_DIMENSIONS]
    rows = directions[:, largest] * np.sqrt(values[largest])
    # An emoji that lies mostly outside these directions keeps a tiny vector, which could point anywhere.
    placed = (rows**2).sum(axis=1) >= np.diag(matrix) / 4
    return Vectors(tuple(counts.emoji[at] for at in kept[placed]), rows[placed], remark)


def _drift(seasonal: Tallies, counts: dict[str, Counts], spaces: dict[str, Vectors], weights: Floats) -> Chapter:
    """An emoji drifts if a companion has more of its pairs in one season than in the other three together."""
    every, within = range(len(SEASONS)), [counts[season] for season in SEASONS]
    outside = [Counts.of(seasonal, 0, weights, [other for other in every if other != at]) for at in every]
    emoji = within[0].emoji
    figures = _changes(_company(within), _company(outside), _seen_together(counts["all"], emoji))
    table = Table("drift", [Axis.of("season", SEASONS), Axis.of("emoji", emoji), Axis.of("companion", emoji)], figures)

    rest = cache(lambda at: factorise(outside[at], ""))
    drift = []
    for (at, _, _), (season, sequence, companion), estimate in table.ranked():
        near, otherwise = (_neighbours(space, sequence) for space in (spaces.get(season), rest(at)))
        shared = len(set(near) & set(otherwise))
        drift.append(
            Drift(
                emoji=sequence,
                seasons=(season, REST),
                companion=companion,
                change=estimate,
                neighbours={season: near, REST: otherwise},
                overlap=shared / max(len(near), len(otherwise)) if near and otherwise else None,
            )
        )
    return Chapter([table], {"drift": drift})


def _company(seasons: list[Counts]) -> Ratios:
    """By season, emoji and companion: the companion's share of the emoji's pairs."""
    together = np.array([each.together for each in seasons])
    margins = np.array([each.margins[:, None] for each in seasons])
    share = np.clip(together / np.maximum(margins, 1), 0, 1)
    return Ratios.of(together, margins, seasons[0].sigma ** 2, seasons[0].margin_sigma ** 2, 0.0, share)


def _seen_together(overall: Counts, emoji: tuple[str, ...]) -> Mask:
    """The pairs worth a test. They are picked on another release, so the correction need count only these."""
    place = [overall.emoji.index(sequence) if sequence in overall.emoji else -1 for sequence in emoji]
    return np.pad(overall.gap > 0, (0, 1))[np.ix_(place, place)]


def _changes(within: Ratios, outside: Ratios, tested: Mask) -> Figures:
    """Known for each emoji's clearest change, if that passes noise and sampling error."""
    change, sampling = within.value - outside.value, within.sampling + outside.sampling
    noise = np.where(within.counted & outside.counted, within.noise + outside.noise, 1)
    tests = len(SEASONS) * max(int(tested.sum()), 1)
    past = np.where(tested, change - np.maximum(hurdle(tests) * np.sqrt(noise + sampling), _LEAST_DRIFT), -1)
    by_emoji = np.moveaxis(past, 1, 0).reshape(len(tested), -1)
    season, companion = np.divmod(by_emoji.argmax(axis=1), len(tested))
    clearest = np.zeros(past.shape, bool)
    clearest[season, np.arange(len(tested)), companion] = True
    figures = Figures.normal(change, noise, sampling).where(clearest & (past > 0))
    return figures.selected(in_sigmas(past, noise), tests).within(-1, 1)


def _neighbours(space: Vectors | None, sequence: str) -> list[str]:
    if space is None or sequence not in space:
        return []
    return [other for other, cosine in space.nearest_to(sequence, _NEIGHBOURS) if cosine > _LEAST_COSINE]
