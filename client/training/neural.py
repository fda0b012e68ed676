"""A user's own module: its logits, and each phone's change in its weights."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from typing import Any

import numpy as np
import torch
from scipy import sparse

from fedmoji.client.phones import NOT_GIVEN
from fedmoji.client.training import alone, lanes
from fedmoji.client.training.block import Block, Gradients
from fedmoji.client.training.first_layer import LayerChanges, Scaled, product
from fedmoji.client.vectors import Joined, Vectors
from fedmoji.common.arrays import Floats, Integers, Words
from fedmoji.common.code import Code
from fedmoji.common.networks.anatomy import Anatomy, seeded
from fedmoji.common.networks.modules import built
from fedmoji.common.queries.trait import Neural, NeuralUpdate
from fedmoji.common.wire import LARGEST, unpack

_MOST_LANES = 256
_IN_A_BLOCK = 2**20  # values of gradients
_IN_A_PART = 2**22


@dataclass(frozen=True)
class _Dense:
    rows: Floats

    def squared_norms(self) -> Floats:
        return np.asarray(np.einsum("pw,pw->p", self.rows, self.rows))

    def weighted_sum(self, weights: Floats) -> Floats:
        return np.asarray(weights @ self.rows)


@dataclass(frozen=True)
class _Outer:
    left: Floats
    right: Floats
    norms: Floats

    def squared_norms(self) -> Floats:
        return self.norms**2

    def weighted_sum(self, weights: Floats) -> Floats:
        return np.ravel((self.left * weights[:, None]).T @ self.right)


def anatomy_of(model: Neural, code: Code, training: bool) -> Anatomy:
    """Raises if the module cannot be built and run here."""
    return _anatomy(model, code[model.code] if model.code else None, training)


@lru_cache(maxsize=1)  # every batch of a round has the same
def _anatomy(model: Neural, template: Any, training: bool) -> Anatomy:
    with seeded(0):
        anatomy = Anatomy(built(model, {str(model.code): template}).train(training), model.inputs)
    if anatomy.outputs != model.outputs:
        raise ValueError("the module has one output for each class")
    return anatomy


def logits(anatomy: Anatomy, ids: Words, inputs: sparse.csr_array) -> Floats:
    found, products = np.full((len(ids), anatomy.outputs), np.nan), _products(anatomy, inputs)
    for seats in lanes.blocks(ids, _MOST_LANES if anatomy.vectorises else 1):
        given = {name: _seated(values, seats) for name, values in products.items()}
        with seeded(0), torch.no_grad():
            scores = alone.logits(anatomy, _dense(inputs, seats), {}, given)[0].numpy()
        found[seats[seats != lanes.EMPTY]] = scores[seats != lanes.EMPTY]
    return found


class Training:
    """One round. Making it needs no data, and raises if the query does not fit the module."""

    def __init__(self, query: NeuralUpdate, code: Code) -> None:
        self._query, self._anatomy = query, (anatomy := anatomy_of(query.model, code, training=True))
        self._gains = dict(zip([*anatomy.entries, *anatomy.others], unpack(query.gains).tolist(), strict=True))
        sizes = {name: anatomy.parameters[name].numel() for name in anatomy.others}
        widths = sum(entry.width for entry in anatomy.entries.values())
        if query.size != anatomy.size(query.scaling.used):
            raise ValueError("the size does not fit the module")
        # Opacus takes seconds to load, so only a run that needs it does.
        stacked = query.model.layers and query.local_steps == 1
        self._stack = import_module("fedmoji.client.training.stack") if stacked else None
        ghosts = {name: sum(anatomy.parameters[name].shape) for name in alone.ghosts(anatomy, query.local_steps)}
        self._values = widths + sum((sizes | ghosts).values())
        most = min(max(_IN_A_BLOCK // self._values, 1), _MOST_LANES) if anatomy.vectorises else 1
        self._lanes = 1 << int(math.log2(most))

    def changes(self, ids: Words, inputs: sparse.csr_array, labels: Integers) -> Iterator[tuple[Integers, Vectors]]:
        """Of the phones that have a label, some at a time."""
        labelled = np.flatnonzero(labels != NOT_GIVEN)
        if not len(labelled):
            return
        blocks = lanes.blocks(ids[labelled], self._lanes)
        step = max(_IN_A_PART // (self._values * self._lanes), 1)
        for first in range(0, len(blocks), step):
            taken = blocks[first : first + step] != lanes.EMPTY
            phones = labelled[blocks[first : first + step][taken]]
            seats = np.where(taken, np.cumsum(taken).reshape(taken.shape) - 1, lanes.EMPTY)
            yield phones, self._part(seats, inputs[phones], labels[phones])

    def _part(self, blocks: Integers, inputs: sparse.csr_array, labels: Integers) -> Vectors:
        query, anatomy = self._query, self._anatomy
        scaled = {name: self._scaled(inputs, centred=bool(entry.bias)) for name, entry in anatomy.entries.items()}
        products, unread = _products(anatomy, inputs), query.model.layers and anatomy.entries
        found = []
        for seats in blocks:
            block = Block(
                torch.zeros(1).expand(len(seats), inputs.shape[1]) if unread else _dense(inputs, seats),
                {name: _seated(values, seats) for name, values in products.items()},
                {name: _seated(each.squared_norms, seats) for name, each in scaled.items()},
                torch.from_numpy(np.where(seats == lanes.EMPTY, 0, labels[seats])),
            )
            with seeded(query.seed):
                found.append(self._gradients(block))
        taken = np.flatnonzero(blocks.ravel() != lanes.EMPTY)
        factors = {
            name: [
                np.concatenate([each.numpy() for each in parts])[taken]
                for parts in zip(*(each[name] for each in found), strict=True)
            ]
            for name in self._gains
        }
        sound = np.all(
            [np.isfinite(part.reshape(len(taken), -1)).all(axis=1) for parts in factors.values() for part in parts],
            axis=0,
        )
        pieces: list[Vectors] = []
        for name, (first, *rest) in factors.items():
            for part in (first, *rest):
                part[~sound] = 0
            step = -query.learning_rate * self._gains[name]
            first = np.multiply(first, step, dtype=np.float64)
            if name in scaled:
                pieces.append(LayerChanges(scaled[name], first))
            else:
                pieces.append(_Outer(first, rest[0], abs(step) * rest[1]) if rest else _Dense(first))
        return Joined(pieces)

    def _gradients(self, block: Block) -> Gradients:
        if self._stack:
            return self._stack.gradients(self._anatomy, block)
        rates = {name: self._query.learning_rate * gain**2 for name, gain in self._gains.items()}
        return alone.gradients(self._anatomy, block, self._query.local_steps, rates)

    def _scaled(self, inputs: sparse.csr_array, centred: bool) -> Scaled:
        """Without a bias to take up the shift, an entry learns from inputs that are not centred."""
        centre, scale = unpack(self._query.scaling.centre) * centred, unpack(self._query.scaling.scale)
        if self._query.model.features:  # a function's inputs have no bound, so their norm must not rest on a difference
            inputs = sparse.csr_array(np.clip((inputs.toarray() - centre) * scale, -LARGEST, LARGEST))
            centre, scale = np.zeros_like(centre), (scale > 0).astype(float)
        return Scaled(inputs, centre, scale) if centred else Scaled(inputs, centre, scale, constant=0)


def _products(anatomy: Anatomy, inputs: sparse.csr_array) -> dict[str, Floats]:
    products = {}
    for name, entry in anatomy.entries.items():
        weights = anatomy.parameters[name].numpy()
        products[name] = product(inputs, np.ascontiguousarray(weights.T if entry.by_output else weights, float))
        if entry.bias:
            products[name] += anatomy.parameters[entry.bias].numpy()
    return products


def _seated(values: Floats, seats: Integers) -> torch.Tensor:
    """In memory of torch's own, which is always aligned alike. An empty seat repeats a phone, and is never read."""
    return torch.tensor(values[seats], dtype=torch.float32)


def _dense(inputs: sparse.csr_array, seats: Integers) -> torch.Tensor:
    rows = torch.zeros(len(seats), inputs.shape[1])
    inputs[seats].astype(np.float32).toarray(out=rows.numpy())
    return rows
