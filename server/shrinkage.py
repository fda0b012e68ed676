"""Empirical Bayes for many noisy sums, most of which are near to 0."""

import numpy as np

from fedmoji.common.arrays import Floats

_LEVELS = np.concatenate([[0], np.geomspace(0.05, 30, 28)])  # what a sum may truly be, in σ
_CLEAR = 8  # σ above which a sum is taken as it is
_STEPS = 30
_FIRST_CASES = 10  # the first belief counts as much as this many
_FIRST = np.r_[4, _LEVELS[1:] ** -0.7 / 8]


def denoised(sums: Floats, sigma: float, usual: Floats | float = 1.0) -> Floats:
    """Posterior means under a prior that is fitted to the sums themselves (Kiefer and Wolfowitz 1956).

    Most emoji are all but unused, so most sums are noise, which would otherwise add up to a false centre. `usual` says
    how many times larger than others each is expected to be.
    """
    if not sigma:
        return sums.clip(0)
    scores, levels = (sums / sigma).clip(-_CLEAR, _CLEAR), np.outer(np.broadcast_to(usual, sums.shape), _LEVELS)
    posterior = posterior_of(np.exp(-((scores[:, None] - levels) ** 2) / 2), _FIRST)
    return np.where(sums > _CLEAR * sigma, sums, sigma * (posterior * levels).sum(axis=1))


def posterior_of(likelihood: Floats, first: Floats) -> Floats:
    """By case and level. The levels' prior starts as `first`, and is fitted by expectation-maximisation."""
    prior = first = first / first.sum()
    for _ in range(_STEPS):
        cases = prior * (likelihood.T @ (1 / (likelihood @ prior)))
        prior = (cases + _FIRST_CASES * first) / (len(likelihood) + _FIRST_CASES)
    return np.asarray(likelihood * prior / (likelihood @ prior)[:, None])
