"""The answer to a bundle of queries."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fedmoji.client.answers.registry import KINDS, answer, answers, prepare
from fedmoji.client.batch import Batch
from fedmoji.client.vectors import Joined, Vectors
from fedmoji.common.arrays import Floats, Integers
from fedmoji.common.code import Code
from fedmoji.common.queries.base import Query
from fedmoji.common.queries.bundle import Bundle, EvaluatorsBundle, TrainersBundle


@dataclass(frozen=True)
class _Fitted:
    """One query's vectors, each times a factor of its own."""

    pieces: Sequence[tuple[Integers, Vectors]]
    dimension: int
    factors: Floats
    norms: Floats  # after the factors

    @classmethod
    def of(cls, query: Query, batch: Batch, weight: float, room: Floats | float) -> "_Fitted":
        """The query's clip norm becomes `weight`, and no vector is longer than `room`."""
        pieces, norms = list(answer(query, batch)), np.zeros(len(batch))
        for phones, vectors in pieces:
            norms[phones] = np.sqrt(vectors.squared_norms())
        factors = np.minimum(weight / query.clip_norm, room / np.maximum(norms, 1e-300))
        return cls(pieces, query.dimension, factors, factors * norms)

    def squared_norms(self) -> Floats:
        return self.norms**2

    def weighted_sum(self, weights: Floats) -> Floats:
        total = np.zeros(self.dimension)
        for phones, vectors in self.pieces:
            part = vectors.weighted_sum((weights * self.factors)[phones])
            if part.shape != total.shape:
                raise ValueError("a part's answer is not of its length")
            total += part
        return total


def _prepare(bundle: Bundle, code: Code) -> None:
    for part in bundle.members:
        if type(part.query) not in KINDS.values():
            raise ValueError("a part has no answer here")
        prepare(part.query, code)


@answers(Bundle, _prepare)
@answers(TrainersBundle, _prepare)
@answers(EvaluatorsBundle, _prepare)
def bundled(bundle: Bundle, batch: Batch) -> Vectors:
    fitted = [_Fitted.of(part.query, batch, part.weight, part.weight) for part in bundle.parts]
    if bundle.filler:
        left = 1 - sum(each.squared_norms() for each in fitted)
        fitted.append(_Fitted.of(bundle.filler.query, batch, bundle.filler.weight, np.sqrt(np.maximum(left, 0))))
    return Joined(fitted)
