"""From a table of noisy counts to how much likelier each row makes each emoji, by empirical Bayes.

A table's own cells show how often lifts of each size occur in it. Each cell is then read in that light: one that
noise could explain stays near what is usual, and no threshold has to be chosen.
"""

import math

import numpy as np
from scipy.special import softmax

from fedmoji.common.arrays import Floats
from fedmoji.common.wire import LARGEST

_LIFTS = 1.6 ** np.arange(-5.0, 12.0)
_SPREAD = np.where(_LIFTS == 1, 0.03, 0.25)  # around each, relative to it
_FIRST_BELIEF = np.where(_LIFTS == 1, 4.0, np.minimum(_LIFTS, _LIFTS**-2.5))
_BELIEF_CELLS = 20  # the first belief counts as much as this many cells
_STEPS = 12
_LEAST_SIGMA = 0.2  # even without privacy, what one phone adds to a cell is no fact about the population


def lifts(counts: Floats, shares: Floats, sigma: float) -> Floats:
    """How each row departs from the table as a whole, which in turn is expected to follow `shares`."""
    if not len(counts):
        return counts
    sigma = max(sigma, _LEAST_SIGMA)
    whole = _row_shares(counts.sum(axis=0, keepdims=True), shares, sigma * math.sqrt(len(counts)))[0]
    return np.clip(_row_shares(counts, whole, sigma) / whole, 1 / LARGEST, LARGEST)


def _row_shares(counts: Floats, usual: Floats, sigma: float) -> Floats:
    # A row's size by least squares, since its plain sum has the noise of every cell.
    sizes = (counts @ usual / (usual @ usual))[:, None]
    # A row that is smaller than the noise in its size is filled up with the usual, and so says little else.
    expected = np.maximum(sizes, sigma / np.linalg.norm(usual)) * usual
    counts = counts + expected - sizes * usual
    rows = _posterior_mean(counts.ravel(), expected.ravel(), sigma).reshape(counts.shape)
    rows = np.maximum(rows, _LIFTS[0] * expected)
    return np.asarray(rows / rows.sum(axis=1, keepdims=True))


def _posterior_mean(counts: Floats, expected: Floats, sigma: float) -> Floats:
    """Under a mixture of Gaussians, one for each lift, whose weights are fitted by expectation-maximisation."""
    means = expected[:, None] * _LIFTS
    variances = (means * _SPREAD) ** 2 + sigma**2
    misses = counts[:, None] - means
    likelihoods = softmax(-(misses**2 / variances + np.log(variances)) / 2, axis=1)
    weights = first = _FIRST_BELIEF / _FIRST_BELIEF.sum()
    for _ in range(_STEPS):
        cells = weights * ((1 / (likelihoods @ weights)) @ likelihoods)
        weights = (cells + _BELIEF_CELLS * first) / (len(counts) + _BELIEF_CELLS)
    estimates = means + misses * (1 - sigma**2 / variances)
    return np.asarray((likelihoods * estimates) @ weights / (likelihoods @ weights))
