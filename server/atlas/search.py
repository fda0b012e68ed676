"""Which emoji the classes differ in: a query that makes the most of a small cohort, and the test."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, chdtri

from fedmoji.common.arrays import Floats, Integers
from fedmoji.common.queries.atlas import MAX_CHOSEN, UsedBeyond
from fedmoji.server.atlas.budget import Scale
from fedmoji.server.atlas.tallies import Tallies
from fedmoji.server.discoveries import FALSE_ALARM, Discoveries, discover
from fedmoji.server.figures import Ratios, in_sigmas
from fedmoji.server.popularity import PUBLIC, Popularity

_FEWEST = 12  # emoji to ask about
_WORTH_ASKING = 2.5  # σ that the expected users of an emoji in one class must come to
_CLIP = 0.9  # of the typical norm


@dataclass(frozen=True)
class Evidence:
    """That the classes differ, by emoji."""

    strength: Floats  # the root of χ²
    gap: Floats  # by which that passed its hurdle
    leans: Integers
    tested: Discoveries


def query_for(scale: Scale, popularity: Popularity | None, sigma: float) -> UsedBeyond:
    """Of as many of the most used emoji as could stand out of the noise. Each one more adds to that of all."""
    scores = popularity.scores if popularity else 0.5 * (PUBLIC / PUBLIC.max()) ** 3
    order = np.argsort(-scores, kind="stable")[:MAX_CHOSEN]
    # Someone who types an emoji gives it a score of about 1 / breadth.
    expected = scale.users * -np.expm1(-1.15 * scale.breadth * scores[order])
    norms = _CLIP * np.sqrt(UsedBeyond.COUNT_WEIGHT**2 + np.cumsum(expected * (1 - expected)))
    count = max(int(np.sum(expected * scale.class_size > _WORTH_ASKING * sigma * norms)), _FEWEST)
    chosen = np.argsort(order[:count])
    return UsedBeyond(
        label=scale.label,
        classes=scale.classes,
        class_part=1,
        emoji=tuple(order[chosen].tolist()),
        expected=tuple(expected[chosen].round(3).tolist()),
        clip_norm=round(float(norms[count - 1]), 3),
    )


def use_in(tallies: Tallies) -> Ratios:
    """By class and emoji: the weighted share who have typed it. No weight is above 1, so the variance is a bound."""
    query, rows = tallies.query, tallies.classes
    assert isinstance(query, UsedBeyond)
    expected, noise = np.array(query.expected), tallies.noise[rows, None]
    count, count_noise = tallies.sums[rows, :1] / query.COUNT_WEIGHT, noise / query.COUNT_WEIGHT**2
    total = tallies.sums[rows, 1:] + expected * count
    share = np.clip(total / np.maximum(count, 1), 0, 1)
    total_noise = noise + expected**2 * count_noise
    return Ratios.of(total, count, total_noise, count_noise, expected * count_noise, share * (1 - share))


def counted(used: Ratios) -> list[int]:
    """The classes that can be compared."""
    rows = np.flatnonzero(used.counted.all(axis=1)).tolist()
    return rows if len(rows) > 1 else []


def found_in(tallies: Tallies) -> Integers:
    """The emoji that the search found, the clearest first."""
    used = use_in(tallies)
    assert isinstance(tallies.query, UsedBeyond)
    if not (rows := counted(used)):
        return np.zeros(0, int)
    found = evidence(used[rows], weights_in(tallies))
    order = np.argsort(-found.strength, kind="stable")
    return np.array(tallies.query.emoji)[order[found.tested.found[order]]]


def weights_in(tallies: Tallies) -> Floats:
    assert isinstance(tallies.query, UsedBeyond)
    return np.array(tallies.query.expected) + 0.01


def weights_by_use(scores: Ratios) -> Floats:
    """For the tests, where no earlier release says which emoji are in use.

    The mean that weighs each class by its precision is independent of the differences between them.
    """
    precision = 1 / (scores.noise + scores.sampling)
    common = np.average(scores.value, axis=0, weights=precision)
    sigmas = in_sigmas(common, np.average(scores.noise, axis=0, weights=precision) / len(precision))
    return np.clip(sigmas - 2, 0, 4) + 0.005 * PUBLIC


def evidence(used: Ratios, weights: ArrayLike, whether: bool = True) -> Evidence:
    """A χ² test, with noise and sampling error, of means by class and emoji. `whether` is for means of 0 or 1.

    An emoji leans to the class that most clearly has more of it than the rest. The highest noisy mean would not do:
    that is most often a small class's.
    """
    sampling, freedom = used.sampling, len(used.total) - 1
    if whether:  # a small class's own variance can be far too low
        common = np.clip(used.total.sum(axis=0) / used.count.sum(axis=0), 0, 1)
        sampling = np.maximum(sampling, common * (1 - common) / used.people)
    variance = used.noise + sampling
    excess = used.value - np.average(used.value, axis=0, weights=1 / variance)
    square = (excess**2 / variance).sum(axis=0)
    tested = discover(chdtrc(freedom, square), weights, alarm=FALSE_ALARM)
    leans = (excess / np.sqrt(variance - 1 / (1 / variance).sum(axis=0))).argmax(axis=0)
    return Evidence(np.sqrt(square), np.sqrt(square) - np.sqrt(chdtri(freedom, tested.hurdle)), leans, tested)
