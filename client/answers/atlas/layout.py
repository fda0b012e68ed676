"""Lays a phone's numbers out as `Tally`, `Levels` and `Shares` describe."""

import numpy as np
from scipy import sparse

from fedmoji.client.batch import Batch
from fedmoji.client.phones import NOT_GIVEN
from fedmoji.client.vectors import placed, squared_norms
from fedmoji.common.arrays import Floats, Integers, Mask, owners
from fedmoji.common.queries.atlas import Levels, Shares, Tally


class Tallied:
    """Each phone's vector is the outer product of its rows and its values, which is never formed.

    The values may come in several parts, which stand side by side.
    """

    def __init__(self, query: Tally, batch: Batch, *values: Floats | sparse.csr_array) -> None:
        named = {
            "all": np.zeros(len(batch), int),
            "class": batch.among(query.label, query.classes),
            "group": batch.among(query.group, query.groups),
        }
        self._values = values
        self._blocks = [
            (np.where(named[kind] == NOT_GIVEN, rows - 1, named[kind]), rows, scale)
            for kind, (rows, scale) in query.blocks.items()
        ]

    def squared_norms(self) -> Floats:
        return np.asarray(sum(scale**2 for *_, scale in self._blocks) * sum(map(squared_norms, self._values)))

    def weighted_sum(self, weights: Floats) -> Floats:
        blocks = (
            scale * np.hstack([_by_row(part, own, rows, weights) for part in self._values])
            for own, rows, scale in self._blocks
        )
        return np.concatenate([block.ravel() for block in blocks])


def _by_row(values: Floats | sparse.csr_array, own: Integers, rows: int, weights: Floats) -> Floats:
    if isinstance(values, np.ndarray):
        return np.asarray(sparse.csc_array((weights, own, np.arange(len(own) + 1)), (rows, len(own))) @ values)
    return np.reshape(placed(values, own, rows).T @ weights, (rows, -1))


def levels(query: Levels, batch: Batch, counts: Mask, numbers: np.ndarray) -> Tallied:
    """`counts` is by phone and period, and `numbers` by phone, period and item; an axis of one may be left out."""
    counted = counts.reshape(len(batch), query.periods)
    where = np.repeat(counted, query.items, axis=1)
    centred = numbers.reshape(where.shape) * 2.0
    centred -= 1
    centred *= where
    inner = sparse.csr_array(where.shape) if numbers.dtype == bool else where - np.square(centred)
    return Tallied(query, batch, query.count_weight * counted.astype(float), centred, inner)


def shares(query: Shares, batch: Batch, parts: sparse.csr_array, wholes: np.ndarray) -> Tallied:
    """`parts` counts by phone and [period, item], and `wholes` by phone and period."""
    wholes = wholes.reshape(len(batch), query.periods)
    share = parts.data / wholes.take(owners(parts.indptr) * query.periods + parts.indices // query.items)
    blocks = [
        sparse.csr_array((values, parts.indices.copy(), parts.indptr.copy()), parts.shape)
        for values in (share, 2 * share * (1 - share))
    ]
    return Tallied(query, batch, query.count_weight * (wholes > 0).astype(float), *blocks)


def positions(chosen: tuple[int, ...], among: int) -> Integers:
    """For each of `among` values, its place in `chosen`, or -1."""
    place = np.full(among, -1, np.int32)
    place[list(chosen)] = np.arange(len(chosen))
    return place
