"""The built-in model's local training, in NumPy."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse

from fedmoji.client.phones import NOT_GIVEN
from fedmoji.client.training.first_layer import LayerChanges, Scaled, product
from fedmoji.client.vectors import Joined, Vectors
from fedmoji.common.arrays import Floats, Integers
from fedmoji.common.features import SUMMARIES
from fedmoji.common.queries.trait import Linear, LinearUpdate, Summaries
from fedmoji.common.wire import unpack

_SUMMARIES = sparse.csr_array(SUMMARIES)
_LANES = 8  # phones are padded to a multiple of this, so that vector instructions treat them all alike


def logits(model: Linear, inputs: sparse.csr_array) -> Floats:
    weights, bias = _folded(model)
    return product(inputs, weights) + bias


def layers_of(model: Linear, inputs: sparse.csr_array) -> list[Scaled]:
    """The inputs as the model learns from them, whatever its weights are."""
    scaled = Scaled(inputs, unpack(model.scaling.centre), unpack(model.scaling.scale))
    return [scaled, _summarised(inputs, model.summaries)] if model.summaries else [scaled]


def changes(query: LinearUpdate, layers: list[Scaled], labels: Integers) -> Vectors:
    """A phone with no label trains at a rate of 0."""

    def padded(values: np.ndarray) -> Floats:
        """With the phones along the last axis."""
        room = np.zeros((*values.shape[:-1], len(labels) + _LANES - len(labels) % _LANES))
        room[..., : len(labels)] = values
        return room

    weights, bias = _folded(query.model)
    # Only the differences between the classes' logits matter, so the first is taken from all.
    apart = product(layers[0].inputs, weights[:, 1:] - weights[:, :1]) + (bias[1:] - bias[0])
    start = padded(np.vstack([np.zeros(len(labels)), apart.T]))
    norms = padded(np.sum([each.squared_norms for each in layers], axis=0))
    target = padded(labels == np.arange(len(query.classes))[:, None])
    rate, factors = padded(query.learning_rate * (labels != NOT_GIVEN)), np.zeros_like(start)
    for step in range(query.local_steps):
        now = start + norms * factors if step else start
        odds = np.exp(now - now.max(axis=0))
        factors += rate * (target - odds / odds.sum(axis=0))
    if len(factors) == 2:
        return _Opposed(Joined([LayerChanges(each, factors[1:, : len(labels)].T) for each in layers]))
    return Joined([LayerChanges(each, factors[:, : len(labels)].T) for each in layers])


@dataclass(frozen=True)
class _Opposed:
    """Of two classes, the weights of the first lose what those of the second gain."""

    second: Vectors

    def squared_norms(self) -> Floats:
        return 2 * self.second.squared_norms()

    def weighted_sum(self, weights: Floats) -> Floats:
        gained = self.second.weighted_sum(weights)
        return np.column_stack([-gained, gained]).ravel()


def _summarised(inputs: sparse.csr_array, summaries: Summaries) -> Scaled:
    """They are few, so they are centred and scaled at once."""
    sums = (inputs @ _SUMMARIES).toarray()
    values = (sums - sums[:, -1:] * unpack(summaries.usual) - unpack(summaries.centre)) * unpack(summaries.scale)
    return Scaled(sparse.csr_array(values), np.zeros(sums.shape[1]), np.ones(sums.shape[1]))


@lru_cache(maxsize=1)  # every batch of a round starts from the same weights
def _folded(model: Linear) -> tuple[Floats, Floats]:
    return model.folded
