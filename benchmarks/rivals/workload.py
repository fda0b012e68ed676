"""The job that every simulator is given. It imports neither PyTorch nor JAX."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

ROUNDS = 10  # that are timed
CHECKED = 20  # phones in the round without noise, which warms a rival up and shows that it computes the same


@dataclass(frozen=True)
class Workload:
    """In float32 and in memory, so that no rival spends time on its data."""

    inputs: np.ndarray  # a row for each phone
    labels: np.ndarray
    first: np.ndarray  # inputs by hidden units
    first_bias: np.ndarray
    top: np.ndarray  # hidden units by classes
    top_bias: np.ndarray
    clip_norm: float
    noise_multiplier: float

    def save(self, path: Path) -> None:
        np.savez(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Workload":
        with np.load(path) as stored:
            return cls(**{field.name: _plain(stored[field.name]) for field in fields(cls)})

    @property
    def weights(self) -> list[np.ndarray]:
        return [self.first, self.first_bias, self.top, self.top_bias]

    def change_to(self, weights: list[np.ndarray]) -> list[float]:
        """As one vector."""
        changes = [(after - before).ravel() for after, before in zip(weights, self.weights, strict=True)]
        return list(np.concatenate(changes).tolist())


def _plain(stored: np.ndarray) -> np.ndarray | float:
    return stored if stored.ndim else float(stored)
