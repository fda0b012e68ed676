"""Local training of the suggestion network, for many phones at once, each on its own copy of the weights.

The phones lie along the last axis, and no operation runs across it. So a phone's change is the same to the last bit
in any company, which a matrix product would not keep.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fedmoji.client.batch import Batch
from fedmoji.client.keyboard.experts import Experts
from fedmoji.client.keyboard.memory import Singles
from fedmoji.client.keyboard.population import Population
from fedmoji.client.keyboard.ranking import standing
from fedmoji.client.keyboard.typed import in_groups
from fedmoji.client.memo import Latest
from fedmoji.common.arrays import Floats, Integers, in_lanes
from fedmoji.common.queries.suggest import MINIBATCHES, SuggestUpdate
from fedmoji.common.suggest_model import (
    DATE_INPUTS,
    EVIDENCE_SCALE,
    EXPERTS,
    INPUTS,
    adjustments_from,
    hidden_units,
    through,
)

_READ = 1024  # a phone trains on its latest emoji only, which bounds its work
_AT_ONCE = 2**14  # examples
_UNFORESEEN = 1e-4  # added to a probability, since an emoji that no expert offers must not cost without end
_LEAST_LOG_TRUST = -40  # less would change nothing, and lead to subnormal numbers, which are slow
_WIDTHS = (len(INPUTS) + len(DATE_INPUTS), *3 * [len(EXPERTS)])


@dataclass(frozen=True, eq=False)
class _Block:
    """Some phones' examples: the inputs, and each expert's log evidence, log trust and chance for the emoji typed."""

    phones: Integers
    minibatches: list[Singles]  # each by value, example and phone


_BLOCKS = Latest[list[_Block]]()  # the same in every round


def changes(query: SuggestUpdate, batch: Batch) -> Iterator[tuple[Integers, Floats]]:
    """Some at a time: the phones that are asked and have an emoji, and for each its change in the weights."""
    count, layers = min(query.local_steps, MINIBATCHES), query.model.layers
    key = query.model.tables, query.examples, count, batch.setting
    for block in _BLOCKS.of(batch.histories, key, lambda: _blocks(query, batch, count)):
        yield block.phones, _descend(query, layers, block.minibatches)[:, : len(block.phones)].T


def _blocks(query: SuggestUpdate, batch: Batch, minibatches: int) -> list[_Block]:
    phones = np.flatnonzero(batch.active & (batch.histories.emoji_messages > 0))
    values, step = _examples(query, batch, phones), _AT_ONCE // query.examples
    return [
        _Block(
            phones[first : first + step],
            [in_lanes(values[first : first + step, at::minibatches].T) for at in range(minibatches)],
        )
        for first in range(0, len(phones), step)
    ]


def _examples(query: SuggestUpdate, batch: Batch, phones: Integers) -> Singles:
    """By phone, example and value."""
    population, layout = Population.of(query.model.tables), query.model.tables.layout
    label, group = batch.among(layout.label, layout.classes), batch.among(layout.group, layout.groups)
    values = np.empty((len(phones), query.examples, sum(_WIDTHS)), np.float32)
    for some, typed in in_groups(batch.histories, phones, _READ):
        experts = Experts(population, typed, label[some], group[some])
        positions, drawn = np.unique(typed.spread(np.full(len(some), query.examples)), return_inverse=True)
        found = np.empty((len(positions), sum(_WIDTHS)), np.float32)
        for at, offers in experts.in_turn(positions):
            log_evidence, log_trust = standing(offers.inputs, offers.evidence)
            chances = offers.of(experts.kinds.kind[at]) * np.exp(-log_evidence)
            chances *= chances > np.exp(_LEAST_LOG_TRUST)
            found[np.searchsorted(positions, at)] = np.vstack([offers.inputs, log_evidence, log_trust, chances]).T
        values[np.searchsorted(phones, some)] = found[drawn].reshape(len(some), query.examples, -1)
    return values


def _descend(query: SuggestUpdate, layers: list[Floats], minibatches: list[Singles]) -> Floats:
    """Gradient descent on the mean surprise at the emoji typed. The changes are by weight and phone."""
    _, examples, phones = minibatches[0].shape
    ends, rate = np.cumsum([layer.size for layer in layers]), query.learning_rate / examples
    start = np.concatenate([layer.ravel() for layer in layers], dtype=np.float32)[:, None]
    weights = start.repeat(phones, axis=1)
    parts = zip(np.split(weights, ends[:-1]), layers, strict=True)
    own = [part.reshape(*layer.shape, phones) for part, layer in parts]
    for step in range(query.local_steps):
        for layer, slope in zip(own, _slopes(own, minibatches[step % len(minibatches)], rate), strict=True):
            layer -= slope
    weights -= start
    return weights.astype(float)


def _slopes(layers: list[Singles], minibatch: Singles, rate: float) -> list[Singles]:
    """For each layer, `rate` times the gradient of the examples' summed surprise."""
    inputs, log_evidence, log_trust, chances = np.split(minibatch, np.cumsum(_WIDTHS)[:-1])
    shared = [layer[:, :, None] for layer in layers]  # by the examples
    hidden = hidden_units(shared, inputs)
    trust = adjustments_from(shared, inputs, hidden, log_evidence)
    trust += log_trust
    trust -= trust.max(axis=0)
    np.exp(np.maximum(trust, _LEAST_LOG_TRUST, out=trust), out=trust)
    total = trust.sum(axis=0)
    chance = np.einsum("xep,xep->ep", trust, chances) / total

    at_experts = chance - chances
    at_experts *= trust
    at_experts *= rate / (total * (chance + _UNFORESEEN))
    at_hidden = through(shared[2].swapaxes(0, 1), at_experts) * (1 - abs(hidden)) ** 2
    pairs = [(inputs[: len(layers[0])], at_hidden), (inputs[: len(layers[1])], at_experts), (hidden, at_experts)]
    slopes = [np.einsum("iep,jep->ijp", before, after) for before, after in pairs]
    return [*slopes, EVIDENCE_SCALE * np.einsum("xep,xep->xp", at_experts, log_evidence)]
