"""A user's own module: each phone's change in its weights."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from scipy import sparse

from fedmoji.client.phones import NOT_GIVEN
from fedmoji.client.training import alone, lanes, seating
from fedmoji.client.training.block import Block, Gradients
from fedmoji.client.training.first_layer import LayerChanges, Scaled
from fedmoji.client.training.method import Method
from fedmoji.client.vectors import Joined, Vectors
from fedmoji.common.arrays import Floats, Integers, Words
from fedmoji.common.code import Code
from fedmoji.common.networks.chance import reseed, seeded
from fedmoji.common.networks.coordinates import Centred, Coordinates
from fedmoji.common.networks.modules import anatomy_of
from fedmoji.common.queries.trait import NeuralUpdate

if TYPE_CHECKING:
    from fedmoji.client.training.stack import Stack

_IN_A_PART = 2**21  # values
_MILD = 1.5  # the largest scaled centre that can be taken out of a norm afterwards, with nothing cancelling


@dataclass(frozen=True)
class _Outer:
    """For each phone, the outer product of its two rows."""

    left: Floats
    right: Floats
    norms: Floats

    def squared_norms(self) -> Floats:
        return self.norms**2

    def weighted_sum(self, weights: Floats) -> Floats:
        if self.left.shape[1] < self.right.shape[1]:
            return np.ravel((self.left * weights[:, None]).T @ self.right)
        return np.ravel(self.left.T @ (self.right * weights[:, None]))


class Training:
    """One round. Making it needs no data, and raises if the query does not fit the module."""

    def __init__(self, query: NeuralUpdate, template: Callable[..., Any] | None) -> None:
        anatomy = anatomy_of(query.model, template, True, query.seed, query.local_steps)
        coordinates = Coordinates(anatomy, query.entries)
        if query.size != coordinates.size:
            raise ValueError("the size does not fit the module")
        self._query, self._gains = query, dict(zip(coordinates.shapes, query.gains, strict=True))
        self._method = Method(anatomy, coordinates, query.local_steps, together=True)
        self._stack: Stack | None = None
        factored = set(anatomy.products) == {*self._method.direct, *self._method.ghosts}
        if query.model.layers and query.local_steps == 1 and factored:
            from fedmoji.client.training import stack  # Opacus takes seconds to load

            self._stack = stack.Stack(self._method)
        invented = np.zeros(1, np.uint64), sparse.csr_array(anatomy.row[None].double().numpy()), np.zeros(1, int)
        try:
            list(self.changes(*invented))
        except Exception:  # as when the module branches on its data, or writes it into a buffer
            self._method, self._stack = replace(self._method, together=False), None
            list(self.changes(*invented))

    def changes(self, ids: Words, inputs: sparse.csr_array, labels: Integers) -> Iterator[tuple[Integers, Vectors]]:
        """Of the phones that have a label, some at a time."""
        labelled, method = np.flatnonzero(labels != NOT_GIVEN), self._method
        blocks = lanes.blocks(ids[labelled], method.lanes)
        step = max(_IN_A_PART // (method.values * method.lanes), 1)
        for first in range(0, len(blocks), step):
            taken = blocks[first : first + step] != lanes.EMPTY
            phones = labelled[blocks[first : first + step][taken]]
            seats = np.where(taken, np.cumsum(taken).reshape(taken.shape) - 1, lanes.EMPTY)
            yield phones, self._part(seats, ids[phones], inputs[phones], labels[phones])

    @seeded(0)
    def _part(self, blocks: Integers, ids: Words, inputs: sparse.csr_array, labels: Integers) -> Vectors:
        method = self._method
        scaled = {name: _scaled(inputs, method.coordinates.entries[name]) for name in method.direct}
        products, found = seating.products(method.anatomy, method.direct, inputs), []
        for seats in blocks:
            block = Block(
                seating.rows(inputs, seats, method.reads_rows),
                {name: seating.seated(values, seats) for name, values in products.items()},
                {name: seating.seated(each.squared_norms, seats) for name, each in scaled.items() if method.steps > 1},
                torch.from_numpy(labels[seats]),
            )
            # Each lane draws other random numbers. For a phone on its own, its id sees to that.
            reseed(self._query.seed ^ (0 if method.together else int(ids[seats[0]])))
            found.append(self._gradients(block))
        taken = torch.from_numpy(np.flatnonzero(blocks.ravel() != lanes.EMPTY))
        factors = {
            name: [torch.cat(each).detach()[taken] for each in zip(*(block[name] for block in found), strict=True)]
            for name in self._gains
        }
        wide = {name: [each.double().numpy() for each in parts] for name, parts in factors.items()}
        # In float64, a sum of float32 numbers cannot overflow.
        broken = ~np.isfinite(sum(each.sum(axis=1) for parts in wide.values() for each in parts))
        for each in (each for parts in wide.values() for each in parts):
            each[broken] = 0
        return Joined([self._change(name, scaled.get(name), *parts) for name, parts in wide.items()])

    def _gradients(self, block: Block) -> Gradients:
        method, entries = self._method, self._method.coordinates.entries
        rates = {name: self._query.learning_rate * gain**2 for name, gain in self._gains.items()}
        found = self._stack.gradients(block) if self._stack else alone.gradients(method, block, rates)
        for name in entries.keys() & method.ghosts:  # within the block, since centring can magnify a rounding error
            found[name] = found[name][0], entries[name].scaled(found[name][1])
        return found

    def _change(self, name: str, scaled: Scaled | None, gradients: Floats, rows: Floats | None = None) -> Vectors:
        gradients *= -self._query.learning_rate * self._gains[name]
        if scaled:
            return LayerChanges(scaled, gradients)
        if rows is None:
            return _Outer(np.ones((len(gradients), 1)), gradients, _norms(gradients))
        method = self._method
        norms = self._stack.ghost_norms(name, rows, gradients) if self._stack else _norms(rows) * _norms(gradients)
        by_output = method.anatomy.products[name].by_output and name not in method.coordinates.entries
        return _Outer(gradients, rows, norms) if by_output else _Outer(rows, gradients, norms)


_training = lru_cache(maxsize=1)(Training)  # every batch of a round has the same


def training(query: NeuralUpdate, code: Code) -> Training:
    return _training(query, code[query.model.code] if query.model.code else None)


def _norms(rows: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("pw,pw->p", rows, rows)))


def _scaled(inputs: sparse.csr_array, entry: Centred) -> Scaled:
    """The columns whose centres are too far out are centred at once, though they are then no longer sparse."""
    ones = np.ones(inputs.shape[0]) if entry.along is None else inputs @ entry.along
    order = np.argsort(offsets := (entry.centre * entry.scale) ** 2)
    far = np.zeros_like(entry.centre)
    columns = order[np.cumsum(offsets[order]) > _MILD**2]
    far[columns] = entry.centre[columns]
    if len(columns):
        inputs = inputs - sparse.csr_array(ones[:, None]) @ sparse.csr_array(far[None])
        inputs.sort_indices()  # SciPy's order depends on the other rows, and a sum's rounding on the order
    return Scaled(inputs, entry.centre - far, entry.scale, ones)
