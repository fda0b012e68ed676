"""Local training of the layer, for many phones at once.

A phone's change in the weights is a sum of its own inputs, each times a row of coefficients. Its steps are therefore
taken on those coefficients, through the inputs' products with each other, and the change is never written out.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from fedmoji.client.batch import Batch
from fedmoji.client.memo import Latest
from fedmoji.client.phrases.examples import Examples, examples_of
from fedmoji.client.phrases.layer import Layer, own_emoji
from fedmoji.common.arrays import Floats, Integers, offsets, owners
from fedmoji.common.queries.words import WordsUpdate
from fedmoji.common.words_model import NAMED, OTHER

_AT_ONCE = 2048  # examples
_LEAST = 1e-30  # stands for a probability of 0
_ROUNDING = 1e-14  # of a squared norm, as a part of what it would be if nothing cancelled


@dataclass(frozen=True, eq=False)
class _Block:
    """Phones with the same number of examples, padded to a power of two. It is the same in every round."""

    phones: Integers
    dense: NDArray[np.float32]  # by example, as is `words`
    words: sparse.csr_array
    products: torch.Tensor  # by phone, and two of its examples
    offered: torch.Tensor  # by phone, example and output: the logarithm of the mass that the output reweighs
    typed: torch.Tensor  # the same, of the typed emoji's part in it
    shares: torch.Tensor  # by phone and example: its part in the loss, which is 0 for padding


@dataclass(frozen=True, eq=False)
class Changes:
    """The vectors of a block's phones."""

    block: _Block
    coefficients: torch.Tensor

    def squared_norms(self) -> Floats:
        own, products = self.coefficients, self.block.products
        margin = _ROUNDING * own.square().sum((1, 2)) * products.diagonal(dim1=1, dim2=2).sum(1)
        return np.asarray(((products @ own * own).sum((1, 2)) + margin).numpy())

    def weighted_sum(self, weights: Floats) -> Floats:
        rows = (self.coefficients.numpy() * weights[:, None, None]).reshape(len(self.block.dense), -1)
        return np.concatenate([self.block.dense.T @ rows, self.block.words.T @ rows], axis=None)


_BLOCKS = Latest[list[_Block]]()


def changes(query: WordsUpdate, batch: Batch) -> Iterator[tuple[Integers, Changes]]:
    layer, model = Layer(query.model), query.model
    key = model.keyboard, model.inputs, model.common, batch.phrases, batch.setting
    for block in _BLOCKS.of(batch.histories, key, lambda: list(_blocks(layer, batch))):
        start = torch.from_numpy(layer.logits(block.dense, block.words)).view_as(block.offered)
        yield block.phones, Changes(block, _descend(query, block, start))


def _descend(query: WordsUpdate, block: _Block, start: torch.Tensor) -> torch.Tensor:
    """Gradient descent on the surprise at the emoji typed. The phones' losses add, so each gets its own gradient."""
    coefficients = torch.zeros_like(start)
    for step in range(query.local_steps):
        logits = (start + block.products @ coefficients if step else start.clone()).requires_grad_()
        with torch.enable_grad():
            surprise = (logits + block.offered).logsumexp(2) - (logits + block.typed).logsumexp(2)
            coefficients -= query.learning_rate * torch.autograd.grad((surprise * block.shares).sum(), logits)[0]
    return coefficients


def _blocks(layer: Layer, batch: Batch) -> Iterator[_Block]:
    lots = [(each.phone, each.read.dense, each.read.words, *_masses(layer, each)) for each in examples_of(layer, batch)]
    if not lots:
        return
    phone, dense, words, offered, typed = (
        sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.concatenate(parts)
        for parts in zip(*lots, strict=True)
    )
    counts, order = np.bincount(phone), np.argsort(phone, kind="stable")
    starts, sizes = offsets(counts), np.where(counts, 2 ** np.ceil(np.log2(np.maximum(counts, 1))), 0).astype(int)
    for size in np.unique(sizes[counts > 0]).tolist():
        alike = np.flatnonzero(sizes == size)
        for phones in np.array_split(alike, -(-len(alike) * size // _AT_ONCE)):
            number, count = np.arange(size), counts[phones, None]
            at = order[(starts[phones, None] + np.minimum(number, count - 1)).ravel()]
            # The mean of more examples is shorter. Over their root, every phone fills about the same norm.
            shares = torch.from_numpy((number < count) / np.sqrt(count))
            masses, parts = (
                torch.from_numpy(np.log(each[at] + _LEAST)).view(len(phones), size, -1) for each in (offered, typed)
            )
            yield _Block(phones, dense[at], words[at], _products(dense[at], words[at], size), masses, parts, shares)


def _masses(layer: Layer, examples: Examples) -> tuple[Floats, Floats]:
    """By example and output: all that the output reweighs, and the typed emoji's part in that."""
    common, values, named = layer.model.common, examples.chances.values, examples.read.named
    count, spot = len(values), owners(named.indptr)
    own = np.where(own_emoji(examples.chances) == examples.typed[:, None], values, 0).max(axis=1)
    offered, typed = np.zeros((2, count, layer.model.outputs))
    offered[:, :common], offered[:, OTHER] = values[:, :common], values[:, common:].cumsum(axis=1)[:, -1:].sum(axis=1)
    offered[:, NAMED] = np.bincount(spot, named.data, count)
    # An emoji that nothing offers counts among the others, so that it still tells against what was offered.
    typed[np.arange(count), np.minimum(examples.typed, common)] = own + 1e-12
    typed[:, NAMED] = np.bincount(spot, named.data * (named.indices == examples.typed[spot]), count)
    return offered + typed * (offered == 0), typed


def _products(dense: NDArray[np.float32], words: sparse.csr_array, size: int) -> torch.Tensor:
    own = torch.from_numpy(dense.astype(float)).view(-1, size, dense.shape[1])
    products = (own @ own.transpose(1, 2)).numpy()
    # Each phone's words are moved to columns of their own, so that only its own examples meet.
    columns = np.unique(owners(words.indptr) // size * words.shape[1] + words.indices, return_inverse=True)[1]
    apart = sparse.csr_array((words.data, columns, words.indptr), (words.shape[0], len(columns) + 1))
    shared = (apart @ apart.T).tocoo()
    products[shared.row // size, shared.row % size, shared.col % size] += shared.data
    return torch.from_numpy(products)
