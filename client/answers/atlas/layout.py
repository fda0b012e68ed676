"""Lays a phone's numbers out as `Tally`, `Levels` and `Shares` describe."""

import numpy as np
from scipy import sparse

from fedmoji.client.batch import Batch
from fedmoji.client.phones import NOT_GIVEN
from fedmoji.client.vectors import Rows, one_hot
from fedmoji.common.arrays import Floats, Integers, Mask, owners
from fedmoji.common.queries.atlas import Levels, Shares, Tally


class Tallied:
    """Each phone's vector is the outer product of its rows and its values, which is never formed."""

    def __init__(self, query: Tally, batch: Batch, values: Floats | sparse.csr_array) -> None:
        named = {
            "all": np.zeros(len(batch), int),
            "class": batch.among(query.label, query.classes),
            "group": batch.among(query.group, query.groups),
        }
        blocks = [
            scale * one_hot(np.where(named[kind] == NOT_GIVEN, rows - 1, named[kind]), rows)
            for kind, (rows, scale) in query.blocks.items()
        ]
        self._rows, self._values = sparse.hstack(blocks, format="csr"), values

    def squared_norms(self) -> Floats:
        values = self._values
        own = np.einsum("ij,ij->i", values, values) if isinstance(values, np.ndarray) else (values**2).sum(axis=1)
        return Rows(self._rows).squared_norms() * np.asarray(own)

    def weighted_sum(self, weights: Floats) -> Floats:
        total = (self._rows.T * weights).tocsr() @ self._values
        return np.ravel(total.toarray() if sparse.issparse(total) else total)


def levels(query: Levels, batch: Batch, counts: Mask, numbers: np.ndarray) -> Tallied:
    """`counts` is by phone and period, and `numbers` by phone, period and item; an axis of one may be left out."""
    counted = counts.reshape(len(batch), query.periods)
    where = np.repeat(counted, query.items, axis=1)
    values = np.empty((len(batch), query.width))
    weight, centred, inner = np.split(values, [query.periods, query.periods + where.shape[1]], axis=1)
    weight[:] = query.count_weight * counted
    centred[:] = (2 * numbers.reshape(where.shape) - 1) * where
    np.subtract(where, np.square(centred, out=inner), out=inner)
    return Tallied(query, batch, values)


def shares(query: Shares, batch: Batch, parts: sparse.csr_array, wholes: np.ndarray) -> Tallied:
    """`parts` counts by phone and [period, item], and `wholes` by phone and period."""
    wholes = wholes.reshape(len(batch), query.periods)
    share = parts.data / wholes[owners(parts.indptr), parts.indices // query.items]
    blocks = [
        sparse.csr_array((values, parts.indices, parts.indptr), parts.shape)
        for values in (share, 2 * share * (1 - share))
    ]
    counted = sparse.csr_array(query.count_weight * (wholes > 0))
    return Tallied(query, batch, sparse.hstack([counted, *blocks], format="csr"))


def counted_in(row: Integers, cell: Integers, shape: tuple[int, int]) -> sparse.csr_array:
    """How often each row has each cell. One sort of plain numbers is several times faster than SciPy's of each row."""
    kind = np.min_scalar_type((shape[0] + 1) * shape[1])
    keys, counts = np.unique(row.astype(kind) * shape[1] + cell.astype(kind), return_counts=True)
    starts = np.searchsorted(keys, np.arange(shape[0] + 1, dtype=kind) * shape[1])
    return sparse.csr_array((counts, (keys % shape[1]).astype(np.int32), starts), shape)


def positions(chosen: tuple[int, ...], among: int) -> Integers:
    """For each of `among` values, its place in `chosen`, or -1."""
    place = np.full(among, -1, np.int32)
    place[list(chosen)] = np.arange(len(chosen))
    return place
