"""Guessing, as the server and as a helper, which canaries have data, and what the guesses prove about ε."""

import math
from contextlib import closing
from functools import partial

import numpy as np

from fedmoji.common.arrays import Floats, Mask
from fedmoji.common.errors import UserError
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.progress import display
from fedmoji.common.threads import single_threaded
from fedmoji.server.settings import Settings
from fedmoji.simulations.audit import canaries, planted
from fedmoji.simulations.audit.bound import Mistakes, epsilon_of_mu, mu_lower_bound
from fedmoji.simulations.audit.canaries import Kind
from fedmoji.simulations.audit.claim import Claim
from fedmoji.simulations.audit.result import Attack, Audit, strongest_of
from fedmoji.simulations.audit.view import View, observe, observe_size_tests, observe_words
from fedmoji.simulations.forks import in_forks

CONFIDENCE = 0.95
ATTACKS = 13
_RISK = (1 - CONFIDENCE) / ATTACKS  # shared, so that the largest of their bounds still holds at CONFIDENCE
_SMALL_NODES = 50
_TRIALS_A_RUN = 5000  # bounds the memory

# Runs take turns at these. A run that mixed them would show only a part of a fault in either.
ON_EACH_ROLE = (Audience.TRAINERS, Audience.EVALUATORS)
ON_EVERYONE = (Audience.EVERYONE,)
_SPENDINGS = (ON_EACH_ROLE, ON_EVERYONE)

# Halfway between the two traces. It is fixed in advance: a threshold fitted to the trials would inflate the bound.
_THRESHOLD = 0.5


@single_threaded()
def audit(claim: Claim, may_fork: bool = False) -> Audit:
    """A trial is, for each kind of canary, one phone with data and one without."""
    settings, trials = Settings(epsilon=claim.epsilon, delta=claim.delta, trust=claim.trust), claim.trials
    most = epsilon_of_mu(mu_lower_bound(Mistakes(len(Kind) * trials, 0, 0), _RISK), settings.delta)
    if most <= settings.epsilon:
        raise UserError(
            f"`trials=`: {trials:,} can show no more than ε = {most:.3g}, so code with no privacy at all would pass "
            f"a claim of {settings.epsilon:g}; give more, or a smaller `epsilon=`"
        )
    runs = len(_SPENDINGS) * math.ceil(trials / _TRIALS_A_RUN / len(_SPENDINGS))
    mistakes: dict[str, Mistakes] = {}
    releases = 0
    attacked = in_forks(partial(_attacked, settings, trials, runs), range(runs), may_fork)
    with display(claim.progress) as shown, closing(attacked):
        for run in range(runs):
            shown.progress("Running the canaries", run, runs)
            answered, guessed = next(attacked)
            releases = max(releases, answered)
            for name, made in guessed.items():
                mistakes[name] = mistakes.get(name, Mistakes(0, 0, 0)) + made
        # A report has few projections, so these canaries are spread over nodes of one trial each.
        has_data = canaries.draw(min(trials, _SMALL_NODES)).reshape(-1, 2 * len(Kind))
        mistakes["the tests of size"] = _guess(observe_size_tests(has_data, settings), has_data)
        has_data = canaries.draw(min(trials, planted.MOST_TRIALS))
        mistakes["planted words"] = _guess(observe_words(has_data, settings, "counts").mean(axis=0), has_data)
        if len(observe_words(has_data[:2], settings, None)):
            raise UserError(
                "the audit FAILED: a node answered a query for words in a run whose plan announced none; do not run "
                "this installation on real data"
            )
        shown.progress("Running the canaries", runs, runs)
    attacks = judge(mistakes, settings.delta)
    strongest = strongest_of(attacks)
    return Audit(
        epsilon_claimed=claim.epsilon,
        epsilon_lower_bound=strongest.epsilon_lower_bound,
        confidence=CONFIDENCE,
        passed=strongest.epsilon_lower_bound <= claim.epsilon,
        delta=claim.delta,
        trust=claim.trust,
        mu_lower_bound=strongest.mu_lower_bound,
        trials=trials,
        releases=releases,
        attacks=attacks,
    )


def _attacked(settings: Settings, trials: int, runs: int, run: int) -> tuple[int, dict[str, Mistakes]]:
    """Of one run: the most releases that the nodes answered, and each attack's mistakes."""
    has_data, spending = canaries.draw((trials + run) // runs), _SPENDINGS[run % len(_SPENDINGS)]
    empty, view = (observe(each, settings, spending) for each in (np.zeros_like(has_data), has_data))
    evidence = _evidence(view, empty, spending).items()
    return view.releases, {name: _guess(traces[chosen], has_data[chosen]) for name, (traces, chosen) in evidence}


def judge(mistakes: dict[str, Mistakes], delta: float) -> list[Attack]:
    return [
        Attack(
            name=name,
            pairs=made.trials,
            false_alarms=made.false_alarms,
            misses=made.misses,
            mu_lower_bound=(mu := mu_lower_bound(made, _RISK)),
            epsilon_lower_bound=epsilon_of_mu(mu, delta),
        )
        for name, made in mistakes.items()
    ]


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
        "a server that cheats": (view.cheated, every),
        "a helper's view": (view.helper, every),
        "two runs compared": (view.total - empty.total, every),
        f"trainers asked {asked}": (traces, ~evaluates),
        f"evaluators asked {asked}": (traces, evaluates),
    }


def _guess(traces: Floats, has_data: Mask) -> Mistakes:
    guessed = traces > _THRESHOLD
    return Mistakes(int(has_data.sum()), int((guessed & ~has_data).sum()), int((~guessed & has_data).sum()))
