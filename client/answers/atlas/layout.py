"""Lays a phone's numbers out as `Tally`, `Levels` and `Shares` describe."""

import numpy as np
from scipy import sparse

from fedmoji.client.batch import Batch
from fedmoji.client.phones import NOT_GIVEN
from fedmoji.client.vectors import placed, squared_norms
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
        self._values, self._blocks = (
            values,
            [
                (np.where(named[kind] == NOT_GIVEN, rows - 1, named[kind]), rows, scale)
                for kind, (rows, scale) in query.blocks.items()
            ],
        )

    def squared_norms(self) -> Floats:
        return sum(scale**2 for *_, scale in self._blocks) * squared_norms(self._values)

    def weighted_sum(self, weights: Floats) -> Floats:
        return np.concatenate([scale * self._by_row(own, rows, weights) for own, rows, scale in self._blocks])

    def _by_row(self, own: Integers, rows: int, weights: Floats) -> Floats:
        values, phones = self._values, len(weights)
        if isinstance(values, np.ndarray):
            return np.ravel(sparse.csc_array((weights, own, np.arange(phones + 1)), (rows, phones)) @ values)
        return np.asarray(placed(values, own, rows).T @ weights)


def levels(query: Levels, batch: Batch, counts: Mask, numbers: np.ndarray) -> Tallied:
    """`counts` is by phone and period, and `numbers` by phone, period and item; an axis of one may be left out."""
    counted = counts.reshape(len(batch), query.periods)
    where = np.repeat(counted, query.items, axis=1)
    values = np.empty((len(batch), query.width))
    weight, centred, inner = np.split(values, [query.periods, query.periods + where.shape[1]], axis=1)
    weight[:] = query.count_weight * counted
    np.multiply(numbers.reshape(where.shape), 2, out=centred)
    centred -= 1
    centred *= where
    np.subtract(where, np.square(centred, out=inner), out=inner)
    return Tallied(query, batch, values)


def shares(query: Shares, batch: Batch, parts: sparse.csr_array, wholes: np.ndarray) -> Tallied:
    """`parts` counts by phone and [period, item], and `wholes` by phone and period."""
    wholes = wholes.reshape(len(batch), query.periods)
    share = parts.data / wholes.take(owners(parts.indptr) * query.periods + parts.indices // query.items)
    blocks = [
        sparse.csr_array((values, parts.indices, parts.indptr), parts.shape)
        for values in (share, 2 * share * (1 - share))
    ]
    counted = sparse.csr_array(query.count_weight * (wholes > 0))
    return Tallied(query, batch, sparse.hstack([counted, *blocks], format="csr"))


def positions(chosen: tuple[int, ...], among: int) -> Integers:
    """For each of `among` values, its place in `chosen`, or -1."""
    place = np.full(among, -1, np.int32)
    place[list(chosen)] = np.arange(len(chosen))
    return place
