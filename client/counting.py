"""Counts over the phones' lists. They are whole numbers, so a phone's are the same in any company."""

from typing import Any

import numpy as np
from scipy import sparse

from fedmoji.common.arrays import Floats, Integers, Mask


def counted_in(starts: Integers, cell: Integers, width: int) -> sparse.csr_array:
    """How often each list has each cell. As plain numbers, they are counted several times faster than by SciPy."""
    lists = len(starts) - 1
    kind: type[np.integer[Any]] = np.uint32 if (lists + 1) * width < 2**32 else np.uint64
    rows = (np.arange(lists + 1) * width).astype(kind)
    keys = rows[:-1].repeat(np.diff(starts))
    keys += cell.astype(kind, copy=False)
    keys, counts = _tallied(keys) if lists * width <= len(keys) else _sorted(keys)
    indptr = np.searchsorted(keys, rows).astype(np.int32)
    keys -= rows[:-1].repeat(np.diff(indptr))
    return sparse.csr_array((counts.astype(np.int32), keys.astype(np.int32), indptr), (lists, width))


def _tallied(keys: Integers) -> tuple[Integers, Integers]:
    counts = np.bincount(keys.astype(np.intp))
    (found,) = (counts > 0).nonzero()
    return found.astype(keys.dtype), counts.take(found)


def _sorted(keys: Integers) -> tuple[Integers, Integers]:
    keys.sort()
    begins = np.ones(len(keys) + 1, bool)
    np.not_equal(keys[1:], keys[:-1], out=begins[1:-1])
    (first,) = begins.nonzero()
    return keys.take(first[:-1]), np.diff(first)


def merged(counts: sparse.csr_array, cell: Integers, width: int, kept: Mask | None = None) -> sparse.csr_array:
    """Each of the counts that are `kept` goes to its `cell` in its own row."""
    values, starts = counts.data, counts.indptr
    if kept is not None:
        (at,) = kept.nonzero()
        values, cell, starts = values.take(at), cell.take(at), np.searchsorted(at, starts).astype(np.int32)
    moved = sparse.csr_array((values, cell, starts), (counts.shape[0], width), copy=True)
    moved.sum_duplicates()
    return moved


def by_cell(starts: Integers, cell: Integers, amounts: Integers | None, cells: int) -> Floats:
    """Each list's amounts, or its count, in each of a few cells. What is in the cell after the last is left out."""
    weights = np.ones(len(cell)) if amounts is None else amounts.astype(float)
    return np.asarray(sparse.csr_array((weights, cell, starts), (len(starts) - 1, cells + 1)).toarray()[:, :cells])


def totals(values: Integers | Mask, starts: Integers) -> Integers:
    """Of each list."""
    found, filled = np.zeros(len(starts) - 1, np.int64), starts[1:] > starts[:-1]
    found[filled] = np.add.reduceat(values, starts[:-1][filled], dtype=np.int64)
    return found


def parted(cells: Integers, base: int) -> tuple[Integers, Integers]:
    """As `divmod`, which NumPy does many times slower."""
    high = cells // base
    return high, cells - high * base
