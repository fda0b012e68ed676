"""Intervals and false discoveries, on sums whose truth is known."""

import numpy as np
import pytest

from fedmoji.common.queries.words import Company
from fedmoji.server.meaning.company import Excess
from fedmoji.server.sums import NoisySum
from fedmoji.server.words.correlation import correlation, scatter


def test_without_noise_the_correlation_is_the_plain_one():
    x, y = np.random.default_rng(0).random((2, 9))
    found = correlation(x, y, np.zeros(9), np.zeros(9))
    assert (found.low, found.value, found.high) == pytest.approx([np.corrcoef(x, y)[0, 1]] * 3)
    assert correlation(x[:3], y[:3], np.zeros(3), np.zeros(3)) is None


@pytest.mark.parametrize(("slope", "sigma"), [(-1, 0.1), (-0.2, 0.1), (0, 0.08), (0.5, 0.02)])
def test_the_interval_of_a_correlation_holds(slope, sigma):
    random = np.random.default_rng(1)
    x = np.linspace(0, 1, 12)
    y, noise = slope * x + (1.05 - abs(slope)) * random.normal(0, 0.3, 12), np.full(12, sigma**2)
    found = [correlation(*(np.array([x, y]) + random.normal(0, sigma, (2, 12))), noise, noise) for _ in range(100)]
    held = [each.low <= np.corrcoef(x, y)[0, 1] <= each.high for each in found if each]
    assert len(held) > 80
    assert np.mean(held) > 0.88


def test_the_scatter_of_a_mix_of_forms_is_that_of_the_one_form():
    random = np.random.default_rng(3)
    forms, mixes = random.normal(size=(2, 6, 6)), random.normal(size=(20, 2))
    series, noise = random.normal(size=6), random.random(6)
    for form, alone, more in zip(np.tensordot(mixes, forms, 1), *scatter(forms, mixes, series, noise), strict=True):
        assert alone == pytest.approx(2 * noise @ form**2 @ noise)
        assert more == pytest.approx(max(4 * (form @ series) ** 2 @ noise - 2 * alone, 0))


def test_a_flat_series_seldom_gets_a_correlation():
    random, noise = np.random.default_rng(2), np.full(12, 0.01)
    found = [correlation(np.linspace(0, 1, 12), random.normal(0, 0.1, 12), noise, noise) for _ in range(200)]
    assert sum(map(bool, found)) <= 6


def noisy_company(random, planted, sigma=2):
    """Every companion becomes twice as common, with all emoji alike. Each use is another phone's."""
    query = Company(emoji=tuple(range(10)), words=tuple(range(40)), periods=((0, 1), (2, 3)))
    people, shares = (
        np.geomspace(2000, 200, 10)[:, None].astype(int),
        np.zeros((2, 10, 40)) + np.geomspace(0.05, 0.002, 40),
    )
    shares[1] *= 2
    shares[1, 3, 7] += planted
    own = np.broadcast_to(query.OWN_WEIGHT * people, (2, 10, 1))
    cells = 0.9 * np.concatenate([own, random.binomial(people, shares)], axis=2).ravel()
    return Excess.of(query, NoisySum(cells + random.normal(0, sigma, cells.size), sigma))


def test_what_all_emoji_take_up_is_no_change_and_a_planted_one_is_found():
    random, usual = np.random.default_rng(3), np.ones(40)
    assert sum(noisy_company(random, 0).changes(usual)[0].known.any() for _ in range(100)) <= 10
    found = [noisy_company(random, 0.15).changes(usual)[0][3, 7] for _ in range(100)]
    assert all(each.known for each in found)
    assert np.mean([each.population_low <= 0.15 <= each.population_high for each in found]) > 0.88


def test_an_emoji_that_comes_to_follow_all_others_changes_none_of_theirs():
    query = Company(emoji=tuple(range(8)), companions=tuple(range(8)), periods=((0, 1), (2, 3)))
    cells = np.zeros(query.shape)
    for period, share in zip(cells, (0.05, 0.5), strict=True):
        period[1:, 0], period[0, 0] = 2000 * query.OWN_WEIGHT, 14_000 * share * query.OWN_WEIGHT
        period[1:, 1] = period[0, 2:] = 2000 * share
    noise = np.random.default_rng(4).normal(0, 2, cells.size)
    assert not Excess.of(query, NoisySum(cells.ravel() + noise, 2)).changes(np.ones(8))[0].known.any()
