"""Modules and feature functions such as users bring, untuned. Each maker takes the numbers of inputs and of classes."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

import fedmoji as fm
from fedmoji.common.vocabulary import INDEX

_COMMON = "😂 ❤️ 😭 😍 😊 🙏 👍 😘 🔥 💕 🎉 🇺🇸 👏 😎 ⚽ 💪 👇 ⬇️ ✅ 🚨 ➡️ 🌈 👉 ✊".split()  # noqa: SIM905
_UNITS = 10.0 ** np.random.default_rng(0).integers(-8, 9, len(_COMMON) + 4)


class Raw(nn.Module):
    """Its parameters are in no layer, so Opacus has no rule for it."""

    def __init__(self, inputs: int, classes: int, hidden: int = 16, spread: float | None = None) -> None:
        super().__init__()
        self.first = nn.Parameter(torch.randn(inputs, hidden) * (spread or inputs**-0.5))
        self.first_bias = nn.Parameter(torch.zeros(hidden))
        self.top = nn.Parameter(torch.randn(hidden, classes) * (spread or hidden**-0.5))
        self.top_bias = nn.Parameter(torch.zeros(classes))

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.tanh(inputs @ self.first + self.first_bias) @ self.top + self.top_bias


class Residual(nn.Module):
    def __init__(self, inputs: int, classes: int) -> None:
        super().__init__()
        self.first, self.top = nn.Linear(inputs, 32), nn.Linear(32, classes)
        self.block = nn.Sequential(nn.LayerNorm(32), nn.Linear(32, 64), nn.GELU(), nn.Linear(64, 32))

    def forward(self, inputs: Tensor) -> Tensor:
        hidden = self.first(inputs)
        return self.top(hidden + self.block(hidden))


class Embedded(nn.Module):
    def __init__(self, inputs: int, classes: int) -> None:
        super().__init__()
        self.table, self.top = nn.Embedding(inputs, 16), nn.Linear(16, classes)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.top(inputs @ self.table.weight)


class Rooted(nn.Module):
    def __init__(self, inputs: int, classes: int) -> None:
        super().__init__()
        self.rest = stack(inputs, classes, activation=nn.ReLU)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.rest(inputs.sqrt())


def stack(inputs: int, classes: int, hidden: int = 16, activation: type[nn.Module] = nn.Tanh) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), activation(), nn.Linear(hidden, classes))


def deep(inputs: int, classes: int) -> nn.Sequential:
    first = nn.Linear(inputs, 32), nn.ReLU(), nn.Dropout(0.2), nn.Linear(32, 32), nn.ReLU()
    return nn.Sequential(*first, *stack(32, classes, activation=nn.ReLU))


def counts(history: fm.History) -> np.ndarray:
    """As they are: of some emoji and of messages, then the mean length and hour."""
    others = history.messages, len(history.times), history.lengths.mean(), history.hours.mean()
    return np.array([*(history.counts[emoji] for emoji in _COMMON), *others])


def counts_in_odd_units(history: fm.History) -> np.ndarray:
    return counts(history) * _UNITS


def roots_of_shares(history: fm.History) -> np.ndarray:
    shares = np.zeros(len(INDEX))
    shares[[INDEX[emoji] for emoji in history.counts]] = list(history.counts.values())
    return np.sqrt(shares / shares.sum())


MODULES: dict[str, Callable[[int, int], nn.Module | None]] = {
    "built-in": lambda inputs, classes: None,
    "tanh": stack,
    "relu": lambda inputs, classes: stack(inputs, classes, 64, nn.ReLU),
    "deep": deep,
    "residual": Residual,
    "raw": Raw,
    "randn": lambda inputs, classes: Raw(inputs, classes, spread=1),
    "embedding": Embedded,
    "dropout-first": lambda inputs, classes: nn.Sequential(nn.Dropout(0.2), *stack(inputs, classes)),
    "norm-first": lambda inputs, classes: nn.Sequential(nn.LayerNorm(inputs), *stack(inputs, classes)),
    "root-first": Rooted,
}
FEATURES = {"counts": counts, "odd-units": counts_in_odd_units, "shares": roots_of_shares}
