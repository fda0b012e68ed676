"""Central DP-SGD with Opacus: a linear model on the same inputs. A phone is one example, so ε is per person too.

Its curator holds all the data and draws each batch in secret, so it may claim the amplification of Poisson
sampling. It also takes the number of trainers as public, and spends its whole ε on training.
"""

import warnings
from collections import deque
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from opacus.accountants.utils import get_noise_multiplier
from opacus.grad_sample import GradSampleModuleFastGradientClipping, register_norm_sampler
from opacus.optimizers import DPOptimizerFastGradientClipping
from opacus.utils.fast_gradient_clipping_utils import DPLossFastGradientClipping
from opacus.utils.uniform_sampler import UniformWithReplacementSampler
from scipy import sparse

from fedmoji.simulations.baselines.examples import Examples, Model

_EPOCHS = 10
_MOST_IN_A_BATCH = 4096
_CLIP_NORM = 0.5
_RATE = 0.5
_QUIET = 1000  # examples for each unit of noise, past which longer steps gain nothing
_MOMENTUM = 0.8
_CONSTANT_INPUT = 0.25  # in place of a bias, whose gradient would use up most of the clip norm


@dataclass(frozen=True)
class Mechanism:
    sample_rate: float
    steps: int
    noise_multiplier: float


class _Linear(torch.nn.Linear):
    """Opacus's own rule for its norms takes three times as long as the layer itself."""


@register_norm_sampler(_Linear)
def _norms(layer: _Linear, rows: list[torch.Tensor], back: torch.Tensor) -> dict[torch.Tensor, torch.Tensor]:
    return {layer.weight: torch.linalg.vector_norm(rows[0], dim=1) * torch.linalg.vector_norm(back, dim=1)}


def mechanism(trainers: int, epsilon: float, delta: float) -> Mechanism:
    batches = max(4, -(-trainers // _MOST_IN_A_BATCH))
    return Mechanism(1 / batches, _EPOCHS * batches, _noise_multiplier(batches, epsilon, delta))


def dp_sgd(trainers: Examples, epsilon: float, delta: float) -> Model:
    chosen = mechanism(len(trainers), epsilon, delta)
    chance = torch.Generator()
    chance.seed()  # the copies of a forked process would all draw the same from torch's own
    batch_size = chosen.sample_rate * len(trainers)
    layer = _Linear(trainers.inputs.shape[1] + 1, trainers.classes, bias=False)
    torch.nn.init.zeros_(layer.weight)
    module = GradSampleModuleFastGradientClipping(layer, max_grad_norm=_CLIP_NORM, loss_reduction="sum")
    # Less noise bears longer steps.
    rate = _RATE * min(batch_size / chosen.noise_multiplier, _QUIET) ** 0.5 / batch_size
    optimizer = DPOptimizerFastGradientClipping(
        torch.optim.SGD(layer.parameters(), rate, _MOMENTUM),
        noise_multiplier=chosen.noise_multiplier,
        max_grad_norm=_CLIP_NORM,
        expected_batch_size=None,
        loss_reduction="sum",
        generator=chance,
    )
    loss = DPLossFastGradientClipping(module, optimizer, torch.nn.CrossEntropyLoss(reduction="sum"), "sum")
    batches = UniformWithReplacementSampler(
        num_samples=len(trainers), sample_rate=chosen.sample_rate, generator=chance, steps=chosen.steps
    )
    constant = np.full((len(trainers), 1), _CONSTANT_INPUT)
    inputs = sparse.hstack([trainers.inputs, sparse.csr_array(constant)], "csr", np.float32)
    kept: deque[np.ndarray] = deque(maxlen=chosen.steps // 4)  # the mean of the last steps averages their noise
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Full backward hook")  # Opacus's hooks on a first layer
        for batch in batches:
            rows = torch.from_numpy(inputs[batch].toarray())
            optimizer.zero_grad()
            loss(module(rows), torch.from_numpy(trainers.labels[batch]).long()).backward()
            optimizer.step()
            kept.append(layer.weight.detach().numpy().copy())
    weights = np.mean(kept, axis=0, dtype=float).T
    return lambda examples: examples.inputs @ weights[:-1] + _CONSTANT_INPUT * weights[-1]


@lru_cache(maxsize=256)
def _noise_multiplier(batches: int, epsilon: float, delta: float) -> float:
    best = 2 - 2 * np.log(delta) / epsilon  # about the Rényi order that gives the least ε
    orders = np.unique(np.geomspace(max(2, best / 8), 2 * best, 16).round()).tolist()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Optimal order")  # said of the ends of the search, not of its result
        return float(
            get_noise_multiplier(
                target_epsilon=epsilon,
                target_delta=delta,
                sample_rate=1 / batches,
                steps=_EPOCHS * batches,
                epsilon_tolerance=epsilon / 200,
                alphas=orders,
            )
        )
