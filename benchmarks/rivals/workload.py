"""The job that every simulator is given. It imports neither PyTorch nor JAX."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

ROUNDS = 10  # that are timed
CHECKED = 20  # phones in the round without noise, which warms a rival up and shows that it computes the same


@dataclass(frozen=True)
class Workload:
    """In float32 and in memory, so that no rival spends time on its data."""

    inputs: np.ndarray  # a row for each phone
    labels: np.ndarray
    # A linear model's one matrix, or a network's matrix and bias for each of two layers. A matrix has a row an input.
    weights: list[np.ndarray]
    clip_norm: float
    noise_multiplier: float = 1.0

    def save(self, path: Path) -> None:
        np.savez(path, self.inputs, self.labels, self.clip_norm, self.noise_multiplier, *self.weights)

    @classmethod
    def load(cls, path: Path) -> "Workload":
        with np.load(path) as stored:
            inputs, labels, clip_norm, noise_multiplier, *weights = stored.values()
        return cls(inputs, labels, weights, float(clip_norm), float(noise_multiplier))

    def change_to(self, weights: list[np.ndarray]) -> list[float]:
        """As one vector."""
        changes = [(after - before).ravel() for after, before in zip(weights, self.weights, strict=True)]
        return list(np.concatenate(changes).tolist())
