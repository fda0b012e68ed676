"""Guessing from the server's view which canaries have data, and what the guesses prove about ε."""

import math
from dataclasses import dataclass

import numpy as np

from common.arrays import Floats, Mask
from common.errors import UserError
from common.plan import Trust
from common.progress import Progress, silent
from server.settings import Settings
from simulations.audit import canaries
from simulations.audit.bound import Mistakes, epsilon_of_mu, mu_lower_bound
from simulations.audit.canaries import Kind
from simulations.audit.view import View, observe

CONFIDENCE = 0.95
DEFAULT_TRIALS = 10_000
MAX_TRIALS = 1_000_000
_TRIALS_A_RUN = 5000  # bounds the memory

# Halfway between the two traces. It is fixed in advance: a threshold fitted to the trials would inflate the bound.
_THRESHOLD = 0.5


@dataclass(frozen=True)
class Attack:
    name: str
    mistakes: Mistakes
    mu: float  # both are lower bounds
    epsilon: float


@dataclass(frozen=True)
class Audit:
    settings: Settings
    trials: int
    releases: int
    attacks: tuple[Attack, ...]

    @property
    def strongest(self) -> Attack:
        return max(self.attacks, key=lambda attack: attack.mu)

    @property
    def refuted(self) -> bool:
        return self.strongest.epsilon > self.settings.epsilon


def audit(settings: Settings, trials: int = DEFAULT_TRIALS, progress: Progress = silent) -> Audit:
    """A trial is, for each kind of canary, one phone with data and one without."""
    if not 1 <= trials <= MAX_TRIALS:
        raise UserError(f"--trials: must be from 1 to {MAX_TRIALS:,}, not {trials}")
    if settings.trust not in (Trust.DISTRIBUTED, Trust.LOCAL):
        raise UserError(
            f"--trust {settings.trust}: the server sees the exact sum, so there is no claim to audit; "
            "choose distributed or local"
        )
    settings = settings.changed(holdout=0)
    runs = math.ceil(trials / _TRIALS_A_RUN)
    mistakes: dict[str, Mistakes] = {}
    for run in range(runs):
        progress("Running the canaries", run, runs)
        has_data = canaries.draw((trials + run) // runs)
        empty, view = (observe(canaries.phones_of(each), settings) for each in (np.zeros_like(has_data), has_data))
        for name, (traces, chosen) in _evidence(view, empty).items():
            mistakes[name] = mistakes.get(name, Mistakes(0, 0, 0)) + _guess(traces[chosen], has_data[chosen])
    progress("Running the canaries", runs, runs)
    return Audit(settings, trials, view.releases, judge(mistakes, settings.delta))


def judge(mistakes: dict[str, Mistakes], delta: float) -> tuple[Attack, ...]:
    """The attacks share the risk, so that the largest of their bounds still holds at CONFIDENCE."""
    mus = {name: mu_lower_bound(made, (1 - CONFIDENCE) / len(mistakes)) for name, made in mistakes.items()}
    return tuple(Attack(name, mistakes[name], mu, epsilon_of_mu(mu, delta)) for name, mu in mus.items())


def _evidence(view: View, empty: View) -> dict[str, tuple[Floats, Mask]]:
    """For each attack, the traces that it goes by and the canaries that it is about."""
    kind = canaries.kinds(len(view.total))
    every = np.ones(len(kind), bool)
    return {
        "all canaries": (view.total, every),
        "oversized canaries": (view.total, kind == Kind.OVERSIZED),
        "alternating canaries": (view.total, kind == Kind.ALTERNATING),
        "one node's messages": (view.host, every),
        "both roles' releases": ((view.total + view.other_role) / 2, every),
        "two runs compared": (view.total - empty.total, every),
    }


def _guess(traces: Floats, has_data: Mask) -> Mistakes:
    guessed = traces > _THRESHOLD
    return Mistakes(int(has_data.sum()), int((guessed & ~has_data).sum()), int((~guessed & has_data).sum()))
