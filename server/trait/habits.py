"""Reads the noisy sum of an `InputMean`: how many trainers each class has, and their inputs other than emoji."""

from dataclasses import dataclass

import numpy as np

from fedmoji.common import features
from fedmoji.common.arrays import Floats
from fedmoji.common.queries.trait import InputMean
from fedmoji.server.popularity import Popularity
from fedmoji.server.sums import NoisySum

_WEIGHTS = np.array(InputMean.WEIGHTS)
# What is expected of each mean before any data, and by how much cohorts differ: the rate, the other habits, the curve.
_CURVE = len(features.RATE_KNOTS)
_USUAL = np.r_[0.05, np.full(len(features.HABITS) - _CURVE - 1, 0.08), np.full(_CURVE, 0.3 / _CURVE)]
_DOUBT = np.r_[0.02, np.full(len(features.HABITS) - 1, 0.05)]


@dataclass(frozen=True)
class Habits:
    sums: Floats  # by class: `features.HABITS`, then the breadth
    noise: Floats  # the σ of each
    counts: Floats  # by class
    count_noise: float
    breadth: float

    @classmethod
    def of(cls, total: NoisySum, expected: float, popularity: Popularity) -> "Habits":
        """`expected` is about how many trainers there are at most."""
        rows, noise = total.values.reshape(-1, len(_WEIGHTS)) / _WEIGHTS, total.sigma / _WEIGHTS
        counts = np.clip(rows[:, -1], max(noise[-1], 0.5), max(expected, noise[-1], 1))
        trust = 1 / (1 + len(rows) * (noise[-2] / counts.sum()) ** 2)
        breadth = trust * rows[:, -2].sum() / counts.sum() + (1 - trust) * popularity.breadth
        return cls(rows[:, :-1], noise[:-1], counts, noise[-1], max(breadth, 1))

    @property
    def phones(self) -> float:
        return float(self.counts.sum())

    @property
    def means(self) -> Floats:
        """Of `features.HABITS`."""
        noise = len(self.sums) * (self.noise[:-1] / self.phones) ** 2
        measured = self.sums[:, :-1].sum(axis=0) / self.phones
        return np.clip(_USUAL + (measured - _USUAL) * _DOUBT**2 / (_DOUBT**2 + noise), 0, 0.2)

    def centre(self, scores: Floats) -> Floats:
        """Of all inputs."""
        centre = np.zeros(features.COUNT)
        centre[features.PREFERENCE], centre[features.HABITS] = scores, self.means
        return centre


def log_prior(counts: Floats) -> Floats:
    logs = np.log(np.maximum(counts, 0.5))
    return np.asarray(logs - logs.mean())
