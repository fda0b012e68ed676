"""Training the built-in model."""

import numpy as np

from fedmoji.common.arrays import Floats
from fedmoji.common.queries.trait import CONSTANT_INPUT, Linear, LinearUpdate
from fedmoji.common.trait_model import TraitModel
from fedmoji.common.wire import pack, unpack
from fedmoji.server.averaging import Schedule, average
from fedmoji.server.study import Study
from fedmoji.server.trait.habits import log_prior
from fedmoji.server.trait.inputs import built_in
from fedmoji.server.trait.preconditioning import summaries_for
from fedmoji.server.trait.scores import Shape
from fedmoji.server.trait.training import CLIP_NORM, NAME, Learned, Lesson, noise_of

_CALM_NOISE = (0.003, 0.008)  # between these, the schedule turns into that for a small cohort
_CALM_MOMENTUM, _CALM_REACH = 0.3, 0.5  # the reach is beside the usual one


def train(study: Study, lesson: Lesson, rho: float) -> Learned:
    inputs, classes = built_in(study, lesson, rho), len(lesson.classes)
    noise = noise_of(study, inputs.phones, inputs.rho)
    summaries, norm = summaries_for(unpack(inputs.scaling.centre), inputs.breadth, noise, inputs.norm)

    def model(weights: Floats) -> Linear:
        return Linear(scaling=inputs.scaling, summaries=summaries, outputs=classes, weights=pack(weights))

    def update(weights: Floats) -> LinearUpdate:
        return LinearUpdate(**lesson.steps, model=model(weights), clip_norm=CLIP_NORM * norm)

    schedule = _schedule(lesson, noise, norm)
    start = np.zeros((Linear.rows(inputs.scaling, summaries), classes))
    start[inputs.scaling.used] = log_prior(inputs.class_counts) / CONSTANT_INPUT
    trained = model(average(study, NAME, start.ravel(), update, inputs.phones, schedule, inputs.rho))
    shape = Shape(
        inputs=inputs.scaling.used,
        hidden=0,
        weights=trained.size,
        rounds=schedule.rounds,
        local_steps=lesson.local_steps,
    )
    return Learned(trained, TraitModel.linear(lesson.classes, *trained.folded), shape, inputs.class_counts)


def _schedule(lesson: Lesson, noise: float, norm: float) -> Schedule:
    """Momentum and averaging give the last rounds little say. Where the noise is large, all must count alike."""
    usual, calm = lesson.schedule(noise, norm), float(np.interp(np.log(noise), np.log(_CALM_NOISE), (0, 1)))
    rounds = lesson.rounds or round(usual.rounds * (1 - calm / 2))
    momentum = usual.momentum + calm * (_CALM_MOMENTUM - usual.momentum)
    faster = usual.rounds / rounds * (1 + calm * (_CALM_REACH * (1 - momentum) / (1 - usual.momentum) - 1))
    return Schedule(rounds, usual.rate * faster, momentum, max(round(usual.kept * (1 - 0.8 * calm)), 1))
