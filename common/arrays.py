"""Array types, and the offsets that lay lists of different lengths end to end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Words = NDArray[np.uint64]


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
