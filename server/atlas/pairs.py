"""Reads the noisy counts of pairs, and their pointwise mutual information (PMI)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from fedmoji.common.arrays import Floats, Mask
from fedmoji.common.queries.atlas import Pairs
from fedmoji.common.vocabulary import EMOJI
from fedmoji.server.atlas.tallies import Tallies
from fedmoji.server.discoveries import FALSE_DISCOVERIES, discover
from fedmoji.server.estimates import Z
from fedmoji.server.figures import CLEAR_COUNT, Figures, in_sigmas

_MOST_COUNTED = 25  # pairs found, past which the hurdle falls no further
_WEIGHT_POWER = 0.7  # a pair of two common emoji is likelier to be one, though not in proportion


@dataclass(frozen=True)
class Counts:
    """Of everyone or of one class, in some seasons or in all."""

    emoji: tuple[str, ...]
    together: Floats  # symmetric, with zeros on the diagonal
    margins: Floats
    total: float
    sigma: float  # of `together`
    weights: Floats  # for a test of each emoji
    rate: float  # of false discoveries

    @classmethod
    def of(cls, tallies: Tallies, row: int, weights: Floats, seasons: Sequence[int] = (0,)) -> "Counts":
        """`weights` are for the whole vocabulary."""
        query = tallies.query
        assert isinstance(query, Pairs)
        size, values = len(query.emoji), tallies.sums[row].reshape(query.seasons, -1)[list(seasons)].sum(axis=0)
        upper = np.zeros((size, size))
        upper[np.triu_indices(size, 1)] = values[: -size - 1]
        return cls(
            tuple(EMOJI[index] for index in query.emoji),
            upper + upper.T,
            values[-size - 1 : -1] / Pairs.MARGIN_WEIGHT,
            values[-1] / Pairs.TOTAL_WEIGHT,
            float(np.sqrt(len(seasons) * tallies.noise[row])),
            weights[list(query.emoji)],
            FALSE_DISCOVERIES / query.seasons**2,
        )

    @property
    def margin_sigma(self) -> float:
        return self.sigma / Pairs.MARGIN_WEIGHT

    @property
    def counted(self) -> bool:
        return self.total > max(CLEAR_COUNT * self.sigma / Pairs.TOTAL_WEIGHT, 1e-3)

    @cached_property
    def gap(self) -> Floats:
        """By how many σ each pair is shown to be more frequent than chance would make it, at a false discovery rate."""
        upper, gap = np.triu_indices(len(self.emoji), 1), np.full(self.together.shape, -np.inf)
        if not self.counted or len(self.emoji) < 2:
            return gap
        margins = self.margins.clip(0)
        first, second = margins[upper[0]], margins[upper[1]]
        chance = first * second / (2 * self.total)
        noise = self.sigma**2 + self.margin_sigma**2 * (first**2 + second**2) / (2 * self.total) ** 2
        noise += (chance * self.sigma / Pairs.TOTAL_WEIGHT / self.total) ** 2
        sigmas = in_sigmas(self.together[upper] - chance, noise)
        tested = discover(ndtr(-sigmas), np.outer(self.weights, self.weights)[upper] ** _WEIGHT_POWER, self.rate)
        # A false pair is of rare emoji, and so has a high PMI. However long the list, only so many are let in.
        gap[upper] = sigmas + ndtri(tested.hurdle * min(_MOST_COUNTED / max(tested.found.sum(), 1), 1))
        return np.maximum(gap, gap.T)

    def pmi(self) -> Figures:
        """log(p(a, b) / (p(a) p(b))), over pairs. The intervals of the four logarithms are joined as in Zou's MOVER."""
        measurable: Mask = self.counted & (self.together > max(1.25 * Z * self.sigma, 1e-6))
        total, total_sigma, together = self.total, self.sigma / Pairs.TOTAL_WEIGHT, self.together[measurable]
        # An emoji is in no fewer pairs than any one of them, which is all that is known of a rare one's margin.
        first, second = (np.maximum(self.margins[at], together) for at in measurable.nonzero())
        down, up = (
            sum(
                np.log1p(sign * Z * term) ** 2
                for term in (self.sigma / together, total_sigma / np.full_like(together, total))
            )
            + sum(
                np.log(np.maximum(each - sign * Z * self.margin_sigma, together) / each) ** 2
                for each in (first, second)
            )
            for sign in (-1, 1)
        )
        sampling = Z**2 / together  # no phone adds more than 1 to a count, so its variance is at most the count
        value, ends = np.zeros(measurable.shape), []
        value[measurable] = np.log(2 * together * total / (first * second))
        for sign, variance in zip((-1, 1, -1, 1), (down, up, down + sampling, up + sampling), strict=True):
            ends.append(np.full(measurable.shape, sign * np.inf))
            ends[-1][measurable] = value[measurable] + sign * np.sqrt(variance)
        return Figures(value, ends[0], ends[1], ends[2], ends[3], measurable & (self.gap > 0))
