import dp_accounting
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedmoji.common.plan import MAX_DELTA, MAX_EPSILON, MIN_DELTA, MIN_EPSILON
from fedmoji.common.privacy.accounting import Audience, cost, epsilon_of, exposure, noise_multiplier, rho_of


def test_known_values():
    assert noise_multiplier(rho_of(1, 1e-6)) == pytest.approx(4.53, abs=0.005)
    assert epsilon_of(4 * rho_of(4, 1e-6), 1e-6) == pytest.approx(8.8, abs=0.05)


@pytest.mark.parametrize("releases", [[(4.53, 1)], [(6.4, 20), (3.4, 1), (12.7, 1)], [(60, 40)], [(1.5, 30)]])
@pytest.mark.parametrize("delta", [1e-6, 1e-9])
def test_epsilon_agrees_with_dp_accounting(releases, delta):
    ours = epsilon_of(sum(count * cost(multiplier) for multiplier, count in releases), delta)
    renyi = dp_accounting.rdp.RdpAccountant(orders=list(1 + np.geomspace(0.05, 500, 500)))
    tight = dp_accounting.pld.PLDAccountant(value_discretization_interval=1e-3)
    for multiplier, count in releases:
        renyi.compose(dp_accounting.GaussianDpEvent(multiplier), count)
        tight.compose(dp_accounting.GaussianDpEvent(multiplier), count)
    assert ours == pytest.approx(renyi.get_epsilon(delta), rel=1e-3)
    assert ours >= tight.get_epsilon(delta)


@given(st.floats(MIN_EPSILON, MAX_EPSILON), st.floats(MIN_DELTA / 2, MAX_DELTA))
def test_a_budget_is_used_in_full_and_never_passed(epsilon, delta):
    assert epsilon * (1 - 1e-6) <= epsilon_of(rho_of(epsilon, delta) * (1 + 1e-9), delta) <= epsilon


def test_training_and_evaluating_do_not_add_up():
    costs = [(Audience.EVERYONE, 1), (Audience.TRAINERS, 2), (Audience.EVALUATORS, 4), (Audience.TRAINERS, 8)]
    assert exposure(costs) == {Audience.TRAINERS: 11, Audience.EVALUATORS: 5}
