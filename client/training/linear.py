"""The built-in model's local training, in NumPy."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax

from fedmoji.client.phones import NOT_GIVEN
from fedmoji.client.training.first_layer import LayerChanges, Scaled, product
from fedmoji.client.vectors import Joined, Vectors
from fedmoji.common.arrays import Floats, Integers, Mask, in_lanes
from fedmoji.common.features import SUMMARIES
from fedmoji.common.queries.trait import Linear, LinearUpdate, Summaries
from fedmoji.common.wire import unpack

_SUMMARIES = sparse.csr_array(SUMMARIES)


def logits(model: Linear, inputs: sparse.csr_array) -> Floats:
    weights, bias = _folded(model)
    return product(inputs, weights) + bias


def layers_of(model: Linear, inputs: sparse.csr_array) -> list[Scaled]:
    """The inputs as the model learns from them, whatever its weights are."""
    scaled = Scaled(inputs, unpack(model.scaling.centre), unpack(model.scaling.scale))
    return [scaled, _summarised(inputs, model.summaries)] if model.summaries else [scaled]


def changes(query: LinearUpdate, layers: list[Scaled], labels: Integers) -> Vectors:
    """A phone with no label trains at a rate of 0."""
    weights, bias = _folded(query.model)
    # Only the differences between the classes' logits matter, so the first is taken from all.
    apart = product(layers[0].inputs, weights[:, 1:] - weights[:, :1]) + (bias[1:] - bias[0])
    norms = np.sum([each.squared_norms for each in layers], axis=0)
    target = labels == np.arange(len(query.classes))[:, None]
    rate = query.learning_rate * (labels != NOT_GIVEN)
    if len(query.classes) == 2:
        second = _descended(expit, apart.T, 2 * norms, target[1:], rate, query.local_steps)
        return _Opposed(Joined([LayerChanges(each, second) for each in layers]))
    start = np.vstack([np.zeros(len(labels)), apart.T])
    factors = _descended(partial(softmax, axis=0), start, norms, target, rate, query.local_steps)
    return Joined([LayerChanges(each, factors) for each in layers])


def _descended(
    chances: Callable[[Floats], Floats], start: Floats, reach: Floats, target: Mask, rate: Floats, steps: int
) -> Floats:
    """From logits by class and phone, each phone's factors. A factor moves its logit by `reach` times as much."""
    phones = len(rate)
    start, reach, wanted, rate = map(in_lanes, (start, reach, target.astype(float), rate))
    factors = np.zeros_like(start)
    for step in range(steps):
        factors += rate * (wanted - chances(start + reach * factors if step else start))
    return factors[:, :phones].T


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
