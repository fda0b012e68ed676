"""The change in a layer that takes the phones' inputs.

A phone has one example, so every step changes that layer by a multiple of the same input. The change is then an outer
product: its norm and the phones' sum follow from the two factors, and no phone's copy of the layer is ever formed
(ghost clipping, Li et al. 2022, here over several steps). SciPy's sparse products take each row by itself.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from fedmoji.common.arrays import Floats, Integers
from fedmoji.common.queries.trait import CONSTANT_INPUT

_FEW_COLUMNS = 4  # up to here, SciPy multiplies faster a column at a time


@dataclass(frozen=True)
class Scaled:
    """Each phone's (inputs - centre) * scale, then a constant. It is never formed, since the inputs are sparse."""

    inputs: sparse.csr_array
    centre: Floats
    scale: Floats
    ones: Floats | float = 1.0  # each phone's multiple of the centre and the constant; see `networks.coordinates`

    @cached_property
    def squared_norms(self) -> Floats:
        inputs, weight = self.inputs, self.scale**2
        squares = sparse.csr_array((inputs.data**2, inputs.indices, inputs.indptr), inputs.shape)
        rest = np.sum(weight * self.centre**2) + CONSTANT_INPUT**2
        return np.asarray(squares @ weight - self.ones * 2 * (inputs @ (weight * self.centre)) + self.ones**2 * rest)

    @cached_property
    def by_input(self) -> sparse.csc_array:
        return self.inputs.T

    @cached_property
    def used(self) -> tuple[Integers, Floats, Floats]:
        """The inputs that have a scale, and columns of their centres and scales."""
        used = np.flatnonzero(self.scale)
        return used, self.centre[used, None], self.scale[used, None]


@dataclass(frozen=True)
class LayerChanges:
    """For each phone, the outer product of its scaled inputs and its row of `factors`."""

    scaled: Scaled
    factors: Floats

    def squared_norms(self) -> Floats:
        return np.asarray(self.scaled.squared_norms * np.einsum("pu,pu->p", self.factors, self.factors))

    def weighted_sum(self, weights: Floats) -> Floats:
        scaled, (used, centre, scale) = self.scaled, self.scaled.used
        total = (weights * scaled.ones) @ self.factors
        rows = product(scaled.by_input, self.factors * weights[:, None]).take(used, axis=0)
        rows -= centre * total
        rows *= scale
        return np.concatenate([rows.ravel(), CONSTANT_INPUT * total])


def product(matrix: sparse.sparray, columns: Floats) -> Floats:
    if columns.shape[1] > _FEW_COLUMNS:
        return np.asarray(matrix @ columns)
    return np.array([matrix @ column for column in columns.T]).T
