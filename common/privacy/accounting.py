"""Costs as ρ, which add, and what they are as (ε, δ).

Gaussian releases that cost ρ together are one Gaussian mechanism with μ = √(2ρ), even when each is chosen after seeing
the earlier ones, if their total has a cap that was fixed beforehand (Smith and Thakurta 2022). Its exact curve is that
of Balle and Wang (2018). docs/privacy.md has the argument for the discrete noise, and for the margin.
"""

import decimal
import enum
import math
from collections.abc import Callable, Iterable
from functools import lru_cache

# A budget is calibrated this much short, so that the rounding in adding up its parts never passes ε.
ROUNDING = 1e-9
HOLLOW_EPSILON = 20  # above this, the factor e^ε is past any meaning
# Added to every ε, for the floats in the sampler.
_MARGIN, _RELATIVE_MARGIN = 5e-5, 2e-6


class Audience(enum.StrEnum):
    """Whose data a release reads. A phone is a trainer or an evaluator for a whole run."""

    EVERYONE = "everyone"
    TRAINERS = "trainers"
    EVALUATORS = "evaluators"


def cost(noise_multiplier: float) -> float:
    """The ρ of one release."""
    return 1 / (2 * noise_multiplier**2)


def noise_multiplier(rho: float) -> float:
    return 1 / math.sqrt(2 * rho)


def exposure(costs: Iterable[tuple[Audience, float]]) -> dict[Audience, float]:
    """What these releases cost a trainer, and an evaluator."""
    listed = list(costs)
    return {
        role: math.fsum(rho for audience, rho in listed if audience in (role, Audience.EVERYONE))
        for role in (Audience.TRAINERS, Audience.EVALUATORS)
    }


def epsilon_of(rho: float, delta: float) -> float:
    if rho == 0:
        return 0.0
    mu = math.sqrt(2 * rho)
    exact = _edge(lambda epsilon: _delta(epsilon, mu) <= delta, 0, rho + 40 * mu)[1]
    return exact * (1 + _RELATIVE_MARGIN) + _MARGIN


@lru_cache(maxsize=256)
def rho_of(epsilon: float, delta: float) -> float:
    """The ρ that (ε, δ) allows."""
    exact = (epsilon - _MARGIN) / (1 + _RELATIVE_MARGIN)
    mu = _edge(lambda mu: _delta(exact, mu) > delta, 0, 1 + math.sqrt(2 * exact))[0]
    return mu**2 / 2 * (1 - 2 * ROUNDING)


def right_in_100(rho: float, delta_names: float = 0) -> int:
    """How often, at most, anyone can tell two equally likely neighbours apart.

    That follows from their total variation, which is the curve's δ at ε = 0. A search for names adds its own δ.
    """
    variation = _delta(0, math.sqrt(2 * rho)) + delta_names + _MARGIN
    return min(100, math.ceil(50 * (1 + variation)))


def spent_as_text(epsilon: float) -> str:
    """To three digits, and never less than it is."""
    return _three_digits(epsilon, decimal.ROUND_CEILING)


def left_as_text(epsilon: float) -> str:
    """Never more than it is, so that a run of that ε still fits."""
    return _three_digits(epsilon, decimal.ROUND_FLOOR)


def _three_digits(epsilon: float, rounding: str) -> str:
    """A budget is calibrated a little short, which the first rounding takes back."""
    return f"{float(decimal.Context(3, rounding).create_decimal(f'{epsilon:.8g}')):g}"


def _delta(epsilon: float, mu: float) -> float:
    return _tail(epsilon / mu - mu / 2) - math.exp(epsilon + _log_tail(epsilon / mu + mu / 2))


def _tail(x: float) -> float:
    """The chance that a standard normal is above x."""
    return math.erfc(x / math.sqrt(2)) / 2


def _log_tail(x: float) -> float:
    """Far out, where the tail underflows, by its asymptotic series (Abramowitz and Stegun, 26.2.12).

    The first term that is left out is below 1e-19 there.
    """
    if x < 30:
        return math.log(_tail(x))
    series = 1.0
    for odd in range(15, 0, -2):
        series = 1 - odd * series / x / x
    return math.log(series / x / math.sqrt(2 * math.pi)) - x * x / 2


def _edge(past: Callable[[float], bool], low: float, high: float) -> tuple[float, float]:
    """The two sides of where `past` turns true, so that the caller can take the safe one."""
    for _ in range(70):
        middle = (low + high) / 2
        low, high = (low, middle) if past(middle) else (middle, high)
    return low, high
