"""A run that can learn nothing says why after its first count, and leaves the budget with the phones."""

import itertools

import numpy as np
import pytest

import fedmoji as fm
from fedmoji.common.privacy.stream import Stream
from fedmoji.server.agenda import Agenda
from fedmoji.server.app import server_app
from fedmoji.server.job import Job
from fedmoji.server.settings import Settings
from fedmoji.simulations import synthetic
from tests.federation import Federation


def run(phones, label, classes=("female", "male"), **settings):
    """The result, and the share of the plan's ρ that a node was charged."""
    federation, outcomes = (
        Federation.of(2, 2, hosted=[synthetic.generate(np.arange(at, phones, 2)) for at in (0, 1)]),
        [],
    )
    agenda = Agenda.of(fm.Trait(fm.Label(label, classes), rounds=1))
    job = Job(Settings(**settings), agenda, federation.roster, "deployment", outcomes.append)
    federation.grid().serve(server_app(lambda grid, context: job))
    return outcomes[0].result, federation.nodes[0].ledger.statement().rho / outcomes[0].plan.rho


@pytest.mark.parametrize(
    ("phones", "label", "classes", "cause"),
    [
        (10, "gender", ("female", "male"), "Too few people for anything to be learned at this ε: at most"),
        (1500, "gennder", ("female", "male"), "Next to nobody has the label “gennder”"),
        (1500, "gender", ("F", "M"), "Next to nobody has the label “gender” as “F” or “M”"),
        (1500, "gender", ("female", "mael"), "Next to nobody has “mael”"),
    ],
)
def test_a_typo_or_a_tiny_cohort_costs_a_twentieth_at_most(monkeypatch, phones, label, classes, cause):
    monkeypatch.setattr(Stream, "fresh", seeded())
    result, charged = run(phones, label, classes)
    assert cause in result.stopped
    assert charged <= 0.0501
    assert (result.privacy.epsilon, result.findings) == (4, {}), "a result claims its planned ε"
    assert cause in result.to_html()


def seeded():
    count = itertools.count()
    return lambda seed, purpose: Stream(next(count).to_bytes(32))


def test_a_run_that_can_learn_or_that_insists_goes_on():
    for result, charged in (run(600, "gender"), run(10, "gender", insist=True)):
        assert (result.stopped, charged) == (None, pytest.approx(1))
