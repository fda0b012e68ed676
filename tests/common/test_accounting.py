import subprocess
import sys

import dp_accounting
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from fedmoji.common.plan import MAX_DELTA, MAX_EPSILON, MIN_DELTA, MIN_EPSILON
from fedmoji.common.privacy import accounting
from fedmoji.common.privacy.accounting import ROUNDING, Audience, cost, epsilon_of, exposure, noise_multiplier, rho_of


def test_known_values():
    assert noise_multiplier(rho_of(1, 1e-6)) == pytest.approx(4.225, abs=0.0005)
    assert noise_multiplier(rho_of(4, 1e-6)) == pytest.approx(1.194, abs=0.0005)


@pytest.mark.parametrize("releases", [[(4.53, 1)], [(6.4, 20), (3.4, 1), (12.7, 1)], [(60, 40)], [(1.5, 30)]])
@pytest.mark.parametrize("delta", [1e-6, 1e-9])
def test_epsilon_agrees_with_dp_accounting(releases, delta):
    ours = epsilon_of(sum(count * cost(multiplier) for multiplier, count in releases), delta)
    composed = dp_accounting.pld.PLDAccountant(value_discretization_interval=1e-3)
    for multiplier, count in releases:
        composed.compose(dp_accounting.GaussianDpEvent(multiplier), count)
    assert ours == pytest.approx(composed.get_epsilon(delta), rel=1e-3)
    as_one = sum(count / multiplier**2 for multiplier, count in releases) ** -0.5
    assert ours > dp_accounting.get_epsilon_gaussian(as_one, delta)


@pytest.mark.parametrize(("multiplier", "count"), [(4.225, 1), (9, 25)])
def test_epsilon_lies_just_under_the_bound_of_opacus(multiplier, count):
    from opacus.accountants import PRVAccountant

    accountant = PRVAccountant()
    accountant.history = [(multiplier, 1 - 1e-12, count)]
    assert 0 <= accountant.get_epsilon(1e-6, eps_error=0.01) - epsilon_of(count * cost(multiplier), 1e-6) < 0.025


def test_computing_epsilon_loads_no_large_package():
    script = "import sys; from fedmoji.common.privacy.accounting import *; epsilon_of(1, 1e-6); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "fedmoji.common.privacy.accounting" in loaded
    assert not {"opacus", "scipy", "torch"} & set(loaded)


@pytest.mark.parametrize("delta", [MIN_DELTA / 2, 1e-6, MAX_DELTA])
def test_the_curve_is_that_of_scipys_normal_tails(delta, monkeypatch):
    def both_ways():
        budgets = [rho_of.__wrapped__(epsilon, delta) for epsilon in np.geomspace(MIN_EPSILON, MAX_EPSILON, 60)]
        return budgets, [epsilon_of(rho, delta) for rho in np.geomspace(1e-14, 4 * MAX_EPSILON, 60)]

    budgets, epsilons = both_ways()
    monkeypatch.setattr(accounting, "_tail", lambda x: special.ndtr(-x))
    monkeypatch.setattr(accounting, "_log_tail", lambda x: special.log_ndtr(-x))
    assert budgets == pytest.approx(both_ways()[0], rel=ROUNDING / 50, abs=0)
    assert epsilons == pytest.approx(both_ways()[1], rel=1e-12, abs=1e-12)


@given(st.floats(MIN_EPSILON, MAX_EPSILON), st.floats(MIN_DELTA / 2, MAX_DELTA))
def test_a_budget_is_used_in_full_and_never_passed(epsilon, delta):
    assert epsilon * (1 - 1e-6) <= epsilon_of(rho_of(epsilon, delta) * (1 + 1e-9), delta) <= epsilon


@given(st.floats(1e-14, 4 * MAX_EPSILON), st.floats(0, 0.1))
def test_no_guesser_beats_the_bound(rho, delta_names):
    best = min(100, 100 * special.ndtr(np.sqrt(rho / 2)) + 50 * delta_names)
    assert best <= accounting.right_in_100(rho, delta_names) < best + 1.01


@pytest.mark.parametrize("sigma", [64, 1000])
def test_the_bound_holds_for_discrete_noise_too(sigma):
    """Even on a grid far coarser than any release of fedmoji has had."""
    weights = np.exp(-((np.arange(-20 * sigma, 20 * sigma) / sigma) ** 2) / 2)
    for shift in np.linspace(1, 6 * sigma, 200).astype(int):
        best = 50 * np.maximum(weights, np.roll(weights, shift)).sum() / weights.sum()
        assert best <= accounting.right_in_100(cost(sigma / shift))


def test_training_and_evaluating_do_not_add_up():
    costs = [(Audience.EVERYONE, 1), (Audience.TRAINERS, 2), (Audience.EVALUATORS, 4), (Audience.TRAINERS, 8)]
    assert exposure(costs) == {Audience.TRAINERS: 11, Audience.EVALUATORS: 5}


@given(st.floats(0.01, 1e5))
def test_an_epsilon_is_written_to_the_safe_side(epsilon):
    left, spent = float(accounting.left_as_text(epsilon)), float(accounting.spent_as_text(epsilon))
    assert 0.99 * epsilon < left <= epsilon * (1 + 1e-7)
    assert epsilon * (1 - 1e-7) <= spent < 1.0101 * epsilon


def test_a_whole_budget_reads_as_given_and_what_is_offered_fits():
    one, limit = accounting.rho_of(4, 1e-6), accounting.rho_of(8, 1e-6)
    assert accounting.spent_as_text(accounting.epsilon_of(one, 1e-6)) == "4"
    assert accounting.left_as_text(accounting.epsilon_of(limit, 1e-6)) == "8"
    offered = float(accounting.left_as_text(accounting.epsilon_of(limit - one, 1e-6)))
    assert one + accounting.rho_of(offered, 1e-6) <= limit
