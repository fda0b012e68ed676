"""The answers that run a user's own function."""

import numpy as np
from scipy import sparse

from fedmoji.client.answers.registry import answers
from fedmoji.client.batch import Batch
from fedmoji.client.functions import values_of
from fedmoji.client.phones import NOT_GIVEN
from fedmoji.client.vectors import Rows
from fedmoji.common.arrays import Floats
from fedmoji.common.queries.own import InCells, Moments, Vector


@answers(Vector)
def vector(query: Vector, batch: Batch) -> Rows:
    return _in_cells(query, batch, values_of(batch.code[query.function], batch.histories, query.size))


@answers(Moments)
def moments(query: Moments, batch: Batch) -> Rows:
    values = values_of(batch.code[query.function], batch.histories, 1)
    centred = np.clip(2 * (values - query.low) / (query.high - query.low) - 1, -1, 1)
    return _in_cells(query, batch, np.hstack([np.ones_like(centred), centred, 1 - centred**2]))


def _in_cells(query: InCells, batch: Batch, values: Floats) -> Rows:
    cell, placed = np.zeros(len(batch), int), np.ones(len(batch), bool)
    for breakdown in query.by:
        own = batch.among(breakdown.label, breakdown.classes)
        cell, placed = cell * len(breakdown.classes) + np.maximum(own, 0), placed & (own != NOT_GIVEN)
    columns = cell[:, None] * query.width + np.arange(query.width)
    entries = np.where(placed[:, None], values, 0).ravel(), columns.ravel(), np.arange(len(batch) + 1) * query.width
    return Rows(sparse.csr_array(entries, (len(batch), query.dimension)))
