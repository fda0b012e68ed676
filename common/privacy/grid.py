"""The integer grid, modulo 2**64, on which sums are noised and masked."""

import math

import numpy as np

from fedmoji.common.arrays import Floats, Words

STEPS = 2**28  # grid steps in one clip norm
MAX_PHONES = 2**30  # in a federation: their sum stays below 2**58, which leaves room for the noise
MAX_NODE_PHONES = 2**21

# A node adds float64 vectors, at most 2**13 in a batch, from terms of at most 32 clip norms. Each addition
# errs by 2**-53 of a batch's total, so the node's sum is off by under 2**(21 - 53 + 13 + 5) = 2**-14 clip
# norms, on each of two neighbouring inputs. The other half of the allowance is for adding up the batches,
# and for the error of the norms.
FLOAT_ERROR = 2**-12


def sensitivity(dimension: int) -> float:
    """How far, in grid steps, one phone can move a node's rounded sum.

    Rounding moves each of the two neighbouring sums by up to half a step in every coordinate.
    """
    return STEPS * (1 + FLOAT_ERROR) + math.sqrt(dimension)


def to_grid(values: Floats, clip_norm: float) -> Words:
    return np.rint(values * (STEPS / clip_norm)).astype(np.int64).view(np.uint64)


def from_grid(words: Words, clip_norm: float) -> Floats:
    return words.view(np.int64).astype(np.float64) * (clip_norm / STEPS)
