"""What the two ways of training a module take and give, for one block of phones."""

from dataclasses import dataclass

import torch
from torch import Tensor

from fedmoji.common.networks.watching import Tensors


@dataclass(frozen=True)
class Block:
    rows: Tensor  # the inputs
    products: Tensors  # of the inputs with each direct entry, under the round's weights and without the bias
    norms: Tensors  # for each direct entry, the squared norm of the inputs as it learns from them
    labels: Tensor

    def loss(self, logits: Tensor) -> Tensor:
        """The phones' losses add, so each gets its own gradient."""
        return torch.nn.functional.cross_entropy(logits, self.labels, reduction="sum")


# By part of the vector, the sum of each phone's gradients over its steps. A direct entry has the gradient of its
# product. A ghost has that and the row that it multiplied, which stand for their outer product.
Gradients = dict[str, tuple[Tensor, ...]]
