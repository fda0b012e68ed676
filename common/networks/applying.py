"""A module on many rows that need no guard against each other's rounding: a phone's own, or invented ones."""

import contextlib
from collections.abc import Collection

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from fedmoji.common.arrays import Floats
from fedmoji.common.networks.anatomy import Anatomy
from fedmoji.common.networks.chance import seeded
from fedmoji.common.networks.forward import Forward, vectorises

_AT_ONCE = 2**22  # values


def probabilities(module: torch.nn.Module, inputs: sparse.csr_array) -> Floats:
    anatomy = Anatomy(module, inputs.shape[1])
    step = max(_AT_ONCE // (anatomy.activations + inputs.shape[1]), 1)
    parts = (inputs[first : first + step].toarray() for first in range(0, inputs.shape[0], step))
    logits = torch.cat([applied(anatomy, rows)[0] for rows in parts])
    return np.asarray(logits.softmax(dim=1).numpy())


def applied(anatomy: Anatomy, inputs: Floats, tapped: Collection[str] = ()) -> tuple[Tensor, dict[str, Tensor]]:
    """The logits, and the rows that the `tapped` products took, in float64. NaN where the module fails.

    It sees one row at a time, as in training.
    """
    rows = torch.tensor(inputs, dtype=torch.float32)
    products = {name: anatomy.products[name].width for name in tapped}
    widths = {name: anatomy.parameters[name].numel() // width for name, width in products.items()}
    logits = torch.full((len(rows), anatomy.outputs), np.nan, dtype=torch.float64)
    seen = {name: logits.new_full((len(rows), width), np.nan) for name, width in widths.items()}

    def fill(some: slice, together: bool) -> None:
        zeros = {name: rows.new_zeros(len(rows[some]), width) for name, width in products.items()}
        with seeded(0), torch.no_grad():
            logits[some], found = Forward(anatomy, together)(rows[some], {}, zeros, tapped)
            for name, values in found.items():
                seen[name][some] = values

    if vectorises(anatomy):
        with contextlib.suppress(Exception):
            fill(slice(None), together=True)
            return logits, seen
    for row in range(len(rows)):
        with contextlib.suppress(Exception):
            fill(slice(row, row + 1), together=False)
    return logits, seen
