"""The area under the ROC curve, from noisy histograms of the evaluators' scores."""

import math

import numpy as np

from fedmoji.common.arrays import Floats
from fedmoji.server import estimates
from fedmoji.server.estimates import Estimate


def area(histograms: Floats, sigma: float, possible: Floats | None = None) -> Estimate | None:
    """The mean over the curves of [curve, has the class, bin].

    The histograms cannot tell the order within a bin. The value counts half of such pairs, and the interval
    reaches from none of them to all, so that it holds the exact area whatever the bins. The value is that of
    `possible`, the same with no count below 0, if that is given.
    """
    sizes = histograms.sum(axis=2, keepdims=True)
    if sizes.min() <= estimates.hurdle(sizes.size) * sigma * math.sqrt(histograms.shape[2]):
        return None
    others, members = (histograms / sizes).transpose(1, 0, 2)

    def counting(ties: float) -> tuple[float, float]:
        """The area where this part of the tied pairs is in order, and the noise in it."""
        below = np.cumsum(others, axis=1) - (1 - ties) * others
        above = 1 - np.cumsum(members, axis=1) + ties * members
        areas = (members * below).sum(axis=1, keepdims=True)
        slopes = np.stack([above - areas, below - areas], axis=1) / sizes
        return float(areas.mean()), sigma * float(np.linalg.norm(slopes)) / len(areas)

    (value, _), (least, least_noise), (most, most_noise) = map(counting, (0.5, 0, 1))
    low, high = min(least - estimates.Z * least_noise, value), max(most + estimates.Z * most_noise, value)
    if high - low >= 0.75:
        return None
    figure = estimates.estimate(value, low, high, most=1)
    exact = None if possible is None else area(possible, 0)
    return figure.around(exact.value) if exact else figure


def bins_for(phones: float, sigma: float, most: int) -> int:
    """Ties widen the interval as 1 / bins, and noise as √bins. `phones` is the size of the smallest class."""
    return int(np.clip(round((phones / sigma) ** (2 / 3)), 3, most)) if sigma else most


def equal_edges(histogram: Floats, edges: Floats, bins: int) -> Floats:
    """Edges that put about as many phones in each bin, from a noisy histogram on other edges."""
    below = np.maximum.accumulate(np.cumsum(histogram)[:-1]).clip(0)
    total = max(histogram.sum(), below[-1], 1)
    below = below + np.linspace(0, 1e-3, len(edges))  # strictly rising, for the interpolation
    return np.interp(np.arange(1, bins) / bins * total, below, edges)
