"""Training a user's own torch module."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import nn

from fedmoji.common import features
from fedmoji.common.arrays import Floats
from fedmoji.common.errors import UserError
from fedmoji.common.networks.anatomy import Anatomy
from fedmoji.common.networks.chance import seeded
from fedmoji.common.networks.coordinates import Coordinates
from fedmoji.common.networks.modules import anatomy_of, as_neural, layers_of, own_copy, require_separable
from fedmoji.common.queries.trait import MAX_PARAMETERS, MAX_WEIGHTS, Entry, Neural, NeuralUpdate
from fedmoji.common.trait_model import TraitModel
from fedmoji.common.wire import WIDEST, pack, unpack
from fedmoji.server.averaging import average
from fedmoji.server.study import Study
from fedmoji.server.trait import start
from fedmoji.server.trait.entries import entries_of
from fedmoji.server.trait.gains import gains_of
from fedmoji.server.trait.inputs import Inputs, built_in
from fedmoji.server.trait.own_inputs import own
from fedmoji.server.trait.scores import Shape
from fedmoji.server.trait.training import CLIP_NORM, NAME, Learned, Lesson, noise_of

_ROWS = 64  # invented ones, to try the module on
_REGAUGED = 4  # the gains are found anew in so many first rounds, where they change fastest, and then once in so many


def check(module: Any, inputs: int, classes: int | None) -> int:
    """Its number of outputs. Refuses, before anything is spent, a module that could not be trained."""
    require_separable(module)
    sizes = [values.numel() for values in (*module.parameters(), *module.buffers())]
    if sum(sizes) > MAX_WEIGHTS or len(sizes) > MAX_PARAMETERS:
        raise UserError(
            f"`model=`: it has {sum(sizes):,} weights in {len(sizes):,} tensors, and the limits are {MAX_WEIGHTS:,} "
            f"and {MAX_PARAMETERS:,}; under this much noise, a smaller model also learns better"
        )
    try:
        copied = own_copy(module)
    except Exception as error:
        raise UserError(f"`model=`: each phone trains a copy of it, and `copy.deepcopy` fails: {error}") from error
    try:
        outputs = min(Anatomy(copied.train(training), inputs).outputs for training in (True, False))
    except Exception as error:
        raise UserError(
            f"`model=`: it must map one phone's [1, {inputs}] inputs to [1, classes] logits: {error}"
        ) from error
    if outputs < 2 or outputs != (classes or outputs):
        raise UserError(
            f"`model=`: it gives {outputs} logits; give one for each class, which is {classes or '2 or more'}"
        )
    return outputs


def is_code(module: Any, inputs: int) -> bool:
    return layers_of(module, inputs) is None


@torch.inference_mode(False)
def train(
    study: Study, lesson: Lesson, module: Any, hidden: int, function: Callable[..., Any] | None, width: int, rho: float
) -> Learned:
    own_module, classes, random = module, len(lesson.classes), np.random.default_rng(study.seed)
    with seeded(study.seed):
        module = _plain(width, hidden, classes) if module is None else own_copy(module)
    code = study.name_of(own_module) if is_code(module, width) else None
    name = study.name_of(function) if function else None
    inputs = own(study, lesson, name, width, rho) if name else built_in(study, lesson, rho)

    model, rows = as_neural(module, width, classes, code, name), inputs.invented(_ROWS, random)
    anatomy = anatomy_of(model, module, training=False)
    entries = entries_of(anatomy, inputs, random)
    coordinates = Coordinates(anatomy, entries)
    if start.is_loud(anatomy, coordinates, rows):
        if not start.predicts(study, lesson, model, inputs):
            start.turn_down(anatomy, coordinates, inputs, rows)
            model = as_neural(anatomy.module, width, classes, code, name)
        inputs = replace(inputs, rho=inputs.rho * (1 - start.SHARE))

    schedule = lesson.schedule(noise_of(study, inputs.phones, inputs.rho), inputs.norm)
    rounds = _Rounds(model, module, entries, lesson, inputs, schedule.rate, random)
    trained = rounds.at(
        average(study, NAME, rounds.first, rounds.update, inputs.phones, schedule, inputs.rho, rounds.moved)
    )
    shape = Shape(
        inputs=inputs.scaling.used,
        hidden=hidden,
        weights=len(rounds.first),
        rounds=schedule.rounds,
        local_steps=lesson.local_steps,
        module=None if own_module is None else _in_words(trained, own_module),
    )
    return Learned(trained, _stored(trained, module, lesson, rows), shape, inputs.class_counts)


@dataclass
class _Rounds:
    """Each round's query, and the way back from its vector to the module's weights."""

    model: Neural
    template: nn.Module
    entries: tuple[Entry, ...]
    lesson: Lesson
    inputs: Inputs
    rate: float
    random: np.random.Generator

    def __post_init__(self) -> None:
        anatomy = anatomy_of(self.model, self.template, training=True)
        self._coordinates = Coordinates(anatomy, self.entries)
        self._round, self._probes = 0, int(self.random.integers(2**63))
        # `average` bounds what it is given, and the weight of a tiny input is rightly huge. So it counts in units.
        ones = self._coordinates.change(np.ones(self._coordinates.size), [1] * len(self._coordinates.shapes))
        self._units = np.maximum(np.maximum(np.abs(ones), np.abs(unpack(self.model.weights))), 1)
        self.first = unpack(self.model.weights) / self._units

    def at(self, weights: Floats) -> Neural:
        return self.model.model_copy(update={"weights": pack((weights * self._units).clip(-WIDEST, WIDEST))})

    def update(self, weights: Floats) -> NeuralUpdate:
        model = self.at(weights)
        if self._round < _REGAUGED or self._round % _REGAUGED == 0:
            anatomy = anatomy_of(model, self.template, training=True)
            self._gains = gains_of(anatomy, self._coordinates, self.inputs, self.rate, self._probes)
        self._round += 1
        return NeuralUpdate(
            **self.lesson.steps,
            model=model,
            entries=self.entries,
            gains=self._gains.each,
            seed=int(self.random.integers(2**63)),
            size=self._coordinates.size,
            clip_norm=CLIP_NORM * self._gains.norm,
        )

    def moved(self, step: Floats) -> Floats:
        return self._coordinates.change(step, self._gains.each) / self._units


def _plain(inputs: int, hidden: int, classes: int) -> nn.Module:
    if hidden:
        return nn.Sequential(nn.Linear(inputs, hidden), nn.Tanh(), nn.Linear(hidden, classes))
    layer = nn.Linear(inputs, classes)
    for values in layer.parameters():
        nn.init.zeros_(values)
    return nn.Sequential(layer)


def _in_words(model: Neural, module: nn.Module) -> str:
    spelled = [f"{layer.kind}({layer.width})" if layer.width else layer.kind for layer in model.layers or ()]
    return ", ".join(spelled) or type(module).__name__


def _stored(model: Neural, template: nn.Module, lesson: Lesson, rows: Floats) -> TraitModel:
    """Under the names in the user's own state dict, so that the file loads into their module."""
    module = anatomy_of(model, template, training=False).module
    tensors = (values.numpy().copy() for values in module.state_dict().values())
    state = dict(zip(template.state_dict(), tensors, strict=True))
    inputs = tuple(map(str, range(model.inputs))) if model.features else features.NAMES
    stored = TraitModel(lesson.classes, state, model.layers, model.code, features=model.features, inputs=inputs)
    if model.layers:
        return stored
    from fedmoji.common.networks import exporting  # onnx takes most of a second to load

    return replace(stored, graph=exporting.graph_of(module, rows))
