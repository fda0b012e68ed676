"""The job that every simulator is given, and the network as a user of PyTorch would write it."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import torch

ROUNDS = 10  # that are timed
CHECKED = 20  # phones in the round without noise, which warms a rival up and shows that it computes the same


@dataclass(frozen=True)
class Workload:
    """In float32, with the inputs centred and scaled beforehand, so that no rival spends time on either."""

    inputs: np.ndarray  # a row for each phone; the last column is the constant input
    labels: np.ndarray
    first: np.ndarray  # inputs by hidden units
    top: np.ndarray  # hidden units by classes
    bias: np.ndarray
    gain: float  # on the hidden units' outputs
    constant: float  # on the bias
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
        return [self.first, self.top, self.bias]

    def change_to(self, weights: list[np.ndarray]) -> list[float]:
        """As one vector, in the product's order."""
        changes = [(after - before).ravel() for after, before in zip(weights, self.weights, strict=True)]
        return list(np.concatenate(changes).tolist())


def _plain(stored: np.ndarray) -> np.ndarray | float:
    return stored if stored.ndim else float(stored)


class Network(torch.nn.Module):
    def __init__(self, workload: Workload) -> None:
        super().__init__()
        self.first, self.top, self.bias = (torch.nn.Parameter(torch.tensor(part)) for part in workload.weights)
        self.gain, self.constant = workload.gain, workload.constant

    def loss(self, inputs: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        logits = torch.addmm(self.bias, torch.tanh(inputs @ self.first), self.top, beta=self.constant, alpha=self.gain)
        return torch.nn.functional.cross_entropy(logits, labels)

    def metrics(self, inputs: torch.Tensor, labels: torch.Tensor) -> dict[str, float]:
        """pfl asks for these; no timed round evaluates."""
        return {}

    def arrays(self) -> list[np.ndarray]:
        return [part.detach().numpy() for part in self.parameters()]
