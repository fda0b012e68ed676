"""Array types, and the offsets that lay lists of different lengths end to end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Words = NDArray[np.uint64]

_GOLDEN = (5**0.5 - 1) / 2


def offsets(lengths: Integers) -> Integers:
    """Where each list starts, and where the last one ends."""
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


def owners(starts: Integers) -> Integers:
    """For each element, the list that it is in."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def select(starts: Integers, rows: Integers) -> tuple[Integers, Integers]:
    """The offsets of the lists `rows`, and the positions of their elements."""
    first = starts[rows].astype(np.int64)
    lengths = starts[rows + 1] - first
    selected = offsets(lengths)
    return selected, np.repeat(first - selected[:-1], lengths) + np.arange(selected[-1])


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
