"""Puts phones' inputs into the blocks of `lanes`, as torch takes them."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy import sparse

from fedmoji.client.training.first_layer import product
from fedmoji.common.arrays import Floats, Integers, owners, select
from fedmoji.common.networks.anatomy import Anatomy


def products(anatomy: Anatomy, names: Sequence[str], inputs: sparse.csr_array) -> dict[str, Floats]:
    """Of the inputs with these matrices. SciPy's sparse product takes each row by itself."""
    matrices = {name: anatomy.parameters[name].numpy() for name in names}
    return {
        name: product(inputs, np.ascontiguousarray(each.T if anatomy.products[name].by_output else each, float))
        for name, each in matrices.items()
    }


def seated(values: Floats, seats: Integers) -> torch.Tensor:
    """In memory of torch's own, which is always aligned alike. An empty seat repeats a phone, and is never read."""
    return torch.tensor(values[seats], dtype=torch.float32)


def rows(inputs: sparse.csr_array, seats: Integers, read: bool) -> torch.Tensor:
    """Where the module does not read them, only their shape."""
    if not read:
        return torch.zeros((), dtype=torch.float32).expand(len(seats), inputs.shape[1])
    dense = torch.zeros(len(seats), inputs.shape[1], dtype=torch.float32)
    starts, places = select(inputs.indptr, seats % inputs.shape[0])
    dense.numpy()[owners(starts), inputs.indices[places]] = inputs.data[places]
    return dense
