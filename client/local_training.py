"""Local training of the trait model, for all of a batch's phones at once.

A phone has one example, so every step changes its first layer by a multiple of the same input. The change is
then an outer product: its norm and the phones' sum follow from the two factors, and no phone's copy of that
layer is ever formed (ghost clipping, Li et al. 2022, here over several steps).

A phone's change is the same to the last bit wherever it stands in a batch. Weights that a server chose could blow a
rounding error up to a whole clip norm, and one phone's absence would then move the others. So only the final sum
over phones goes through BLAS, whose rounding depends on a row's place.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse

from fedmoji.client.phones import NOT_GIVEN
from fedmoji.client.vectors import Vectors
from fedmoji.common.arrays import Floats, Integers, Mask
from fedmoji.common.queries.trait import CONSTANT_INPUT, TraitUpdate, hidden_scale
from fedmoji.common.trait_model import TraitModel
from fedmoji.common.wire import unpack

_BLOCK = 2**15  # values of one layer's output at a time, so that a block's steps stay in the processor's cache
_LANES = 8  # phones are padded to a multiple of this, so that vector instructions treat them all alike
_FEW_COLUMNS = 4  # up to here, SciPy multiplies faster a column at a time


@dataclass(frozen=True)
class _Block:
    """The changes of some of the phones that train. Here and below, phones run along an array's last axis."""

    phones: slice
    first: Floats  # the first layer changes by the outer product of a phone's input vector and this one
    top: Floats  # the change in each of the other weights


@dataclass(frozen=True)
class _Changes:
    """A phone's input vector is (inputs - centre) * scale, then the constant input."""

    training: Mask
    inputs: sparse.csr_array  # of the phones that train, then empty rows
    centre: Floats
    scale: Floats
    input_norms: Floats  # squared
    blocks: list[_Block]

    def squared_norms(self) -> Floats:
        first = np.concatenate([np.einsum("up,up->p", block.first, block.first) for block in self.blocks])
        top = np.concatenate([np.einsum("wp,wp->p", block.top, block.top) for block in self.blocks])
        norms = np.zeros(len(self.training))
        norms[self.training] = (self.input_norms * first + top)[: np.count_nonzero(self.training)]
        return norms

    def weighted_sum(self, weights: Floats) -> Floats:
        own = np.zeros(len(self.input_norms))
        own[: np.count_nonzero(self.training)] = weights[self.training]
        weighted = np.empty((len(own), len(self.blocks[0].first)))
        for block in self.blocks:
            weighted[block.phones] = (block.first * own[block.phones]).T
        total = np.sum([block.first @ own[block.phones] for block in self.blocks], axis=0)
        top = np.sum([block.top @ own[block.phones] for block in self.blocks], axis=0)

        used = np.flatnonzero(self.scale)
        rows = _product(self.inputs.T, weighted)[used]
        rows -= np.outer(self.centre[used], total)
        rows *= self.scale[used, None]
        return np.concatenate([rows.ravel(), CONSTANT_INPUT * total, top])


@dataclass(frozen=True)
class _Examples:
    start: Floats  # the first layer's output under the global weights
    input_norms: Floats
    target: Floats
    rate: Floats

    def push(self, logits: Floats) -> Floats:
        """One step down the cross-entropy, as a change in the logits."""
        odds = np.exp(logits - logits.max(axis=0))
        return np.asarray(self.rate * (self.target - odds / odds.sum(axis=0)))


def updates(query: TraitUpdate, inputs: sparse.csr_array, labels: Integers, training: Mask) -> Vectors:
    """Each phone's change in the weights; zeros for those not `training`, and for those with no label.

    The former are skipped, so `training` must follow from roles alone. The latter train at a rate of 0: the
    server names the classes, and must not learn from a node's reply time whether a phone has one of them.
    """
    centre, scale = unpack(query.network.centre), unpack(query.network.scale)
    trainers = np.flatnonzero(training)
    labels = np.append(labels[trainers], np.full(_LANES - len(trainers) % _LANES, NOT_GIVEN))
    inputs = inputs[trainers]
    inputs.resize(len(labels), len(scale))

    squares = sparse.csr_array((inputs.data**2, inputs.indices, inputs.indptr), inputs.shape)
    input_norms = squares @ scale**2 - 2 * (inputs @ (scale**2 * centre)) + np.sum((scale * centre) ** 2)
    input_norms += CONSTANT_INPUT**2

    (weights, bias), *above = _model(query.classes, query.network).layers
    outputs = _product(inputs, weights).T
    target = (labels == np.arange(len(query.classes))[:, None]).astype(float)
    rate = query.learning_rate * (labels != NOT_GIVEN)

    def trained(phones: slice) -> _Block:
        start = np.add(outputs[:, phones], bias[:, None], order="C")
        examples = _Examples(start, input_norms[phones], target[:, phones], rate[phones])
        if above:
            return _Block(phones, *_descend_hidden(examples, query.local_steps, *above[0]))
        first = _descend_linear(examples, query.local_steps)
        return _Block(phones, first, top=first[:0])

    size = _BLOCK // len(bias) // _LANES * _LANES
    blocks = [trained(slice(at, at + size)) for at in range(0, len(labels), size)]
    return _Changes(training, inputs, centre, scale, input_norms, blocks)


# Every batch of a round starts from the same weights.
_model = lru_cache(maxsize=1)(TraitModel.of)


def _product(matrix: sparse.sparray, columns: Floats) -> Floats:
    if columns.shape[1] > _FEW_COLUMNS:
        return np.asarray(matrix @ columns)
    return np.array([matrix @ column for column in columns.T]).T


def _descend_linear(examples: _Examples, steps: int) -> Floats:
    first = examples.push(examples.start)
    for _ in range(steps - 1):
        first += examples.push(examples.start + examples.input_norms * first)
    return first


def _descend_hidden(examples: _Examples, steps: int, weights: Floats, bias: Floats) -> tuple[Floats, Floats]:
    """`weights` and `bias` are the top layer's as the model applies them, with their constant factors folded in."""
    gain, bias = hidden_scale(len(weights)), bias[:, None]
    top = np.empty((len(weights) + 1, *examples.target.shape))
    weights_change, bias_change = top[:-1], top[-1]

    # In the first step, the phones still share their weights.
    hidden = np.tanh(examples.start)
    push = examples.push(np.einsum("hc,hp->cp", weights, hidden) + bias)
    first = np.einsum("hc,cp->hp", weights, push) * (1 - hidden * hidden)
    np.multiply(hidden[:, None], gain * push, out=weights_change)
    np.multiply(CONSTANT_INPUT, push, out=bias_change)

    for _ in range(steps - 1):
        own = gain * weights_change + weights[:, :, None]
        hidden = np.tanh(examples.input_norms * first + examples.start)
        push = examples.push(np.einsum("hcp,hp->cp", own, hidden) + CONSTANT_INPUT * bias_change + bias)
        first += np.einsum("hcp,cp->hp", own, push) * (1 - hidden * hidden)
        weights_change += hidden[:, None] * (gain * push)
        bias_change += CONSTANT_INPUT * push
    return first, top.reshape(-1, top.shape[-1])
