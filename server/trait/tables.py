"""One table of the evaluators that all their noisy counts agree with, and that real people could fill."""

import numpy as np
from scipy.special import log_ndtr

from fedmoji.common.arrays import Floats


def fitted(
    cells: Floats, sigma: float, histogram: Floats, bin_sigma: float, below: int
) -> tuple[Floats, Floats, Floats]:
    """By least squares: the confusion matrix of two classes, its σ, and the histogram that adds up to it.

    The histogram is by class and bin, and the first `below` bins are those of the first prediction.
    """
    bins = np.array([below, histogram.shape[1] - below])
    summed = np.add.reduceat(histogram, [0, below], axis=1)
    weight = sigma**2 / (sigma**2 + bins * bin_sigma**2) if sigma else np.zeros(2)
    matrix = cells + weight * (summed - cells)
    sigmas = np.tile(sigma * np.sqrt(1 - weight), (2, 1))
    return matrix, sigmas, histogram + np.repeat((matrix - summed) / bins, bins, axis=1)


def possible(cells: Floats, sigmas: Floats) -> Floats:
    """A confusion matrix with no count below 0. The mistakes are their mean given that, so noise cannot erase them."""
    right, table = np.eye(len(cells), dtype=bool), np.zeros(cells.shape)
    wrong, sigma = cells[~right].sum(), np.linalg.norm(sigmas[~right])
    if sigma:
        wrong += sigma * np.exp(-((wrong / sigma) ** 2) / 2 - log_ndtr(wrong / sigma)) / np.sqrt(2 * np.pi)
    table[right], table[~right] = _nearest(cells[right], cells[right].sum()), _nearest(cells[~right], wrong)
    return table


def binned(matrix: Floats, histogram: Floats, below: int) -> Floats:
    """The histogram with no count below 0 that adds up to the matrix."""
    sides = [map(_nearest, np.split(row, [below]), totals) for row, totals in zip(histogram, matrix, strict=True)]
    return np.array([np.concatenate(list(row)) for row in sides])


def _nearest(counts: Floats, total: float) -> Floats:
    """With this total and none below 0 (Duchi et al. 2008)."""
    falling = -np.sort(-counts)
    levels = (np.cumsum(falling) - max(total, 0)) / np.arange(1, len(counts) + 1)
    return np.maximum(counts - levels.max(), 0)
