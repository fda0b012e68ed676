"""Local training of the trait model, for all of a batch's phones at once.

A phone has one example, so every step changes its first layer by a multiple of the same input. The change is
then an outer product: its norm and the phones' sum follow from the two factors, and no phone's copy of that
layer is ever formed (ghost clipping, Li et al. 2022, here over several steps).
"""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse

from client.vectors import Joined, Vectors
from common.arrays import Floats, Integers, Mask
from common.queries.trait import CONSTANT_INPUT, TraitUpdate, hidden_scale
from common.trait_model import TraitModel
from common.wire import unpack


@dataclass(frozen=True)
class _FirstLayer:
    """For each phone, the outer product of ((inputs - centre) * scale, the constant input) and `change`."""

    inputs: sparse.csr_array
    centre: Floats
    scale: Floats
    input_norms: Floats  # squared
    change: Floats

    def squared_norms(self) -> Floats:
        return np.asarray(self.input_norms * np.einsum("pu,pu->p", self.change, self.change))

    def weighted_sum(self, weights: Floats) -> Floats:
        weighted = self.change * weights[:, None]
        total = weighted.sum(axis=0)
        rows = (self.inputs.T @ weighted - np.outer(self.centre, total)) * self.scale[:, None]
        return np.concatenate([rows[self.scale > 0].ravel(), CONSTANT_INPUT * total])


@dataclass(frozen=True)
class _Dense:
    rows: Floats

    def squared_norms(self) -> Floats:
        return np.asarray(np.einsum("pv,pv->p", self.rows, self.rows))

    def weighted_sum(self, weights: Floats) -> Floats:
        return weights @ self.rows


def updates(query: TraitUpdate, inputs: sparse.csr_array, labels: Integers, training: Mask) -> Vectors:
    """Each phone's change in the weights; zeros for those not `training`."""
    network = query.network
    centre, scale = unpack(network.centre), unpack(network.scale)
    squares = sparse.csr_array((inputs.data**2, inputs.indices, inputs.indptr), inputs.shape)
    input_norms = squares @ scale**2 - 2 * (inputs @ (scale**2 * centre)) + np.sum((scale * centre) ** 2)
    input_norms += CONSTANT_INPUT**2

    weights, bias = TraitModel.of(query.classes, network).layers[0]
    first, *rest = _descend(
        torch.from_numpy(inputs @ weights + bias),
        torch.from_numpy(input_norms)[:, None],
        [torch.from_numpy(layer) for layer in network.layers[1:]],
        torch.eye(network.outputs, dtype=torch.float64)[labels],
        torch.from_numpy(query.learning_rate * training)[:, None],
        query.local_steps,
    )
    first_layer = _FirstLayer(inputs, centre, scale, input_norms, first.numpy())
    return Joined([first_layer, *(_Dense(part.flatten(1).numpy()) for part in rest)])


def _descend(
    start: torch.Tensor,
    input_norms: torch.Tensor,
    top: list[torch.Tensor],
    target: torch.Tensor,
    rate: torch.Tensor,
    steps: int,
) -> list[torch.Tensor]:
    """Gradient descent on the cross-entropy. `start` is the first layer's output under the global weights."""
    first = torch.zeros_like(start)
    if not top:
        for _ in range(steps):
            first -= rate * (torch.softmax(start + input_norms * first, 1) - target)
        return [first]

    gain = hidden_scale(start.shape[1])
    weights, bias = top[0][:-1], top[0][-1]
    weights_change = start.new_zeros(len(start), *weights.shape)
    bias_change = torch.zeros_like(target)
    for step in range(steps):
        hidden = torch.tanh(torch.addcmul(start, input_norms, first) if step else start)
        logits = hidden @ (gain * weights) + CONSTANT_INPUT * bias
        if step:
            logits += gain * torch.einsum("ph,phc->pc", hidden, weights_change) + CONSTANT_INPUT * bias_change
        push = rate * (target - torch.softmax(logits, 1))
        back = push @ weights.T
        if step:
            back += torch.einsum("phc,pc->ph", weights_change, push)
        first.addcmul_(back, 1 - hidden * hidden, value=gain)
        weights_change.addcmul_(hidden[:, :, None], push[:, None, :], value=gain)
        bias_change += CONSTANT_INPUT * push
    return [first, weights_change, bias_change]
