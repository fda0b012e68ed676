"""Training the trait model: a private mean of the inputs, then rounds of federated averaging.

The constants were fixed in advance; docs/learning.md says on which data.
"""

import math
from dataclasses import dataclass

import numpy as np

from fedmoji.common import features
from fedmoji.common.arrays import Floats
from fedmoji.common.queries.trait import CONSTANT_INPUT, InputMean, Network, TraitUpdate, hidden_scale, layer_shapes
from fedmoji.common.wire import pack
from fedmoji.server.averaging import Schedule, average
from fedmoji.server.study import Study
from fedmoji.server.trait.preconditioning import denoised, scale_for, typical_norm

MEAN_SHARE = 0.1  # of the task's ρ
COUNT_WEIGHT = 0.5
MEAN_CLIP_NORM = 1.25

CLIP_NORM = 0.4  # times the inputs' typical norm: a little over half of a first update
MOMENTUM = 0.85
REACH = 0.3  # the server's rate times the rounds, times the noise: the cleaner the gradient, the further to go
MAX_RATE = 32.0
SAMPLING_NOISE = 0.6  # a cohort has chance features even without privacy, as if each sum had this σ
ROUNDS = (20, 40)  # the fewest and the most


@dataclass(frozen=True)
class Trained:
    network: Network
    class_counts: Floats  # of the trainers, noisy
    rounds: int
    local_steps: int


def train(study: Study, rho: float) -> Trained:
    settings, classes = study.settings, study.classes
    centre, class_counts, phones, rho = _input_mean(study, rho)
    noise = math.hypot(study.sums.sigma(rho), SAMPLING_NOISE) / phones
    scale = scale_for(centre, noise)
    norm = typical_norm(centre, scale)

    hidden, local_steps = settings.hidden or 0, settings.local_steps or 1
    rounds = settings.rounds or int(np.clip(math.ceil(REACH / noise / MAX_RATE), *ROUNDS))
    shapes = layer_shapes(int(np.count_nonzero(scale.astype(np.float32))), hidden, len(classes))

    def network(weights: Floats) -> Network:
        arrays = {"centre": pack(centre), "scale": pack(scale), "weights": pack(weights)}
        return Network(hidden=hidden, outputs=len(classes), **arrays)

    def update(weights: Floats) -> TraitUpdate:
        return TraitUpdate(
            classes=classes,
            min_emoji_messages=settings.min_emoji_messages,
            network=network(weights),
            local_steps=local_steps,
            learning_rate=1 / local_steps,
            clip_norm=CLIP_NORM * norm,
        )

    rate = min(REACH / noise / rounds, MAX_RATE) / norm**2
    schedule = Schedule(rounds, rate, MOMENTUM, kept=math.ceil(0.3 * rounds))
    weights = average(study, "trait training", _first_weights(shapes, study.seed), update, phones, schedule, rho)
    return Trained(network(weights), class_counts, rounds, local_steps)


def _input_mean(study: Study, rho: float) -> tuple[Floats, Floats, float, float]:
    """The trainers' mean input, their count by class and in all, and the ρ that is left."""
    query = InputMean(
        classes=study.classes,
        min_emoji_messages=study.settings.min_emoji_messages,
        count_weight=COUNT_WEIGHT,
        clip_norm=MEAN_CLIP_NORM,
    )
    total = None
    while total is None:  # training cannot do without it, so a lost release is bought anew
        total = study.sums.ask("input mean", query, MEAN_SHARE * rho)
        rho *= 1 - MEAN_SHARE
    counts = total.values[features.COUNT :] / COUNT_WEIGHT
    phones = max(counts.sum(), 2 * total.sigma / COUNT_WEIGHT, 1)
    centre = denoised(total.values[: features.COUNT], total.sigma) / phones
    return centre / max(1, np.linalg.norm(centre)), counts, phones, rho


def _first_weights(shapes: list[tuple[int, int]], seed: int) -> Floats:
    """Either network starts with no opinion. Hidden units differ by their biases and their top weights."""
    first = np.zeros(shapes[0])
    if len(shapes) == 1:
        return first.ravel()
    random, (hidden, classes) = np.random.default_rng(seed), (shapes[0][1], shapes[1][1])
    bias = random.normal(0, 0.5, hidden)
    top = random.normal(size=(hidden, classes))
    top -= top.mean(axis=1, keepdims=True)
    # Of a size that passes gradients down unchanged, so that one rate and one clip norm suit both networks.
    top *= math.sqrt(classes - 1) / np.linalg.norm(top * (1 - np.tanh(bias) ** 2)[:, None])
    first[-1] = bias / CONSTANT_INPUT
    return np.concatenate([first.ravel(), top.ravel() / hidden_scale(hidden), -np.tanh(bias) @ top / CONSTANT_INPUT])
