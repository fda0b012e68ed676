"""A drawn sum gives a task what the protocol gives it."""

from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest

import fedmoji as fm
from fedmoji.client.batch import batches_for
from fedmoji.common.progress import silent
from fedmoji.common.queries.atlas import EmojiShares
from fedmoji.server.findings import Findings
from fedmoji.server.run import investigate
from fedmoji.server.task import Task
from fedmoji.simulations.engine import serve
from fedmoji.simulations.exact import ExactSums
from fedmoji.simulations.simulation import Simulation
from fedmoji.simulations.tradeoff import drawn
from fedmoji.simulations.tradeoff.drawn import DrawnSum

PHONES = fm.Phones.synthetic(300)
SUMS = []


@dataclass(frozen=True, eq=False)
class Asking(Task[Findings]):
    """One query, which clips every phone."""

    kind, findings = "asking", Findings

    def run(self, study, rho):
        SUMS.append(study.sums.ask("shares", EmojiShares(clip_norm=0.1), rho))
        return Findings()


def both(trust):
    simulation = Simulation(PHONES, [Asking()], trust=trust, nodes=2, insist=True)
    job = replace(simulation.job(silent, None), scored_only=True)
    outcome = serve(job, simulation.cast, PHONES.hosted(2))
    batches = batches_for(outcome.plan, PHONES.parts(), simulation.cast.split, {})
    investigate(DrawnSum(outcome.plan, len(job.roster), 2, batches=batches), job)
    return SUMS[-2:]


@pytest.mark.parametrize("trust", ["distributed", "central", "local"])
def test_it_has_the_protocols_sum_and_noise(trust):
    exact, plain = both("none")
    np.testing.assert_allclose(plain.values, exact.values, atol=1e-6)
    real, at_once = both(trust)
    assert at_once.sigma == pytest.approx(real.sigma, rel=1e-3)
    for each in (real, at_once):
        assert np.std(each.values - exact.values) == pytest.approx(real.sigma, rel=0.07)


def test_the_releases_that_it_passes_over_change_no_score_and_no_cost(monkeypatch):
    atlas = fm.Atlas(fm.Label("gender", ["female", "male"]))
    job = replace(Simulation(PHONES, [atlas], epsilon=200).job(silent, None), scored_only=True)
    batches = batches_for(plan := job.plan(), PHONES.parts(), b"", {})

    def scored():
        sums = DrawnSum(plan, 5, 1, batches=batches)
        sums._random = SimpleNamespace(normal=lambda mean, sigma, count: np.full(count, sigma))
        study, _, found = investigate(sums, job)
        return atlas.score(study, ExactSums(batches), found["stats"]), sums.spent

    quick = scored()
    assert {"co-use networks", "emoji shares over time"} <= {each.name for each in quick[1]}
    monkeypatch.setattr(drawn, "is_unread", lambda name, query: False)
    assert scored() == quick
