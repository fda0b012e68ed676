import math

import numpy as np
import pytest
from dp_accounting import gaussian_mechanism
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from fedmoji.common.privacy import accounting, size_test
from fedmoji.simulations.audit.attacks import ATTACKS, judge
from fedmoji.simulations.audit.bound import Mistakes, epsilon_of_mu, mu_lower_bound


@given(st.floats(0.01, 8), st.sampled_from([1e-3, 1e-6, 1e-12]))
def test_epsilon_is_that_of_a_gaussian_mechanism(mu, delta):
    expected = gaussian_mechanism.get_epsilon_gaussian(1 / mu, delta)
    assert epsilon_of_mu(mu, delta) == pytest.approx(expected, rel=1e-6, abs=1e-8)


@given(st.integers(1, 5000), st.floats(0, 1), st.floats(0, 1))
def test_mu_follows_from_the_exact_binomial_intervals(trials, alarm_rate, miss_rate):
    counts = round(alarm_rate * trials), round(miss_rate * trials)
    alpha, beta = (stats.binomtest(count, trials).proportion_ci(0.95).high for count in counts)
    expected = max(0, stats.norm.isf(alpha) - stats.norm.ppf(beta))
    assert mu_lower_bound(Mistakes(trials, *counts), 0.05) == pytest.approx(expected, abs=1e-6)


def test_a_coin_proves_nothing():
    (attack,) = judge({"coin": Mistakes(1000, 500, 500)}, 1e-6)
    assert (attack.mu_lower_bound, attack.epsilon_lower_bound) == (0, 0)


def chance_of_passing(mu, pairs, limit):
    """That the bound of the best attack on a sound Gaussian mechanism passes `limit`, over all outcomes."""
    wrong = stats.binom(pairs, stats.norm.cdf(-mu / 2))
    counts = np.arange(max(0, wrong.mean() - 8 * wrong.std()), min(pairs, wrong.mean() + 8 * wrong.std()), dtype=int)
    halves = -stats.norm.ppf(stats.beta.isf(0.05 / ATTACKS / 2, counts + 1, pairs - counts))
    chances = wrong.pmf(counts)
    return chances @ (halves[:, None] + halves > limit) @ chances


def false_alarm_rate(epsilon, trials):
    mu = math.sqrt(2 * accounting.rho_of(epsilon, 1e-6))
    claimed = 1 / gaussian_mechanism.get_sigma_gaussian(epsilon, 1e-6)
    # One that pools both roles' releases is taken at its best threshold, which overstates its chance.
    attacks = [(mu, 3), (mu, 1), (mu, 1), (0, 3), (mu / math.sqrt(2), 3), *[(mu / math.sqrt(2), 0.75), (mu, 0.75)] * 2]
    attacks += [(mu, 3), (mu, 3), (mu * math.sqrt(size_test.SHARE), 3 * min(1, 50 / trials))]
    attacks += [(mu, 3 * min(1, 1000 / trials))]  # words
    assert len(attacks) == ATTACKS
    return sum(chance_of_passing(own, int(pairs * trials), claimed) for own, pairs in attacks)


@pytest.mark.parametrize("epsilon", [0.1, 1, 4, 16])
@pytest.mark.parametrize("trials", [30, 300, 10_000])
def test_a_sound_mechanism_is_almost_never_refuted(epsilon, trials):
    assert false_alarm_rate(epsilon, trials) < 1 / 2000


def test_three_hundred_trials_almost_always_give_a_bound_of_one_and_a_half():
    mu = math.sqrt(2 * accounting.rho_of(4, 1e-6))
    assert chance_of_passing(mu, 3 * 300, 1 / gaussian_mechanism.get_sigma_gaussian(1.5, 1e-6)) > 0.999
