"""How far each of a module's parameters moves in a step, so that one clip norm and one rate suit any module.

The server tries the module on invented inputs, which costs no privacy. An entry then gets the gain with which it moves
the logits as the built-in model's weights would. Every other parameter moves all phones' logits much alike, as a bias
does, so it gets as little of the clip norm as the built-in model's bias.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch

from fedmoji.common.arrays import Floats
from fedmoji.common.networks.anatomy import Anatomy
from fedmoji.common.queries.trait import CONSTANT_INPUT
from fedmoji.server.trait.inputs import Inputs

_PROBES = 24
_OTHERS = 2 * CONSTANT_INPUT**2  # the curvature of all other parameters together
_MOST = 10.0  # a parameter that does nothing yet must not get a gain without end


@dataclass(frozen=True)
class Gains:
    each: list[float]  # for the entries, then for the other parameters
    norm: float  # of the logits' gradient, after the gains


def gains_of(anatomy: Anatomy, inputs: Inputs, random: np.random.Generator) -> Gains:
    names, parameters = [*anatomy.entries, *anatomy.others], dict(anatomy.module.named_parameters())
    rows = torch.tensor(inputs.invented(_PROBES, random), dtype=torch.float32)
    found = []
    for row in rows:
        first, second = random.choice(anatomy.outputs, 2, replace=False)
        logits = anatomy.logits(row, parameters, {})[0]
        margin = (logits[first] - logits[second]) / math.sqrt(2)
        found.append(torch.autograd.grad(margin, [parameters[name] for name in names], materialize_grads=True))
    gains, squared = [], 0.0
    for name, gradients in zip(names, zip(*found, strict=True), strict=True):
        slopes = torch.stack(gradients).flatten(1).nan_to_num(0, 0, 0).double()
        kernel: Floats = (slopes @ slopes.T).numpy() / _PROBES
        if name in anatomy.entries:
            reach = float(np.sum(np.diag(kernel) / np.maximum(rows.square().sum(dim=1).numpy(), 1e-12)))
            gains.append(_gain(1 / len(anatomy.entries), reach))
            squared += gains[-1] ** 2 * reach * inputs.norm**2
        else:
            # The margins' signs are arbitrary, and do not change the kernel's eigenvalues.
            gains.append(_gain(_OTHERS / len(anatomy.others), float(np.linalg.eigvalsh(kernel)[-1])))
            squared += gains[-1] ** 2 * float(np.trace(kernel))
    return Gains(gains, max(math.sqrt(squared), 1e-3))


def _gain(wanted: float, found: float) -> float:
    return math.sqrt(wanted / max(found, wanted / _MOST**2))
