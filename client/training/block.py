"""What the two ways of training a module take and give, for one block of phones."""

from dataclasses import dataclass

import torch
from torch import Tensor

from fedmoji.common.networks.anatomy import Tensors


@dataclass(frozen=True)
class Block:
    rows: Tensor  # the inputs
    products: Tensors  # of each entry with the inputs, under the round's weights
    norms: Tensors  # for each entry, the squared norm of the inputs as it learns from them
    labels: Tensor

    def loss(self, logits: Tensor) -> Tensor:
        """The phones' losses add, so each gets its own gradient."""
        return torch.nn.functional.cross_entropy(logits, self.labels, reduction="sum")


# By parameter, the sum of each phone's gradients over its steps; for an entry, those of its product.
# Two tensors stand for their outer product, and a third is its norm.
Gradients = dict[str, tuple[Tensor, ...]]
