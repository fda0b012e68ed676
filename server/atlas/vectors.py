"""Vectors from use, by factorising the positive PMI (Levy and Goldberg 2014), and their drift between seasons."""

from itertools import permutations

import numpy as np

from common.vectors import SEASONS, Vectors, file_name
from server.atlas.figures import Figures, Ratios, in_sigmas
from server.atlas.pairs import Counts
from server.atlas.releases import PAIRS, SEASON_PAIRS
from server.atlas.survey import Survey
from server.atlas.tables import Axis, Chapter, Table
from server.estimates import hurdle

_DIMENSIONS = 48
_FEWEST = 4  # emoji, for nearness among them to mean anything
_NEIGHBOURS = 10  # as in Barbieri et al. (2018)
_LEAST_COSINE = 0.1  # below it, two emoji are unrelated, and their order is chance
_LEAST_DRIFT = 0.05  # of an emoji's pairs: in a large cohort every emoji is seen with 🎄 a little more in winter


def from_use(survey: Survey) -> Chapter:
    counts = {}
    if overall := survey.tallies(PAIRS):
        counts["all"] = Counts.of(overall, 0)
    if seasonal := survey.tallies(SEASON_PAIRS):
        counts |= {season: Counts.of(seasonal, 0, at) for at, season in enumerate(SEASONS)}
    spaces = {name: space for name, each in counts.items() if (space := factorise(each, survey.remark))}
    chapter = Chapter(
        result={"vectors": {name: len(space.emoji) for name, space in spaces.items()}} if counts else {},
        files={file_name(None if name == "all" else name): space.encode() for name, space in spaces.items()},
    )
    return chapter + _drift(counts, spaces) if seasonal else chapter


def factorise(counts: Counts, remark: str) -> Vectors | None:
    """Only an emoji with a pair that clears the noise gets a vector; its weaker pairs then help to place it."""
    pmi = counts.pmi()
    kept = np.flatnonzero((pmi.known & (pmi.low > 0)).any(axis=1))
    if len(kept) < _FEWEST:
        return None
    # The lower end of the interval shrinks each PMI by its own doubt.
    matrix = np.maximum(pmi.low, 0)[np.ix_(kept, kept)]
    np.fill_diagonal(matrix, matrix.max(axis=1))  # an emoji is as near to itself as to any other
    values, directions = np.linalg.eigh(matrix)
    largest = np.flatnonzero(values > 0)[::-1][:_DIMENSIONS]
    return Vectors(tuple(counts.emoji[at] for at in kept), directions[:, largest] * np.sqrt(values[largest]), remark)


def _drift(counts: dict[str, Counts], spaces: dict[str, Vectors]) -> Chapter:
    """An emoji drifts if a companion's share of its pairs differs between seasons by more than noise and sampling."""
    company = {season: _company(counts[season]) for season in SEASONS}
    changes = list(permutations(SEASONS, 2))
    change, noise, sampling = (
        np.array([measure(company[first], company[second]) for first, second in changes])
        for measure in (
            lambda first, second: first.value - second.value,
            lambda first, second: np.where(first.counted & second.counted, first.noise + second.noise, 1),
            lambda first, second: first.sampling + second.sampling,
        )
    )
    past = change - np.maximum(hurdle(change.size) * np.sqrt(noise + sampling), _LEAST_DRIFT)
    strongest = past == past.max(axis=(0, 2), keepdims=True)
    figures = Figures.normal(change, noise, sampling).where(strongest & (past > 0))
    figures = figures.selected(in_sigmas(past, noise), change.size).within(-1, 1)
    emoji = counts[SEASONS[0]].emoji
    axes = [Axis(("season", "minus_season"), changes), Axis.of("emoji", emoji), Axis.of("companion", emoji)]
    table = Table("drift", axes, figures)

    drift = {}
    for _, (first, second, sequence, companion), estimate in table.ranked():
        near = {season: _neighbours(spaces.get(season), sequence) for season in (first, second)}
        shared, most = len(set(near[first]) & set(near[second])), max(map(len, near.values()))
        drift[sequence] = {
            "emoji": sequence,
            "seasons": [first, second],
            "companion": companion,
            "change": estimate,
            "neighbours": near,
            "overlap": shared / most if all(near.values()) else None,
        }
    return Chapter([table], {"drift": list(drift.values())})


def _company(counts: Counts) -> Ratios:
    """By emoji and companion: the companion's share of the emoji's pairs."""
    share = np.clip(counts.together / np.maximum(counts.margins[:, None], 1), 0, 1)
    return Ratios.of(counts.together, counts.margins[:, None], counts.sigma**2, counts.margin_sigma**2, 0.0, share)


def _neighbours(space: Vectors | None, sequence: str) -> list[str]:
    if space is None or sequence not in space:
        return []
    return [other for other, cosine in space.nearest_to(sequence, _NEIGHBOURS) if cosine > _LEAST_COSINE]
