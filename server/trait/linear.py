"""Training the built-in model."""

import numpy as np

from fedmoji.common.arrays import Floats
from fedmoji.common.queries.trait import Linear, LinearUpdate
from fedmoji.common.trait_model import TraitModel
from fedmoji.common.wire import pack
from fedmoji.server.averaging import average
from fedmoji.server.study import Study
from fedmoji.server.trait.inputs import built_in
from fedmoji.server.trait.scores import Shape
from fedmoji.server.trait.training import CLIP_NORM, NAME, Learned, Lesson, noise_of


def train(study: Study, lesson: Lesson, rho: float) -> Learned:
    inputs, classes = built_in(study, lesson, rho), len(lesson.classes)

    def model(weights: Floats) -> Linear:
        return Linear(scaling=inputs.scaling, outputs=classes, weights=pack(weights))

    def update(weights: Floats) -> LinearUpdate:
        return LinearUpdate(**lesson.steps, model=model(weights), clip_norm=CLIP_NORM * inputs.norm)

    schedule = lesson.schedule(noise_of(study, inputs.phones, inputs.rho), inputs.norm)
    start = np.zeros((inputs.scaling.used + 1) * classes)
    trained = model(average(study, NAME, start, update, inputs.phones, schedule, inputs.rho))
    shape = Shape(
        inputs=inputs.scaling.used,
        hidden=0,
        weights=trained.size,
        rounds=schedule.rounds,
        local_steps=lesson.local_steps,
    )
    return Learned(trained, TraitModel.linear(lesson.classes, *trained.folded), shape, inputs.class_counts)
