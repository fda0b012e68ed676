"""The answer that is a user's own function, and how a phone's values go into the row of its cell."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from fedmoji.client.answers.registry import answers
from fedmoji.client.batch import Batch
from fedmoji.client.functions import values_of
from fedmoji.client.phones import NOT_GIVEN
from fedmoji.client.vectors import Rows
from fedmoji.common.arrays import Floats, Integers
from fedmoji.common.queries.own import Breakdown, Vector


@answers(Vector)
def vector(query: Vector, batch: Batch) -> Rows:
    values = values_of(batch.code[query.function], batch.histories, query.size)
    return in_cells(cells_of(query.by, batch), np.arange(query.size), values, query.size, query.dimension)


def cells_of(by: Sequence[Breakdown], batch: Batch) -> Integers:
    """NOT_GIVEN for a phone with none of some label's classes."""
    cell, placed = np.zeros(len(batch), int), np.ones(len(batch), bool)
    for breakdown in by:
        own = batch.among(breakdown.label, breakdown.classes)
        cell, placed = cell * len(breakdown.classes) + own, placed & (own != NOT_GIVEN)
    return np.where(placed, cell, NOT_GIVEN)


def in_cells(cells: Integers, places: Integers, values: Floats, width: int, dimension: int) -> Rows:
    """Each phone's `values`, at these `places` of its cell's row."""
    columns, values = np.maximum(cells, 0)[:, None] * width + places, np.where(cells[:, None] >= 0, values, 0)
    entries = values.ravel(), columns.ravel(), np.arange(len(cells) + 1) * values.shape[1]
    return Rows(sparse.csr_array(entries, (len(cells), dimension)))
