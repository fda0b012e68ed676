"""How far each part of a module moves in a step, so that one clip norm and one rate suit any module.

The server tries the module on invented inputs, which costs no privacy. An entry then gets the gain with which it moves
the logits as the built-in model's weights would. Every other parameter moves all phones' logits much alike, as a bias
does, so it gets as little of the clip norm as the built-in model's bias.
"""

import contextlib
import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from fedmoji.common.arrays import Floats
from fedmoji.common.networks.anatomy import Anatomy
from fedmoji.common.networks.chance import seeded
from fedmoji.common.networks.coordinates import Coordinates
from fedmoji.common.networks.forward import Forward, for_each
from fedmoji.common.queries.trait import CONSTANT_INPUT
from fedmoji.common.wire import unpack
from fedmoji.server.trait.inputs import Inputs

_PROBES = 32
_OTHERS = CONSTANT_INPUT**2  # the curvature of all other parameters together
_STABLE = 4.0  # the most that the entries' curvature times the server's rate may be
_MOST = 10.0  # a parameter that does nothing yet must not get a gain without end


@dataclass(frozen=True)
class Gains:
    each: tuple[float, ...]  # by part
    norm: float  # of the logits' gradient, after the gains


def gains_of(anatomy: Anatomy, coordinates: Coordinates, inputs: Inputs, rate: float, seed: int) -> Gains:
    random = np.random.default_rng(seed)
    rows = inputs.invented(_PROBES, random)
    scaled = (rows - unpack(inputs.scaling.centre)) * unpack(inputs.scaling.scale)
    typical = max(float(np.sum(scaled**2)) / len(rows), 1e-6)
    slopes = _slopes(anatomy, coordinates, rows, random)
    if not slopes:  # the module takes only such inputs as its own function gives
        return Gains((1.0,) * len(coordinates.shapes), inputs.norm)
    learners = list(coordinates.entries) or [max(slopes, key=lambda name: slopes[name].numel())]
    gains, squared = {}, 0.0
    for name, slope in slopes.items():
        flat = slope.reshape(len(slope), -1)
        kernel = (flat @ flat.T).double().nan_to_num(0, 0, 0).numpy() / len(flat)
        reach = float(np.trace(kernel))
        # The margins' signs are arbitrary, and do not change the kernel's eigenvalues.
        if name in learners:
            reach /= typical
            # What the probes share. With its diagonal, the kernel of so few would overstate that.
            shared = float(np.linalg.eigvalsh(kernel - np.diag(np.diag(kernel)))[-1]) / typical * inputs.norm**2
            gains[name] = min(_gain(1 / len(learners), reach), _gain(_STABLE / rate / len(learners), shared))
            reach *= inputs.norm**2
        else:
            gains[name] = _gain(_OTHERS / (len(slopes) - len(learners)), float(np.linalg.eigvalsh(kernel)[-1]))
        squared += gains[name] ** 2 * reach
    return Gains(tuple(gains.values()), max(math.sqrt(squared), 1e-3))


def _slopes(anatomy: Anatomy, coordinates: Coordinates, rows: Floats, random: np.random.Generator) -> dict[str, Tensor]:
    """By part and row, the gradient of the margin between two classes. A row that the module fails on is left out."""
    found = []
    trained = for_each({name: anatomy.parameters[name] for name in anatomy.trained}, 1)
    own = {name: values.requires_grad_() for name, values in trained.items()}
    with seeded(int(random.integers(2**63))):
        for row in torch.tensor(rows, dtype=torch.float32):
            first, second = random.choice(anatomy.outputs, 2, replace=False)
            with contextlib.suppress(Exception):
                logits = Forward(anatomy, together=False)(row[None], own, {})[0][0]
                if (margin := (logits[first] - logits[second]) / math.sqrt(2)).isfinite():
                    found.append(torch.autograd.grad(margin, list(own.values()), materialize_grads=True))
    if not found:
        return {}
    gradients = {name: torch.cat(each) for name, each in zip(own, zip(*found, strict=True), strict=True)}
    return {name: coordinates.folded(name, gradients) for name in coordinates.shapes}


def _gain(wanted: float, found: float) -> float:
    return math.sqrt(wanted / max(found, wanted / _MOST**2))
