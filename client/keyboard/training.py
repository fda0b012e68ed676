"""Local training of the suggestion network, for many phones at once, each on its own copy of the weights."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import torch
from numpy.typing import NDArray

from fedmoji.client.batch import Batch
from fedmoji.client.history import Histories
from fedmoji.client.keyboard.experts import Experts
from fedmoji.client.keyboard.population import Population
from fedmoji.client.keyboard.ranking import standing
from fedmoji.client.keyboard.typed import in_groups
from fedmoji.client.phones import Attribute
from fedmoji.common.arrays import Floats, Integers
from fedmoji.common.queries.suggest import MINIBATCHES, SuggestUpdate
from fedmoji.common.suggest_model import DATE_INPUTS, EXPERTS, INPUTS, Tables, adjustments

_READ = 1024  # a phone trains on its latest emoji only, which bounds its work
_AT_ONCE = 3072  # examples
_UNFORESEEN = 1e-4  # added to a probability, since an emoji that no expert offers must not cost without end
_WIDTHS = (len(INPUTS) + len(DATE_INPUTS), len(EXPERTS), len(EXPERTS))


@dataclass(frozen=True, eq=False)
class _Examples:
    """The same in every round. Per phone and example: the inputs, the experts' evidence, their offers for the truth."""

    made_from: tuple[Tables, int, tuple[Attribute, ...], bytes]
    phones: Integers
    values: NDArray[np.float32]


_EXAMPLES: WeakKeyDictionary[Histories, _Examples] = WeakKeyDictionary()


def changes(query: SuggestUpdate, batch: Batch) -> Floats:
    """Each phone's change in the weights; zeros for one that is not asked, or has no emoji."""
    examples, layers = _examples(query, batch), query.model.layers
    rows, step = np.zeros((len(batch), query.dimension)), _AT_ONCE // query.examples
    for first in range(0, len(examples.phones), step):
        some = slice(first, first + step)
        rows[examples.phones[some]] = _descend(query, layers, examples.values[some])
    return rows


def _examples(query: SuggestUpdate, batch: Batch) -> _Examples:
    tables, layout = query.model.tables, query.model.tables.layout
    label, group = batch.among(layout.label, layout.classes), batch.among(layout.group, layout.groups)
    # Labels compare by identity: if their values decided on the work, its time would tell of them.
    made_from = tables, query.examples, tuple(batch.labels.values()), batch.active.tobytes()
    if (known := _EXAMPLES.get(batch.histories)) and known.made_from == made_from:
        return known

    population = Population.of(tables)
    phones = np.flatnonzero(batch.active & (batch.histories.emoji_messages > 0))
    values = np.empty((len(phones), query.examples, sum(_WIDTHS)), np.float32)
    for some, typed in in_groups(batch.histories, phones):
        experts = Experts(population, typed.latest(_READ), label[some], group[some])
        sample = experts.typed.spread(np.full(len(some), query.examples))
        positions, drawn = np.unique(sample, return_inverse=True)
        found = np.empty((len(positions), sum(_WIDTHS)), np.float32)
        for at, offers in experts.in_turn(positions):
            offered = offers.of(experts.kinds.kind[at])
            found[np.searchsorted(positions, at)] = np.hstack([offers.inputs, offers.evidence, offered])
        values[np.searchsorted(phones, some)] = found[drawn].reshape(len(some), query.examples, -1)
    _EXAMPLES[batch.histories] = _Examples(made_from, phones, values)
    return _EXAMPLES[batch.histories]


def _descend(query: SuggestUpdate, layers: list[Floats], values: NDArray[np.float32]) -> Floats:
    """Gradient descent on the surprise at the emoji typed. The phones' losses add, so each gets its own gradient."""
    count = min(query.local_steps, MINIBATCHES)
    minibatches = [_minibatch(values[:, first::count]) for first in range(count)]
    start = [torch.from_numpy(layer) for layer in layers]
    own = [layer.repeat(len(values), 1, 1, 1).requires_grad_() for layer in start]
    for step in range(query.local_steps):
        inputs, log_evidence, log_trust, chances = minibatches[step % count]
        trust = torch.softmax(log_trust + adjustments(own, inputs, log_evidence), dim=2)
        loss = -torch.log((trust * chances).sum(dim=2) + _UNFORESEEN).mean(dim=1).sum()
        for layer, gradient in zip(own, torch.autograd.grad(loss, own), strict=True):
            layer.detach().sub_(gradient.mul_(query.learning_rate))
    return torch.cat([(new.detach() - old).flatten(1) for new, old in zip(own, start, strict=True)], dim=1).numpy()


def _minibatch(values: NDArray[np.float32]) -> list[torch.Tensor]:
    inputs, evidence, offered = (part.astype(float) for part in np.split(values, np.cumsum(_WIDTHS)[:-1], axis=2))
    log_evidence, log_trust = standing(inputs, evidence)
    return [torch.from_numpy(part) for part in (inputs, log_evidence, log_trust, offered * np.exp(-log_evidence))]
