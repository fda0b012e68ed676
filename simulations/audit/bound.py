"""From an attack's mistakes to a lower bound on ε, by way of Gaussian differential privacy (Nasr et al. 2023).

None of this uses the product's accounting, which is among the things that it checks.
"""

import math
from dataclasses import dataclass

from scipy.optimize import brentq
from scipy.special import betaincinv, log_ndtr, ndtr, ndtri


@dataclass(frozen=True)
class Mistakes:
    trials: int  # canaries with data; as many had none
    false_alarms: int
    misses: int

    def __add__(self, other: "Mistakes") -> "Mistakes":
        return Mistakes(self.trials + other.trials, self.false_alarms + other.false_alarms, self.misses + other.misses)


def mu_lower_bound(mistakes: Mistakes, risk: float) -> float:
    """Wrong with probability at most `risk`.

    Under μ-GDP, error rates α and β have Φ⁻¹(1 - α) - Φ⁻¹(β) ≤ μ (Dong, Roth and Su 2022).
    """
    rates = (_rate_at_most(count, mistakes.trials, risk / 2) for count in (mistakes.false_alarms, mistakes.misses))
    return max(0.0, -sum(float(ndtri(rate)) for rate in rates))


def epsilon_of_mu(mu: float, delta: float) -> float:
    """The least ε for which μ-GDP is (ε, δ)-DP (Balle and Wang 2018, theorem 8)."""

    def excess(epsilon: float) -> float:
        return float(ndtr(mu / 2 - epsilon / mu) - math.exp(epsilon + log_ndtr(-mu / 2 - epsilon / mu)) - delta)

    if mu == 0 or excess(0) <= 0:
        return 0.0
    return float(brentq(excess, 0, mu * (mu / 2 - ndtri(delta))))


def _rate_at_most(count: int, trials: int, risk: float) -> float:
    """Clopper and Pearson's upper limit."""
    return 1.0 if count == trials else float(betaincinv(count + 1, trials - count, 1 - risk))
