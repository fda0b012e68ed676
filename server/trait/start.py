"""The weights that a module's training starts from.

Under noise, training cannot undo what random weights add to each phone's logits, nor free a unit that raw counts
saturate. So weights that are loud and predict nothing are turned down first. Those of a trained module stay.
"""

import math

import numpy as np
import torch
from torch import Tensor

from fedmoji.common.arrays import Floats
from fedmoji.common.networks.anatomy import Anatomy
from fedmoji.common.networks.applying import applied
from fedmoji.common.networks.coordinates import Centred, Coordinates
from fedmoji.common.queries.trait import Brier, Neural
from fedmoji.server.study import Study
from fedmoji.server.trait.inputs import Inputs
from fedmoji.server.trait.training import Lesson

SHARE = 0.03  # of the ρ, to see whether loud weights predict
_LOUD = 0.1  # the spread of the logits over phones; a trained model's is about 1
_SATURATING = 2.0  # the root mean square of an entry's product
_QUIET = 0.02  # the spread of an entry's product, about as under torch's defaults on the built-in inputs
_BETTER = 0.02  # in Brier score


def is_loud(anatomy: Anatomy, coordinates: Coordinates, rows: Floats) -> bool:
    tapped = [name for name in coordinates.entries if name in anatomy.products]
    logits, seen = applied(anatomy, rows, tapped)
    products = (seen[name] @ _by_input(anatomy, coordinates.entries[name]) for name in tapped)
    return _spread(logits) > _LOUD or any(each.square().nanmean() > _SATURATING**2 for each in products)


def predicts(study: Study, lesson: Lesson, model: Neural, inputs: Inputs) -> bool:
    """Whether the module is clearly better, on the trainers, than the classes' shares. It costs `SHARE`."""
    total = study.sums.ask("starting weights", Brier(**lesson.reads, model=model), SHARE * inputs.rho)
    if total is None:
        return True
    shares = np.maximum(inputs.class_counts, 1) / np.maximum(inputs.class_counts, 1).sum()
    return bool((total.values[0] + total.sigma) / inputs.phones + _BETTER < -shares @ shares)


def turn_down(anatomy: Anatomy, coordinates: Coordinates, inputs: Inputs, rows: Floats) -> None:
    """In place. An entry's matrix is taken as meant for centred and scaled inputs, and made small."""
    for entry in coordinates.entries.values():
        layer = torch.zeros(entry.shape, dtype=torch.float64)
        layer[:-1] = _by_input(anatomy, entry)[torch.from_numpy(entry.scale > 0)]
        layer *= _QUIET / inputs.norm / layer.square().mean().sqrt().clamp(min=1e-30)
        anatomy.parameters[entry.weight].zero_()
        for name, change in entry.unfolded(layer).items():
            anatomy.parameters[name].add_(change)
    if not coordinates.entries:
        largest = max((anatomy.parameters[name] for name in anatomy.trained), key=Tensor.numel)
        largest *= _QUIET / max(_spread(applied(anatomy, rows)[0]), _QUIET)


def _by_input(anatomy: Anatomy, entry: Centred) -> Tensor:
    matrix = anatomy.parameters[entry.weight].double()
    return matrix.T if entry.by_output else matrix


def _spread(logits: Tensor) -> float:
    odds = logits - logits.mean(dim=1, keepdim=True)
    return math.sqrt((odds - odds.nanmean(dim=0)).square().nanmean().nan_to_num(0))
