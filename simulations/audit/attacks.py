"""Guessing from the server's view which canaries have data, and what the guesses prove about ε."""

import math
from dataclasses import dataclass

import numpy as np

from fedmoji.common.arrays import Floats, Mask
from fedmoji.common.errors import UserError
from fedmoji.common.plan import Trust
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.progress import Progress, silent
from fedmoji.server.settings import Settings
from fedmoji.simulations.audit import canaries
from fedmoji.simulations.audit.bound import Mistakes, epsilon_of_mu, mu_lower_bound
from fedmoji.simulations.audit.canaries import Kind
from fedmoji.simulations.audit.view import View, observe

CONFIDENCE = 0.95
ATTACKS = 9
_RISK = (1 - CONFIDENCE) / ATTACKS  # shared, so that the largest of their bounds still holds at CONFIDENCE
DEFAULT_TRIALS = 10_000
MIN_TRIALS, MAX_TRIALS = 4, 1_000_000  # the fewest give each role one trial under each spending
_TRIALS_A_RUN = 5000  # bounds the memory

# Runs take turns at these. A run that mixed them would show only a part of a fault in either.
ON_EACH_ROLE = (Audience.TRAINERS, Audience.EVALUATORS)
ON_EVERYONE = (Audience.EVERYONE,)
_SPENDINGS = (ON_EACH_ROLE, ON_EVERYONE)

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
    if not MIN_TRIALS <= trials <= MAX_TRIALS:
        raise UserError(f"--trials: must be from {MIN_TRIALS} to {MAX_TRIALS:,}, not {trials}")
    if settings.trust not in (Trust.DISTRIBUTED, Trust.LOCAL):
        raise UserError(
            f"--trust {settings.trust}: the server sees the exact sum, so there is no claim to audit; "
            "choose distributed or local"
        )
    most = epsilon_of_mu(mu_lower_bound(Mistakes(len(Kind) * trials, 0, 0), _RISK), settings.delta)
    if most <= settings.epsilon:
        raise UserError(
            f"--trials: {trials:,} can show no more than ε = {most:.3g}, so code with no privacy at all would pass "
            f"a claim of {settings.epsilon:g}; give more, or a smaller --epsilon"
        )
    runs = len(_SPENDINGS) * math.ceil(trials / _TRIALS_A_RUN / len(_SPENDINGS))
    mistakes: dict[str, Mistakes] = {}
    releases = 0
    for run in range(runs):
        progress("Running the canaries", run, runs)
        has_data, spending = canaries.draw((trials + run) // runs), _SPENDINGS[run % len(_SPENDINGS)]
        empty, view = (observe(each, settings, spending) for each in (np.zeros_like(has_data), has_data))
        releases = max(releases, view.releases)
        for name, (traces, chosen) in _evidence(view, empty, spending).items():
            mistakes[name] = mistakes.get(name, Mistakes(0, 0, 0)) + _guess(traces[chosen], has_data[chosen])
    progress("Running the canaries", runs, runs)
    return Audit(settings, trials, releases, judge(mistakes, settings.delta))


def judge(mistakes: dict[str, Mistakes], delta: float) -> tuple[Attack, ...]:
    mus = {name: mu_lower_bound(made, _RISK) for name, made in mistakes.items()}
    return tuple(Attack(name, mistakes[name], mu, epsilon_of_mu(mu, delta)) for name, mu in mus.items())


def _evidence(view: View, empty: View, spending: tuple[Audience, ...]) -> dict[str, tuple[Floats, Mask]]:
    """For each attack, the traces that it goes by and the canaries that it is about."""
    kind = canaries.kinds(len(view.total))
    every, evaluates = np.ones(len(kind), bool), canaries.evaluates(len(kind))
    asked, traces = ("by role", view.both_roles) if spending == ON_EACH_ROLE else ("with everyone", view.total)
    return {
        "all canaries": (view.total, every),
        "oversized canaries": (view.total, kind == Kind.OVERSIZED),
        "alternating canaries": (view.total, kind == Kind.ALTERNATING),
        "one node's messages": (view.host, every),
        "two runs compared": (view.total - empty.total, every),
        f"trainers asked {asked}": (traces, ~evaluates),
        f"evaluators asked {asked}": (traces, evaluates),
    }


def _guess(traces: Floats, has_data: Mask) -> Mistakes:
    guessed = traces > _THRESHOLD
    return Mistakes(int(has_data.sum()), int((guessed & ~has_data).sum()), int((~guessed & has_data).sum()))
