"""Training a user's own torch module."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch
from torch import nn

from fedmoji.common import features
from fedmoji.common.arrays import Floats
from fedmoji.common.code import Code
from fedmoji.common.errors import UserError
from fedmoji.common.networks.anatomy import Anatomy, seeded
from fedmoji.common.networks.modules import as_neural, built, layers_of, own_copy, require_separable
from fedmoji.common.queries.base import MAX_DIMENSION
from fedmoji.common.queries.trait import MAX_PARAMETERS, Neural, NeuralUpdate, Scaling, unscaled
from fedmoji.common.trait_model import TraitModel
from fedmoji.common.wire import pack, unpack
from fedmoji.server.averaging import average
from fedmoji.server.study import Study
from fedmoji.server.trait import inputs as surveying
from fedmoji.server.trait.gains import gains_of
from fedmoji.server.trait.inputs import Inputs
from fedmoji.server.trait.scores import Shape
from fedmoji.server.trait.training import CLIP_NORM, NAME, Learned, Lesson, noise_of

_MOST_WEIGHTS = MAX_DIMENSION // 2


def check(module: Any, inputs: int, classes: int | None) -> int:
    """Its number of outputs. Refuses, before anything is spent, a module that could not be trained."""
    require_separable(module)
    sizes = [values.numel() for values in (*module.parameters(), *module.buffers())]
    if sum(sizes) > _MOST_WEIGHTS or len(sizes) > MAX_PARAMETERS:
        raise UserError(
            f"`model=`: it has {sum(sizes):,} weights in {len(sizes):,} tensors, and the limits are {_MOST_WEIGHTS:,} "
            f"and {MAX_PARAMETERS:,}; under this much noise, a smaller model also learns better"
        )
    try:
        outputs = min(Anatomy(own_copy(module).train(training), inputs).outputs for training in (True, False))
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


def train(
    study: Study, lesson: Lesson, module: Any, hidden: int, function: Callable[..., Any] | None, width: int, rho: float
) -> Learned:
    own_module, classes = module, len(lesson.classes)
    with seeded(study.seed):
        module = _plain(width, hidden, classes) if module is None else own_copy(module)
    code = study.name_of(own_module) if is_code(module, width) else None
    name = study.name_of(function) if function else None
    inputs = surveying.own(study, lesson, name, width, rho) if name else surveying.built_in(study, lesson, rho)
    rounds = Rounds(as_neural(module, width, classes, code, name), study.code, lesson, inputs, study.seed)
    schedule = lesson.schedule(noise_of(study, inputs.phones, inputs.rho), inputs.norm)
    start = unpack(rounds.start.weights)
    trained = rounds.at(average(study, NAME, start, rounds.update, inputs.phones, schedule, inputs.rho, rounds.moved))
    shape = Shape(
        inputs=inputs.scaling.used,
        hidden=hidden,
        weights=len(start),
        rounds=schedule.rounds,
        local_steps=lesson.local_steps,
        module=None if own_module is None else _in_words(trained, own_module),
    )
    return Learned(trained, _stored(trained, study.code, lesson, list(module.state_dict())), shape, inputs.class_counts)


@dataclass
class Rounds:
    """Each round's query, and the way back from its vector to the module's weights."""

    start: Neural
    code: Code
    lesson: Lesson
    inputs: Inputs
    seed: int
    _round: int = 0
    _anatomy: Anatomy = field(init=False)
    _gains: list[float] = field(init=False)

    def at(self, weights: Floats) -> Neural:
        return self.start.model_copy(update={"weights": pack(weights)})

    def update(self, weights: Floats) -> NeuralUpdate:
        model, random = self.at(weights), np.random.default_rng([self.seed, self._round])
        self._round += 1
        with seeded(0):
            self._anatomy = anatomy = Anatomy(built(model, self.code).train(), model.inputs)
            gains = gains_of(anatomy, self.inputs, random)
        self._gains = gains.each
        return NeuralUpdate(
            **self.lesson.steps,
            model=model,
            scaling=self.inputs.scaling,
            gains=pack(gains.each),
            seed=int(random.integers(2**63)),
            size=anatomy.size(self.inputs.scaling.used),
            clip_norm=CLIP_NORM * gains.norm,
        )

    def moved(self, step: Floats) -> Floats:
        return unfolded(step, self._anatomy, self._gains, self.inputs.scaling)


def unfolded(step: Floats, anatomy: Anatomy, gains: list[float], scaling: Scaling) -> Floats:
    """From the vector of a `NeuralUpdate` to the change in its module's weights."""
    uncentred = Scaling(centre=bytes(len(scaling.centre)), scale=scaling.scale)
    changes: dict[str | None, Floats] = {}
    for name, gain in zip([*anatomy.entries, *anatomy.others], gains, strict=True):
        entry = anatomy.entries.get(name)
        size = (scaling.used + 1) * entry.width if entry else anatomy.parameters[name].numel()
        changes[name], step = gain * step[:size], step[size:]
        if entry:
            layer = changes[name].reshape(-1, entry.width)
            weights, changes[entry.bias] = unscaled(layer, scaling if entry.bias else uncentred)
            changes[name] = weights.T if entry.by_output else weights
    return np.concatenate([changes[name].ravel() for name in anatomy.trained])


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


def _stored(model: Neural, code: Code, lesson: Lesson, names: list[str]) -> TraitModel:
    """Under the user's own `names`, so that the file loads into their module."""
    with seeded(0):
        module = built(model, code).eval()
    tensors = (values for values in module.state_dict().values() if isinstance(values, torch.Tensor))
    state = {name: values.numpy().copy() for name, values in zip(names, tensors, strict=True)}
    inputs = tuple(map(str, range(model.inputs))) if model.features else features.NAMES
    stored = TraitModel(lesson.classes, state, model.layers, model.code, features=model.features, inputs=inputs)
    if model.layers:
        return stored
    from fedmoji.common.networks.applying import graph_of  # torch's exporter takes seconds to load

    return replace(stored, graph=graph_of(module, model.inputs))
