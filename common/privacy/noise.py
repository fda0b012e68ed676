"""The discrete Gaussian, by rejection from a discrete Laplace (Canonne, Kamath and Steinke 2020).

Floats decide only whether an integer is accepted, and err only relatively, by about 1e-13: every integer
keeps its probability to that precision, however far out in the tail. No value has float-shaped gaps.
"""

import math

import numpy as np

from fedmoji.common.arrays import Floats, Words
from fedmoji.common.privacy.stream import Stream

MIN_SIGMA = 8.0  # in grid steps: rounding by this much is smooth to within 1e-500
MAX_SIGMA = 2.0**53  # below this no sample overflows

_BLOCK = 2**15  # candidates at a time, to stay in the processor's cache
_RESTART = 4.0


def share(sigma: float, parties: int) -> float:
    """The σ for each of so many parties, so that together they add at least a continuous Gaussian of `sigma`.

    A discrete Gaussian is a continuous one of 64 steps² less variance, randomly rounded (Peikert 2010).
    """
    return math.sqrt(sigma**2 / parties + MIN_SIGMA**2)


def discrete_gaussian(stream: Stream, sigma: float, count: int) -> Words:
    """Integers with probabilities proportional to exp(-x² / 2σ²), modulo 2**64."""
    if not MIN_SIGMA <= sigma <= MAX_SIGMA:
        raise ValueError(f"σ = {sigma:g} grid steps is outside the sampler's range")
    blocks, missing = [], count
    while missing > 0:
        blocks.append(_accepted(stream, sigma, min(_BLOCK, 3 * missing + 16)))
        missing -= len(blocks[-1])
    return np.concatenate(blocks)[:count]


def _accepted(stream: Stream, sigma: float, candidates: int) -> Words:
    # The method holds for any Laplace scale; a power of two makes the remainder uniform with no bias.
    scale = 1 << round(math.log2(sigma))
    words = stream.words(candidates)
    remainder = (words & np.uint64(scale - 1)).view(np.int64)
    negative = words.view(np.int64) < 0
    size = remainder + scale * _exponential(stream, candidates).astype(np.int64)
    # One test stands for the paper's two: that of the remainder, and that of the Gaussian's shape.
    hurdle = remainder / scale + (size / sigma - sigma / scale) ** 2 / 2
    (accepted,) = ((_exponential(stream, candidates) > hurdle) & ~(negative & (size == 0))).nonzero()
    return (size.take(accepted) * (1 - 2 * negative.take(accepted))).view(np.uint64)


def _exponential(stream: Stream, count: int) -> Floats:
    """Exp(1) with a whole tail: it has no memory, so it restarts before the uniform runs out of bits."""
    values = -np.log(((stream.words(count) >> np.uint64(11)).view(np.int64) + 1) * 2.0**-53)
    far = np.flatnonzero(values > _RESTART)
    if len(far):
        values[far] = _RESTART + _exponential(stream, len(far))
    return values
