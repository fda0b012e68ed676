"""The coordinates in which a module is trained, and in which a phone's vector is clipped.

Each parameter is divided by its gain. An *entry*, a matrix that takes the phone's inputs or what the module has made
of them, is also written with its bias as one layer on the row ((z - centre) * scale, CONSTANT_INPUT), as the built-in
model is. The vector has each entry, by inputs and then outputs, and then the other trained parameters.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from fedmoji.common.arrays import Floats
from fedmoji.common.networks.anatomy import Anatomy
from fedmoji.common.queries.trait import CONSTANT_INPUT, Entry
from fedmoji.common.wire import unpack


class Centred:
    """An entry's coordinates. Where it has no bias, z's part along the centre, `z @ along`, stands in for the 1.

    The methods take any leading dimensions.
    """

    def __init__(self, entry: Entry, anatomy: Anatomy) -> None:
        self.weight, self.by_output = anatomy.trained[entry.weight], entry.by_output
        self.bias = None if entry.bias is None else anatomy.trained[entry.bias]
        self.centre, self.scale = unpack(entry.scaling.centre), unpack(entry.scaling.scale)
        inputs, self.width = anatomy.parameters[self.weight].shape[:: -1 if entry.by_output else 1]
        if inputs != len(self.scale) or (self.bias and anatomy.parameters[self.bias].shape != (self.width,)):
            raise ValueError("an entry does not fit the module")
        offset = max(float(np.linalg.norm(self.centre * self.scale)), CONSTANT_INPUT)
        self.along = None if self.bias else self.centre * self.scale**2 / offset**2
        used = np.flatnonzero(self.scale)
        self._used = slice(None) if len(used) == inputs else torch.from_numpy(used)
        self.shape = len(used) + 1, self.width

    def scaled(self, rows: Tensor) -> Tensor:
        """The rows as the layer takes them."""
        along = None if self.along is None else (rows * rows.new_tensor(self.along)).sum(-1, keepdim=True)
        return self._scaled(rows, rows.new_ones(*rows.shape[:-1], 1) if along is None else along)

    def folded(self, weight: Tensor, bias: Tensor | None) -> Tensor:
        """The layer's gradient, from those of the matrix and the bias."""
        by_output = weight if self.by_output else weight.mT
        return (self.scaled(by_output) if bias is None else self._scaled(by_output, bias[..., None])).mT

    def unfolded(self, layer: Tensor) -> dict[str, Tensor]:
        """The change in the matrix and the bias, from that in the layer."""
        weight = layer.new_zeros(*layer.shape[:-2], self.width, len(self.scale))
        weight[..., self._used] = layer[..., :-1, :].mT
        weight *= layer.new_tensor(self.scale)
        bias = CONSTANT_INPUT * layer[..., -1, :] - (weight * layer.new_tensor(self.centre)).sum(-1)
        if self.along is not None:
            weight += bias[..., None] * layer.new_tensor(self.along)
        return {self.weight: weight if self.by_output else weight.mT} | ({self.bias: bias} if self.bias else {})

    def _scaled(self, rows: Tensor, ones: Tensor) -> Tensor:
        scaled = (rows - ones * rows.new_tensor(self.centre)).mul_(rows.new_tensor(self.scale))
        return torch.cat([scaled[..., self._used], CONSTANT_INPUT * ones], -1)


class Coordinates:
    """Raises if the entries do not fit the module."""

    def __init__(self, anatomy: Anatomy, entries: Sequence[Entry]) -> None:
        self._trained, centred = anatomy.trained, [Centred(entry, anatomy) for entry in entries]
        self.entries = {each.weight: each for each in centred}
        inside = [name for each in centred for name in (each.weight, each.bias) if name]
        if len(set(inside)) < len(inside):
            raise ValueError("a parameter is in two entries")
        # The vector's parts, in order.
        self.shapes: dict[str, tuple[int, ...]] = {name: each.shape for name, each in self.entries.items()}
        self.shapes |= {name: anatomy.parameters[name].shape for name in anatomy.trained if name not in inside}
        self.size = sum(map(math.prod, self.shapes.values()))

    def change(self, vector: Floats, gains: Sequence[float]) -> Floats:
        """In the trained parameters, end to end, from a vector such as a phone's."""
        parts = torch.tensor(vector).split([math.prod(shape) for shape in self.shapes.values()])
        changes: dict[str, Tensor] = {}
        for (name, shape), part, gain in zip(self.shapes.items(), parts, gains, strict=True):
            changes |= self.unfolded(name, gain * part.view(shape))
        return np.asarray(torch.cat([changes[name].flatten() for name in self._trained]).numpy())

    def folded(self, name: str, gradients: dict[str, Tensor]) -> Tensor:
        """A part's gradient, from those of the parameters."""
        entry = self.entries.get(name)
        return (
            entry.folded(gradients[name], gradients[entry.bias] if entry.bias else None) if entry else gradients[name]
        )

    def unfolded(self, name: str, change: Tensor) -> dict[str, Tensor]:
        """The change in the parameters, from that in a part."""
        return self.entries[name].unfolded(change) if name in self.entries else {name: change}
