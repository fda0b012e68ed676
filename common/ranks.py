"""A value's place among 1,024 steps, as the Haar wavelets that hold it (Xiao, Wang and Gehrke 2011).

The number of people up to any step is then a sum of 11 noisy values, where counting each step would take up to 1,024.
"""

import math

import numpy as np

from fedmoji.common.arrays import Floats, Integers

LEVELS = 10
STEPS = 2**LEVELS
NORM = math.sqrt(1 + LEVELS)


def tops(low: float, high: float) -> Floats:
    """The greatest value of each step. Each bound has a step to itself, and the others are finest near the bounds."""
    inner = low + (high - low) * np.sin(np.linspace(0, np.pi / 2, STEPS - 1)) ** 2
    return np.append(np.minimum(inner, np.nextafter(high, low)), high)


def written(steps: Integers) -> tuple[Integers, Floats]:
    """For each step, the places and the values of its wavelets, along a new last axis. Their norm is 1."""
    levels, steps = np.arange(LEVELS), steps[..., None]
    places, signs = 2**levels + (steps >> (LEVELS - levels)), 1.0 - 2 * ((steps >> (LEVELS - 1 - levels)) & 1)
    return np.concatenate([0 * steps, places], -1), np.concatenate([np.ones(steps.shape), signs], -1) / NORM


def cumulative(sums: Floats) -> Floats:
    """The people up to and with each step, from the sums of their wavelets along the last axis."""
    counts = sums[..., :1]
    for level in range(LEVELS):
        lean = sums[..., 2**level : 2 ** (level + 1)]
        counts = np.stack([counts + lean, counts - lean], -1).reshape(*sums.shape[:-1], -1) / 2
    return np.cumsum(counts, axis=-1) * NORM


def variance(share: float) -> Floats:
    """Of the people up to each step less this share of all, where each sum has a variance of 1."""
    along = np.arange(1, STEPS + 1) / STEPS
    within = along * 2.0 ** np.arange(LEVELS)[:, None] % 1
    return np.asarray(NORM**2 * ((along - share) ** 2 + (np.minimum(within, 1 - within) ** 2).sum(axis=0)))
