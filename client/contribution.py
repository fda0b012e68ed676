"""From histories to a node's integer vector: clip each phone, sum, and round once."""

import logging
import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from fedmoji.client.answers.registry import answer
from fedmoji.client.batch import Batch
from fedmoji.common.arrays import Floats, Words
from fedmoji.common.privacy import grid
from fedmoji.common.queries.base import Query

_log = logging.getLogger(__name__)


def rounded_sum(query: Query, batches: Sequence[Batch], room: Callable[[], float] = lambda: math.inf) -> Words:
    """One phone moves this by at most `grid.sensitivity(query.dimension)`.

    `room` is asked when the work is done, for the most that the sum may measure, in clip norms.
    """
    return rounded(query, (clipped_sum(query, batch) for batch in batches), room)


def rounded(query: Query, clipped_sums: Iterable[Floats], room: Callable[[], float] = lambda: math.inf) -> Words:
    total = sum(clipped_sums, np.zeros(query.dimension))
    if (norm := np.linalg.norm(total) / query.clip_norm) > (most := room()):
        total *= most / norm
    return grid.to_grid(total, query.clip_norm)


def clipped_sum(query: Query, batch: Batch) -> Floats:
    """A phone whose answer fails gives zeros, and changes no other's: an error would tell the server of its data."""
    batch = batch.asked_of(query.audience)
    if not batch.active.any():
        return np.zeros(query.dimension)
    try:
        total, active = np.zeros(query.dimension), batch.active
        with np.errstate(all="ignore"):
            for phones, vectors in answer(query, batch):
                scale = query.clip_norm / np.maximum(np.sqrt(vectors.squared_norms()), query.clip_norm)
                part = vectors.weighted_sum(np.where(active[phones], scale, 0.0))
                if part.shape != total.shape or not np.isfinite(part).all():
                    raise FloatingPointError("the answer is not a finite vector of the query's length")
                total += part
    except Exception as error:
        if len(batch) == 1:
            _log.warning("A phone could not answer %s, and gives zeros: %r", type(query).__name__, error)
            return np.zeros(query.dimension)
        first, second = np.array_split(np.arange(len(batch)), 2)
        return clipped_sum(query, batch.take(first)) + clipped_sum(query, batch.take(second))
    return total
