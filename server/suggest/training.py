"""Training the suggestion network by federated averaging."""

import math
from functools import partial

import numpy as np

from fedmoji.common.arrays import Floats
from fedmoji.common.queries.suggest import EXAMPLE_STEP, MAX_EXAMPLES, SuggestUpdate
from fedmoji.common.suggest_model import MAX_WEIGHT, Layout, SuggestModel, layer_shapes, weight_count
from fedmoji.common.wire import pack
from fedmoji.server.averaging import Schedule, average
from fedmoji.server.study import Study
from fedmoji.server.suggest.tables import Counted, count

ROUNDS = 12
LOCAL_STEPS = 3

_EXAMPLES = 150_000  # from all phones together: more teach so few weights nothing more
_LOCAL_RATE = 1.0  # over all the steps of a round
_CLIP_NORM = 0.1
_SERVER_RATE = 12.0
_MOMENTUM = 0.6
_MOST_NOISE = 0.05  # that one round may leave in a weight


def untrained(study: Study) -> SuggestModel:
    """It costs nothing, and goes by the emoji in use and by each phone's own history."""
    tables = count(study, partial(Layout, date="early"), 0).tables
    return SuggestModel(tables=tables, weights=pack(np.zeros(weight_count("early"))), remark=study.remark)


def train(study: Study, counted: Counted, rounds: int, steps: int, rho: float) -> SuggestModel:
    examples = min(math.ceil(_EXAMPLES / counted.trainers / EXAMPLE_STEP) * EXAMPLE_STEP, MAX_EXAMPLES)

    def model(weights: Floats) -> SuggestModel:
        bounded = pack(np.clip(weights, -MAX_WEIGHT, MAX_WEIGHT))
        return SuggestModel(tables=counted.tables, weights=bounded, remark=study.remark)

    def update(weights: Floats) -> SuggestUpdate:
        return SuggestUpdate(
            model=model(weights),
            examples=examples,
            local_steps=steps,
            learning_rate=_LOCAL_RATE / steps,
            clip_norm=_CLIP_NORM,
        )

    # Only the hidden layer starts away from 0, so the untrained network leaves every expert its first trust.
    date = counted.tables.layout.date
    start, hidden = np.zeros(weight_count(date)), math.prod(layer_shapes(date)[0])
    start[:hidden] = np.random.default_rng(study.seed).normal(0, 0.5, hidden)
    # A small cohort takes short steps, and so stays near that start instead of wandering with the noise.
    noise = study.sums.sigma(rho / rounds) * _CLIP_NORM / counted.trainers
    rate = _SERVER_RATE / (1 + (_SERVER_RATE * noise / _MOST_NOISE) ** 2)
    schedule = Schedule(rounds, rate, _MOMENTUM, max(1, rounds // 4))
    weights = average(study, "suggestion training", start, update, counted.trainers, schedule, rho)
    return model(weights)
