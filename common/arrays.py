"""Array types, and the offsets that lay lists of different lengths end to end."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Words = NDArray[np.uint64]
F = TypeVar("F", bound=np.floating[Any])

_GOLDEN = (5**0.5 - 1) / 2
_LANES = 16
_SHORT = 6  # elements in a list, below which a running count is quicker than NumPy's `repeat`


def in_lanes(values: NDArray[F]) -> NDArray[F]:
    """With zeros after the last axis, up to a length at which vector instructions treat all its places alike."""
    *shape, length = values.shape
    room = np.zeros((*shape, length + -length % _LANES), values.dtype)
    room[..., :length] = values
    return room


def offsets(lengths: Integers | Mask) -> Integers:
    """Where each list starts, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    starts[1:] = lengths
    return starts.cumsum(out=starts)


def owners(starts: Integers) -> Integers:
    """For each element, the list that it is in."""
    count, lists = starts[-1] - starts[0], len(starts) - 1
    if count >= _SHORT * lists:
        return np.arange(lists).repeat(starts[1:] - starts[:-1])
    begun = np.bincount(starts[1:] - starts[0])[:count]
    return begun.cumsum(out=begun)


def select(starts: Integers, rows: Integers) -> tuple[Integers, Integers]:
    """The offsets of the lists `rows`, and the positions of their elements."""
    first = starts.take(rows).astype(np.int64, copy=False)
    lengths = starts.take(rows + 1) - first
    selected = offsets(lengths)
    first -= selected[:-1]
    positions = first.take(owners(selected)) if selected[-1] < _SHORT * len(rows) else first.repeat(lengths)
    positions += np.arange(len(positions))
    return selected, positions


def spread(starts: Integers, counts: Integers) -> Integers:
    """So many positions of each list, ascending: one from each of that many equal stretches of it.

    The place within a stretch varies, or someone who always types two emoji would be asked about one only.
    """
    first = offsets(counts)
    owner = owners(first)
    number, lengths = np.arange(len(owner)) - first[owner], np.diff(starts)[owner]
    within = ((number + 1) * _GOLDEN % 1 * lengths).astype(np.int64)
    return np.asarray(starts[owner] + (number * lengths + within) // counts[owner])


def at_most(starts: Integers, most: int) -> Integers:
    """The positions of every short list, and `most` of each longer one, spread over it."""
    return np.unique(spread(starts, np.minimum(np.diff(starts), most)))
