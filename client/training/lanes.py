"""Blocks of one shape, in which a phone's row follows from its id alone.

torch rounds a row by where it lies and by the shape around it, but not by what the other rows hold. So a phone that
always has the same row, in a block of the same size, gets the same bits in any company.
"""

import numpy as np

from fedmoji.common.arrays import Integers, Words

EMPTY = -1


def blocks(ids: Words, lanes: int) -> Integers:
    """By block and lane: the index of a phone, or EMPTY."""
    lane = (ids % np.uint64(lanes)).astype(np.int64)
    order, counts = np.argsort(lane, kind="stable"), np.bincount(lane, minlength=lanes)
    turn = np.arange(len(ids)) - np.repeat(np.cumsum(counts) - counts, counts)
    seats = np.full((counts.max(), lanes), EMPTY)
    seats[turn, lane[order]] = order
    return seats
