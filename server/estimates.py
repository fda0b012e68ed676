"""Figures with 95% intervals, from sums that carry Gaussian noise."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, slots=True)
class Estimate:
    """`low` to `high` holds, 95 times in 100, the value that the same phones would give without noise."""

    value: float
    low: float
    high: float

    def around(self, value: float) -> "Estimate":
        """With a better value, which the interval is stretched to hold."""
        return Estimate(value, min(self.low, value), max(self.high, value))


Figure = Estimate | None  # None where noise could pass for it


def estimate(value: float, low: float, high: float, least: float = 0, most: float = math.inf) -> Estimate:
    """Kept within what the figure can be. The interval moves in with the value, or it could shrink to a point."""
    moved = min(max(value, least), most) - value
    value, low, high = np.clip([value, low + min(moved, 0), high + max(moved, 0)], least, most).tolist()
    return Estimate(value=value, low=low, high=high)


def hurdle(candidates: int) -> float:
    """How many σ a figure must clear, so that pure noise shows any of the candidates in under 1 run of 100."""
    return -NormalDist().inv_cdf(0.01 / candidates)


def count(value: float, sigma: float, candidates: int = 1) -> Estimate | None:
    if value <= hurdle(candidates) * sigma:
        return None
    return estimate(value, value - Z * sigma, value + Z * sigma)


def fraction(cells: ArrayLike, part: ArrayLike, sigma: ArrayLike, candidates: int = 1) -> Estimate | None:
    """The share of the noisy counts `cells` that lies in those marked by `part`, with Fieller's interval.

    None where the noise could pass for the total, or leaves the share anywhere in most of 0 to 1.
    """
    counts, marked = np.asarray(cells, float), np.asarray(part, bool)
    inside, total = float(counts[marked].sum()), float(counts.sum())
    noise = (Z * np.broadcast_to(np.asarray(sigma, float), counts.shape)) ** 2
    inside_noise, total_noise = float(noise[marked].sum()), float(noise.sum())
    if count(total, math.sqrt(total_noise) / Z, candidates) is None:
        return None
    # The shares r for which inside - r * total could be noise alone.
    a, b, c = total**2 - total_noise, inside * total - inside_noise, inside**2 - inside_noise
    reach = math.sqrt(max(b * b - a * c, 0)) if total_noise else 0
    share = estimate(inside / total, (b - reach) / a, (b + reach) / a, most=1)
    return share if 2 * reach / a < 0.75 else None
