"""Blocks of one shape, in which a phone's row follows from its id alone.

torch rounds a row by where it lies and by the shape around it, but not by what the other rows hold. So a phone that
always has the same row, in a block of the same size, gets the same bits in any company.
"""

import numpy as np

from fedmoji.common.arrays import Integers, Words

EMPTY = -1
_MOST = 1024
_IN_A_BLOCK = 2**19  # values


def count(values: int) -> int:
    """Of lanes, for phones that each hold so many values."""
    return min(1 << (max(_IN_A_BLOCK // values, 1).bit_length() - 1), _MOST)


def blocks(ids: Words, lanes: int) -> Integers:
    """By block and lane: the index of a phone, or EMPTY."""
    lane = (ids % np.uint64(lanes)).astype(np.int64)
    order, counts = np.argsort(lane, kind="stable"), np.bincount(lane, minlength=lanes)
    turn = np.arange(len(ids)) - np.repeat(np.cumsum(counts) - counts, counts)
    seats = np.full((counts.max(), lanes), EMPTY)
    seats[turn, lane[order]] = order
    return seats
