"""The phones' answers to a query, one vector each, in forms that can be clipped and summed at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from fedmoji.common.arrays import Floats, Integers, offsets, owners


class Vectors(Protocol):
    """In float64. A phone's vector must follow from the query and that phone alone."""

    def squared_norms(self) -> Floats: ...

    def weighted_sum(self, weights: Floats) -> Floats: ...


class Rows:
    """A dense or sparse matrix with a row for each phone. A row with NaN or infinity counts as zeros."""

    def __init__(self, matrix: ArrayLike | sparse.sparray) -> None:
        self._rows = sparse.csr_array(matrix, dtype=np.float64, copy=True)
        self._rows.sum_duplicates()
        if not (finite := np.isfinite(self._rows.data)).all():
            phone = owners(self._rows.indptr)
            self._rows.data[np.isin(phone, phone[~finite])] = 0

    def squared_norms(self) -> Floats:
        return squared_norms(self._rows)

    def weighted_sum(self, weights: Floats) -> Floats:
        return np.asarray(weights @ self._rows)

    def dense(self) -> Floats:
        return np.asarray(self._rows.toarray())


@dataclass(frozen=True)
class Dense:
    """A row for each phone, used as it lies. One with NaN or infinity fails the sum, which then finds that phone."""

    rows: Floats

    def squared_norms(self) -> Floats:
        return squared_norms(self.rows)

    def weighted_sum(self, weights: Floats) -> Floats:
        return np.asarray(weights @ self.rows)


@dataclass(frozen=True)
class Joined:
    """Several vectors of the same phones, end to end."""

    parts: Sequence[Vectors]

    def squared_norms(self) -> Floats:
        return np.sum([part.squared_norms() for part in self.parts], axis=0)

    def weighted_sum(self, weights: Floats) -> Floats:
        return np.concatenate([part.weighted_sum(weights) for part in self.parts])


def squared_norms(rows: Floats | sparse.csr_array) -> Floats:
    """A cell that a sparse row has twice is summed first, as it is in the phones' sum."""
    if isinstance(rows, np.ndarray):
        return np.asarray(np.einsum("ij,ij->i", rows, rows))
    rows.sum_duplicates()
    found, filled = np.zeros(rows.shape[0]), np.diff(rows.indptr) > 0
    found[filled] = np.add.reduceat(np.square(rows.data, dtype=float), rows.indptr[:-1][filled])
    return found


def one_hot(cells: Integers, count: int) -> sparse.csr_array:
    """A row for each phone with a one in its cell; a negative cell leaves the row empty."""
    given = np.flatnonzero(cells >= 0)
    return sparse.csr_array((np.ones(len(given)), cells[given], offsets(cells >= 0)), shape=(len(cells), count))


def in_rows(values: sparse.csr_array, row: Integers, rows: int) -> Rows:
    return Rows(placed(values, row, rows))


def placed(values: sparse.csr_array, row: Integers, rows: int) -> sparse.csr_array:
    """Each phone's values in its own one of so many rows, end to end."""
    phones, width = values.shape
    columns = values.indices + (width * row).astype(np.int32).repeat(np.diff(values.indptr))
    return sparse.csr_array((values.data, columns, values.indptr), (phones, rows * width))


def unit_rows(values: sparse.csr_array) -> sparse.csr_array:
    """Each row then has a norm of 1, or is empty."""
    phone = owners(values.indptr)
    norms = np.sqrt(np.maximum(np.bincount(phone, values.data**2), 1e-300))
    return sparse.csr_array((values.data / norms[phone], values.indices, values.indptr), values.shape)
