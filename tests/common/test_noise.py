"""Each statistical test here would fail a sound sampler, on a fresh key, once in a million."""

import numpy as np
import opendp.prelude as dp
import pytest
from scipy import stats

from fedmoji.common.privacy import noise
from fedmoji.common.privacy.noise import discrete_gaussian
from fedmoji.common.privacy.stream import Stream

ALARM = 1e-6


def sample(sigma, count):
    return discrete_gaussian(Stream(bytes(32)), sigma, count).view(np.int64)


@pytest.mark.parametrize("sigma", [8, 11.3, 11.4, 23])
def test_every_integer_has_its_exact_probability(sigma):
    reach, support = int(4 * sigma), np.arange(-1000, 1001)
    weights = np.exp(-(support**2) / (2 * sigma**2))
    expected = np.bincount(support.clip(-reach, reach) + reach, weights / weights.sum())
    observed = np.bincount(sample(sigma, 1_000_000).clip(-reach, reach) + reach)
    assert stats.chisquare(observed, expected * observed.sum()).pvalue > ALARM


@pytest.mark.parametrize("sigma", [9.5, 3e9])
def test_it_agrees_with_opendps_exact_sampler(sigma):
    dp.enable_features("contrib")
    space = dp.vector_domain(dp.atom_domain(T="i64")), dp.l2_distance(T="i64")
    exact = np.array(dp.m.make_gaussian(*space, scale=sigma)([0] * 40_000))
    ours = sample(sigma, 400_000)
    assert stats.ks_2samp(ours, exact).pvalue > ALARM
    assert stats.levene(ours, exact).pvalue > ALARM


def test_large_noise_has_no_pattern_in_its_low_bits():
    values = sample(noise.MAX_SIGMA, 200_000)
    assert stats.chisquare(np.bincount(values & 255)).pvalue > ALARM
    assert stats.kstest(values / noise.MAX_SIGMA, "norm").pvalue > ALARM


def test_the_exponential_is_right_beyond_its_restarts():
    values = noise._exponential(Stream(bytes(32)), 2_000_000)
    for beyond in (3, 5, 9):
        assert stats.binomtest(int((values > beyond).sum()), len(values), np.exp(-beyond)).pvalue > ALARM


@pytest.mark.parametrize("sigma", [0, 7.9, 2.0**54, float("nan")])
def test_noise_that_the_accounting_does_not_cover_is_refused(sigma):
    with pytest.raises(ValueError, match="range"):
        sample(sigma, 1)


def test_only_a_seed_repeats_a_stream():
    def words(seed, purpose):
        return Stream.fresh(seed, purpose).words(4).tolist()

    assert words(None, b"a") != words(None, b"a")
    assert words(b"1", b"a") == words(b"1", b"a") != words(b"1", b"b")
