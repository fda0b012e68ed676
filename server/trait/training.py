"""Training the trait model: a private mean to centre on, then rounds of federated averaging."""

from dataclasses import dataclass

import numpy as np

from common import features
from common.arrays import Floats
from common.queries.trait import InputMean, Network, TraitUpdate, layer_shapes
from common.wire import pack
from server.averaging import Schedule, average
from server.study import Study

MEAN_SHARE = 0.15
COUNT_WEIGHT = 0.5


@dataclass(frozen=True)
class Trained:
    network: Network
    class_counts: Floats  # of the trainers, noisy
    count_sigma: float
    rounds: int
    local_steps: int


def train(study: Study, rho: float) -> Trained:
    settings, classes = study.settings, study.classes
    mean_query = InputMean(
        classes=classes,
        min_emoji_messages=settings.min_emoji_messages,
        count_weight=COUNT_WEIGHT,
        clip_norm=1.25,
    )
    total = study.sums.ask("input mean", mean_query, MEAN_SHARE * rho)
    assert total
    counts, count_sigma = total.values[features.COUNT :] / COUNT_WEIGHT, total.sigma / COUNT_WEIGHT
    phones = max(counts.sum(), 2 * count_sigma, 1)
    sums = total.values[: features.COUNT]
    centre = np.where(sums > 2 * total.sigma, sums / phones, 0)
    centre /= max(1, np.linalg.norm(centre))
    scale = np.ones(features.COUNT)
    hidden, steps, rounds = settings.hidden or 0, settings.local_steps or 1, settings.rounds or 20

    def network(weights: Floats) -> Network:
        return Network(
            centre=pack(centre), scale=pack(scale), hidden=hidden, outputs=len(classes), weights=pack(weights)
        )

    def update(weights: Floats) -> TraitUpdate:
        return TraitUpdate(
            classes=classes,
            min_emoji_messages=settings.min_emoji_messages,
            network=network(weights),
            local_steps=steps,
            learning_rate=1 / steps,
            clip_norm=0.5,
        )

    size = sum(a * b for a, b in layer_shapes(features.COUNT, hidden, len(classes)))
    start = np.random.default_rng(study.seed).normal(0, 0.3 if hidden else 0, size)
    schedule = Schedule(rounds, 4.0, 0.8, max(1, rounds // 4))
    weights = average(study, "trait training", start, update, phones, schedule, (1 - MEAN_SHARE) * rho)
    return Trained(network(weights), counts, count_sigma, rounds, steps)
