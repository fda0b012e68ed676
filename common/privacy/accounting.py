"""Costs in zero-concentrated differential privacy (Bun and Steinke 2016), and what they are as (ε, δ)."""

import enum
import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from scipy.optimize import brentq

_ORDERS = 1 + np.geomspace(1e-5, 1e7, 6000)

# A budget is calibrated this much short, so that the rounding in adding up its parts never passes ε.
ROUNDING = 1e-9


class Audience(enum.StrEnum):
    """Whose data a release reads. A phone is a trainer or an evaluator for a whole run."""

    EVERYONE = "everyone"
    TRAINERS = "trainers"
    EVALUATORS = "evaluators"


def cost(noise_multiplier: float) -> float:
    """The ρ of one Gaussian release; the discrete Gaussian has the same (Canonne et al. 2020, theorem 14)."""
    return 1 / (2 * noise_multiplier**2)


def noise_multiplier(rho: float) -> float:
    return 1 / math.sqrt(2 * rho)


def exposure(costs: Iterable[tuple[Audience, float]]) -> dict[Audience, float]:
    """What these releases cost a trainer, and an evaluator.

    Each may be chosen after seeing the earlier ones, as long as neither total passes a bound that was fixed
    at the start (Feldman and Zrnic 2021).
    """
    listed = list(costs)
    return {
        role: math.fsum(rho for audience, rho in listed if audience in (role, Audience.EVERYONE))
        for role in (Audience.TRAINERS, Audience.EVALUATORS)
    }


def epsilon_of(rho: float, delta: float) -> float:
    """ρ-zCDP is Rényi DP of αρ at every order α; Opacus converts that."""
    from opacus.accountants.analysis.rdp import get_privacy_spent  # takes seconds to load

    if rho == 0:
        return 0.0
    return max(0.0, float(get_privacy_spent(orders=_ORDERS, rdp=rho * _ORDERS, delta=delta)[0]))


@lru_cache(maxsize=256)
def rho_of(epsilon: float, delta: float) -> float:
    """The ρ that (ε, δ) allows."""
    log_rho = brentq(lambda log: epsilon_of(math.exp(log), delta) - epsilon, -22, 16, xtol=1e-13)
    return math.exp(log_rho) * (1 - 2 * ROUNDING)
