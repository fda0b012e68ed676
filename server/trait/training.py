"""What training any trait model takes and gives. The constants were fixed in advance; this package says how."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from fedmoji.common.arrays import Floats
from fedmoji.common.queries.trait import Linear, Neural
from fedmoji.common.trait_model import TraitModel
from fedmoji.server.averaging import Schedule
from fedmoji.server.study import Study
from fedmoji.server.trait.scores import Shape

NAME = "trait training"
CLIP_NORM = 0.4  # times the inputs' typical norm: a little over half of a first update
MOMENTUM = 0.85
REACH = 0.3  # the server's rate times the rounds, times the noise: the cleaner the gradient, the further to go
MAX_RATE = 32.0
SAMPLING_NOISE = 0.6  # a cohort has chance features even without privacy, as if each sum had this σ
ROUNDS = (20, 40)  # the fewest and the most


@dataclass(frozen=True)
class Lesson:
    label: str
    classes: tuple[str, ...]
    group: str | None
    groups: tuple[str, ...]
    min_emoji_messages: int
    rounds: int | None
    local_steps: int

    @property
    def reads(self) -> dict[str, Any]:
        """The fields of a `TraitQuery`."""
        return {"label": self.label, "classes": self.classes, "min_emoji_messages": self.min_emoji_messages}

    @property
    def steps(self) -> dict[str, Any]:
        """The fields of an `Update`."""
        return self.reads | {"local_steps": self.local_steps, "learning_rate": 1 / self.local_steps}

    def schedule(self, noise: float, norm: float = 1) -> Schedule:
        """For inputs of this typical norm."""
        rounds = self.rounds or int(np.clip(math.ceil(REACH / noise / MAX_RATE), *ROUNDS))
        return Schedule(rounds, min(REACH / noise / rounds, MAX_RATE) / norm**2, MOMENTUM, math.ceil(0.3 * rounds))


@dataclass(frozen=True)
class Learned:
    model: Linear | Neural  # as the phones are sent it
    stored: TraitModel
    shape: Shape
    class_counts: Floats  # of the trainers, noisy


def noise_of(study: Study, phones: float, rho: float) -> float:
    """That of a whole training in one weight's mean gradient, for a clip norm of 1."""
    return math.hypot(study.sums.sigma(rho), SAMPLING_NOISE) / phones
