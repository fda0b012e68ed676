"""From a question's noisy moments to the means of its cells, and to contrasts with both kinds of error.

Every contrast is a least-squares slope within strata, or the difference of two: between two classes, the score is 0 or
1. Its errors follow from its gradient in the sums (the delta method), for the noise and for each person's part in them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from fedmoji.common.arrays import Floats, Mask
from fedmoji.common.labels import Bins
from fedmoji.common.moments import Moments
from fedmoji.server.figures import CLEAR_COUNT, Ratios
from fedmoji.server.questions.comparisons import Axis, Contrast, Term

_ROUNDING = 1e-3  # of a count that has no noise


@dataclass(frozen=True)
class Tested:
    """As a share of the distance between the measure's bounds. The errors are standard deviations."""

    value: float
    noise: float
    error: float  # with sampling
    left_out: int  # cells with too few people

    @property
    def p(self) -> float:
        return float(2 * ndtr(-abs(self.value) / self.error))


@dataclass(frozen=True)
class _Gradient:
    """A slope in the centred values, and how it moves with each of the cells' sums."""

    value: float
    centred: Floats
    count: Floats
    place: Floats
    left_out: int


@dataclass(frozen=True)
class Table:
    """`numbers` are the axes whose places the moments hold."""

    moments: Moments
    axes: Sequence[Axis]
    numbers: Sequence[int]

    @cached_property
    def ratios(self) -> Ratios:
        moments = self.moments
        weight = np.sqrt(moments.noise / moments.count_noise[0, 0]) if moments.noise else 1.0
        return Ratios.of_levels(moments.count * weight, moments.centred, moments.inner, moments.noise, weight)

    def test(self, contrast: Contrast) -> Tested | None:
        """None where too few people are left to tell."""
        table = Table(self.moments.pooled(contrast.pooled), self.axes, self.numbers) if contrast.pooled else self
        slopes = [table._slope(term, bool(contrast.adjusted)) for term in contrast.terms]
        known = [(term.sign, slope) for term, slope in zip(contrast.terms, slopes, strict=True) if slope]
        if len(known) < len(slopes):
            return None
        value, centred, count, place = (
            np.sum([sign * getattr(slope, name) for sign, slope in known], axis=0)
            for name in ("value", "centred", "count", "place")
        )
        moments, layout = table.moments, self.moments.layout
        noise = moments.noise * (np.sum(centred**2) + np.sum(place**2) / layout.place_weight**2)
        noise += table._noise_in_counts(count)
        error = noise + table._sampling(centred, count, place, contrast.terms[0].along)
        return Tested(value / 2, np.sqrt(noise) / 2, np.sqrt(error) / 2, sum(slope.left_out for _, slope in known))

    def _slope(self, term: Term, adjusted: bool) -> _Gradient | None:
        moments, along = self.moments, term.along
        asked, (score, reach) = self._asked(term), self._scores(term)
        # A class with next to nobody does no harm to an adjusted difference: its stratum gets next to no weight.
        taken = asked if adjusted and term.ends else asked & self.ratios.counted
        size_noise = moments.count_noise[0, 0] * taken.sum(along, keepdims=True)
        size = np.sum(moments.count * taken, along, keepdims=True)
        taken = taken & (size > np.maximum(CLEAR_COUNT * np.sqrt(size_noise), _ROUNDING))
        count, centred, size = moments.count * taken, moments.centred * taken, np.maximum(size, _ROUNDING)

        level = centred.sum(along, keepdims=True) / size
        away = (score - np.sum(count * score, along, keepdims=True) / size) * taken
        weight, least = np.sum(count * away**2), _ROUNDING * np.ptp(score) ** 2 / 100
        # For two cells that are each known, this hurdle is passed already.
        if weight <= max(CLEAR_COUNT * np.sqrt(self._noise_in_counts(away**2)) * adjusted, least):
            return None
        value = np.sum(away * centred) / weight
        by_place = (centred - count * (level + 2 * value * away)) * reach / (weight * self._people)
        by_count = -away * (level + value * away) / weight - by_place * self._places(along)
        return _Gradient(value, away / weight, by_count, by_place, int(np.sum(asked & ~taken)))

    def _asked(self, term: Term) -> Mask:
        shape, asked = self.moments.count.shape, np.zeros(self.moments.count.shape, bool)
        chosen = {axis: [own] for axis, own in term.at.items()} | ({term.along: list(term.ends)} if term.ends else {})
        asked[np.ix_(*(chosen.get(axis, range(length)) for axis, length in enumerate(shape)))] = True
        return asked

    def _scores(self, term: Term) -> tuple[Floats, Floats | float]:
        """Each cell's place along the slope, and how far that moves from the middle of its bin to an edge."""
        shape = [-1 if axis == term.along else 1 for axis in range(len(self.axes))]
        if term.ends:
            return np.eye(len(self.axes[term.along].classes))[term.ends[0]].reshape(shape), 0.0
        bins = Bins.among(self.axes[term.along].classes)
        reach = ((bins.high - bins.low) / 2).reshape(shape)
        return bins.low.reshape(shape) + reach * (1 + self._places(term.along)), reach

    def _places(self, axis: int) -> Floats | float:
        if axis not in self.numbers:
            return 0.0
        return np.clip(self.moments.places[self.numbers.index(axis)] / self._people, -1, 1)

    @cached_property
    def _people(self) -> Floats:
        return np.maximum(self.moments.count, 1)

    @cached_property
    def _means(self) -> Floats:
        return np.clip(self.moments.centred / self._people, -1, 1)

    def _noise_in_counts(self, weights: Floats) -> float:
        return float(np.sum(weights @ self.moments.count_noise * weights))

    def _sampling(self, centred: Floats, count: Floats, place: Floats, along: int) -> float:
        """The variance of what the people of another sample would add, with these weights on their sums.

        The spread within a bin includes that along a slope, and so stands in for the spread of the places too.
        """
        squares = 4 * self.ratios.spread * self._people
        # Two periods of one cell hold the same people. If that pair was not measured, they count as going together in
        # the worst way. As for a cell, one more person at an extreme allows for a small sample.
        alone = np.abs(centred) * np.sqrt(squares)
        variance = np.sum(alone.sum(axis=-1) ** 2) + 4 * np.sum(centred**2)
        for at, (p, q) in enumerate(self.moments.layout.pairs):
            if (both := centred[..., p] * centred[..., q]).any():
                most = np.sqrt(squares[..., p] * squares[..., q])
                together = np.clip(self._together(at, both), -most, most)
                variance += 2 * np.sum(both * together - alone[..., p] * alone[..., q])
        # Where strata or bins differ from the fitted line, it also matters how many people each happens to have.
        by_size = np.abs(centred * self._means + count + place * self._places(along)) * np.sqrt(self._people)
        return float(max(variance, 4 * np.sum(centred**2)) + np.sum(by_size.sum(axis=-1) ** 2))

    def _together(self, at: int, both: Floats) -> Floats:
        """The sum of products of two periods' deviations. It narrows an interval only by what clears its noise."""
        moments, ones = self.moments, np.ones(self._means.shape[:-1])
        first, second = (np.stack([-self._means[..., period], ones], -1) for period in moments.layout.pairs[at])
        found = np.einsum("...i,...ij,...j->...", first, moments.joint[..., at, :, :], second)
        noise = np.sqrt(moments.noise * (first**2).sum(-1) * (second**2).sum(-1)) / moments.layout.pair_weight
        return np.where(both * found < 0, np.sign(found) * np.maximum(np.abs(found) - noise, 0), found)


def holm(p: Sequence[float], family: Sequence[float]) -> list[float]:
    """Each of `p` corrected for the `family` that holds it (Holm 1979). That holds however the tests depend."""
    rising = np.sort(family)
    corrected = np.minimum(np.maximum.accumulate(rising * np.arange(len(rising), 0, -1)), 1)
    return [float(corrected[at]) for at in np.searchsorted(rising, p)]
