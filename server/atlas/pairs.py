"""Reads the noisy counts of pairs, and their pointwise mutual information (PMI)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fedmoji.common.arrays import Floats, Mask
from fedmoji.common.queries.atlas import Pairs
from fedmoji.common.vocabulary import EMOJI
from fedmoji.server.atlas.tallies import Tallies
from fedmoji.server.estimates import Z, hurdle
from fedmoji.server.figures import CLEAR_COUNT, Figures, in_sigmas


@dataclass(frozen=True)
class Counts:
    """Of everyone or of one class, in some seasons or in all."""

    emoji: tuple[str, ...]
    together: Floats  # symmetric, with zeros on the diagonal
    margins: Floats
    total: float
    sigma: float  # of `together`
    candidates: int  # pairs in the whole release

    @classmethod
    def of(cls, tallies: Tallies, row: int, seasons: Sequence[int] = (0,)) -> "Counts":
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
            tallies.sums.size,
        )

    @property
    def margin_sigma(self) -> float:
        return self.sigma / Pairs.MARGIN_WEIGHT

    @property
    def gap(self) -> Floats:
        """By how many σ each pair clears the noise."""
        return in_sigmas(self.together, self.sigma**2) - hurdle(self.candidates)

    @property
    def measurable(self) -> Mask:
        """The pairs whose PMI has a finite interval."""
        counted = self.margins > CLEAR_COUNT * self.margin_sigma
        counted &= self.total > CLEAR_COUNT * self.sigma / Pairs.TOTAL_WEIGHT
        return np.outer(counted, counted) & (self.together > 1.25 * Z * self.sigma)

    def pmi(self) -> Figures:
        """log(p(a, b) / (p(a) p(b))), over pairs. The intervals of the four logarithms are joined as in Zou's MOVER."""
        measurable, total_sigma = self.measurable, self.sigma / Pairs.TOTAL_WEIGHT
        together, first, second, total = (
            np.where(measurable, counts, 1 + 2 * Z * total_sigma)
            for counts in (self.together, self.margins[:, None], self.margins, self.total)
        )
        # Each term's relative error, signed by the way that it moves the PMI.
        terms = [self.sigma / together, total_sigma / total, -self.margin_sigma / first, -self.margin_sigma / second]
        down, up = (sum(np.log1p(sign * Z * term) ** 2 for term in terms) for sign in (-1, 1))
        sampling = Z**2 / together  # no phone adds more than 1 to a count, so its variance is at most the count
        value = np.where(measurable, np.log(2 * together * total / (first * second)), 0)
        reaches = [np.where(measurable, np.sqrt(each), np.inf) for each in (down, up, down + sampling, up + sampling)]
        ends = [value + sign * reach for sign, reach in zip((-1, 1, -1, 1), reaches, strict=True)]
        return Figures(value, ends[0], ends[1], ends[2], ends[3], measurable & (self.gap > 0))
