"""The noise is the operating system's, as in a real run. Each test here fails by chance less than once in 2,000."""

import math
import subprocess
import sys
from collections import defaultdict
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fedmoji as fm
from fedmoji.client import helper
from fedmoji.client.batch import Batch
from fedmoji.client.duties import Duties
from fedmoji.client.ledger import Ledger
from fedmoji.client.roles import evaluators
from fedmoji.client.vectors import Joined
from fedmoji.common import plan
from fedmoji.common.privacy import accounting, masks, noise
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.privacy.stream import Stream
from fedmoji.server import aggregation
from fedmoji.server.settings import Settings
from fedmoji.simulations.audit import attacks, canaries, planted
from fedmoji.simulations.audit.attacks import ATTACKS, ON_EACH_ROLE, ON_EVERYONE
from fedmoji.simulations.audit.view import ROUNDS, observe


def refuting(trials, small_nodes=1):
    """The attacks that show more than the claim. The small nodes take the longest, and serve one attack alone."""
    with patch.object(attacks, "_SMALL_NODES", small_nodes), patch.object(planted, "MOST_TRIALS", 4):
        found = fm.audit(trials=trials, progress=False)
    names = {attack.name for attack in found.attacks if attack.epsilon_lower_bound > found.epsilon_claimed}
    assert found.passed == (not names)
    return names


@pytest.mark.parametrize("trust", ["distributed", "local"])
def test_the_sound_pipeline_passes_and_the_audit_has_teeth(trust):
    found = fm.audit(epsilon=4, trust=trust, trials=5001, progress=False)
    assert 2.8 < found.strongest.epsilon_lower_bound <= 4
    assert found.passed
    assert (found.releases, len(found.attacks)) == (ROUNDS, ATTACKS)
    assert found.attacks[0].pairs == 3 * 5001


@given(st.integers(1, 300), st.binary(min_size=32, max_size=32))
def test_the_nodes_lots_give_each_canary_its_role_and_half_of_each_role_has_data(trials, secret):
    has_data = canaries.draw(trials)
    ids = canaries.phones_of(has_data, secret).ids
    evaluates = evaluators(ids, secret, canaries.HOLDOUT)
    assert len(set(ids)) == 6 * trials
    assert np.array_equal(evaluates, canaries.evaluates(len(ids)))
    assert evaluates.sum() == 2 * has_data[evaluates].sum() == 6 * (trials // 2)
    assert has_data.sum() == 3 * trials


@pytest.mark.parametrize("spending", [ON_EACH_ROLE, ON_EVERYONE])
def test_the_canaries_take_the_whole_budget_at_the_least_noise_allowed(spending):
    has_data = canaries.draw(4000)
    view = observe(has_data, Settings(epsilon=4), spending)
    residue = view.total - has_data
    sigma = 1 / math.sqrt(2 * accounting.rho_of(4, 1e-6))
    assert residue.std() == pytest.approx(sigma, rel=0.03)  # the server's own noise would add 12%
    for kind in canaries.Kind:
        assert abs(residue[has_data & (canaries.kinds(len(has_data)) == kind)].mean()) < 0.11


def test_a_quarter_of_the_noise_is_caught(monkeypatch):
    monkeypatch.setattr(
        helper,
        "discrete_gaussian",
        lambda stream, sigma, count: noise.discrete_gaussian(stream, sigma / 4, count),
    )
    assert "all canaries" in refuting(100)


def test_no_clipping_is_caught(monkeypatch):
    monkeypatch.setattr(Joined, "squared_norms", lambda self: np.zeros_like(self.parts[0].squared_norms()))
    assert "oversized canaries" in refuting(300)


def test_clipping_each_part_alone_is_caught(monkeypatch):
    monkeypatch.setattr(Joined, "squared_norms", lambda self: self.parts[0].squared_norms())
    assert "oversized canaries" in refuting(2000)


def test_noise_reused_between_rounds_is_caught(monkeypatch):
    fresh = Stream.fresh
    monkeypatch.setattr(Stream, "fresh", lambda seed, purpose: fresh(b"one seed", b"every round"))
    assert "alternating canaries" in refuting(100)


def test_noise_reused_between_runs_is_caught(monkeypatch):
    fresh = Stream.fresh
    monkeypatch.setattr(Stream, "fresh", lambda seed, purpose: fresh(b"one seed", purpose))
    assert refuting(100) == {"two runs compared"}


def test_missing_masks_are_caught(monkeypatch):
    monkeypatch.setattr(masks, "mask", lambda seed, size: np.zeros(size, np.uint64))
    assert "one node's messages" in refuting(100)


def test_a_helper_that_answers_again_with_new_noise_is_caught(monkeypatch):
    keep = Duties.keep
    monkeypatch.setattr(Duties, "keep", lambda self, plan, duty: duty.closed or keep(self, plan, duty))
    assert refuting(300) == {"a server that cheats"}


def test_a_helper_that_counts_a_seed_twice_is_caught(monkeypatch):
    def every_seed(self, duty, request, sealed, seeds=helper.Helper._seeds):
        each = (sealed[at : at + masks.SEALED_BYTES] for at in range(0, len(sealed), masks.SEALED_BYTES))
        return [seed for one in each for seed in seeds(self, duty, request, one)]

    monkeypatch.setattr(helper.Helper, "_seeds", every_seed)
    assert "a server that cheats" in refuting(300)


def test_a_server_that_adds_no_noise_against_the_helpers_is_caught(monkeypatch):
    monkeypatch.setattr(aggregation, "discrete_gaussian", lambda stream, sigma, count: np.zeros(count, np.uint64))
    assert refuting(8000) == {"a helper's view"}


def test_a_test_of_size_with_too_little_noise_is_caught(monkeypatch):
    test_sigma = plan.Request.test_sigma.fget
    monkeypatch.setattr(plan.Request, "test_sigma", property(lambda self: test_sigma(self) / 100))
    assert refuting(100, small_nodes=50) == {"the tests of size"}


def test_a_ledger_that_allows_overspending_is_caught(monkeypatch):
    monkeypatch.setattr(Ledger, "_costs", lambda self: defaultdict(float))
    assert "all canaries" in refuting(500)


@pytest.mark.parametrize("role", [Audience.TRAINERS, Audience.EVALUATORS])
def test_a_role_that_also_answers_the_others_queries_is_caught(monkeypatch, role):
    active = Batch.active.fget
    monkeypatch.setattr(Batch, "active", property(lambda self: active(self) | active(self.asked_of(role))))
    assert refuting(4000) == {f"{role} asked by role"}


def test_releases_of_everyone_that_cost_nothing_are_caught(monkeypatch):
    exposure = accounting.exposure
    monkeypatch.setattr(
        accounting, "exposure", lambda costs: exposure(cost for cost in costs if cost[0] is not Audience.EVERYONE)
    )
    assert "all canaries" in refuting(300)


@pytest.mark.parametrize(("payer", "spared"), [ON_EACH_ROLE, ON_EACH_ROLE[::-1]])
def test_releases_of_everyone_that_only_one_role_pays_for_are_caught(monkeypatch, payer, spared):
    exposure = accounting.exposure
    monkeypatch.setattr(
        accounting,
        "exposure",
        lambda costs: exposure((payer if audience is Audience.EVERYONE else audience, rho) for audience, rho in costs),
    )
    assert f"{spared} asked with everyone" in refuting(4000)


def test_accounting_that_allows_too_much_is_caught(monkeypatch):
    rho_of = accounting.rho_of
    monkeypatch.setattr(plan.Plan, "rho", property(lambda self: 2 * rho_of(self.epsilon, self.delta)))
    assert "all canaries" in refuting(2000)


def test_a_real_node_does_not_know_the_canary_queries():
    script = "import fedmoji.client.node; from fedmoji.client.answers.registry import KINDS; print(*KINDS)"
    kinds = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "Size" in kinds.split()
    assert "Canary" not in kinds


def test_it_catches_words_that_no_plan_announced(monkeypatch):
    monkeypatch.setattr("fedmoji.common.queries.words.WordScores.reads_words", False)
    with pytest.raises(fm.UserError, match="whose plan announced none"):
        refuting(trials=100)
