"""The intervals hold. The seeds are fixed; benchmarks/atlas_coverage.py does the same with many more runs."""

import numpy as np
import pytest

import fedmoji as fm
from benchmarks.atlas_trials import TrialSums, batches_of, coverage, default_rho, runs_with_a_difference, study_of
from fedmoji.client.readers import ReadOptions, read
from fedmoji.server.figures import Ratios
from tests.server.atlas.conftest import GENDER, LANGUAGE

PLAIN_MEANS = ("emoji_message_rate", "emoji_users", "frequent_users", "patterns", "sentiment", "weekday", "hour")


def assert_honest(counts, means):
    figures, hold, shown, shown_hold = sum(counts.values())
    assert hold / figures >= 0.93
    assert shown_hold / shown >= 0.90
    figures, hold, _, _ = sum(counts[statistic] for statistic in means)
    assert 0.93 <= hold / figures <= 0.98


def test_the_whole_atlas_on_synthetic_phones(sums):
    counts = coverage(fm.Atlas(GENDER, group=LANGUAGE), study_of(sums), rho=150, runs=6)
    assert_honest(counts, PLAIN_MEANS)
    for statistic in ("emoji_share", "co_use", "share_over_time", "information", "class_given_use"):
        figures, hold, shown, shown_hold = counts[statistic]
        assert hold / figures >= 0.93
        assert shown_hold / shown >= 0.90


def test_a_small_real_cohort(shared_data):
    folder = shared_data / "congress"
    phones = read(folder / "messages.parquet", ReadOptions(), users=folder / "users.csv", columns=["party"]).phones()
    atlas = fm.Atlas(fm.Label("party", ["D", "R"]))
    counts = coverage(atlas, study_of(TrialSums(batches_of([phones]))), default_rho(4), runs=80)
    assert_honest(counts, ("emoji_message_rate", "frequent_users", "sentiment"))
    assert counts["emoji_share"][3] / counts["emoji_share"][2] >= 0.90


@pytest.mark.parametrize("rho", [1, 1e4], ids=["noise is most of the error", "sampling is"])
def test_classes_that_do_not_differ_are_seldom_said_to(sums, rho):
    atlas = fm.Atlas(GENDER, analyses="preference,differences")
    assert runs_with_a_difference(atlas, study_of(sums), rho, runs=40) <= 2


@pytest.mark.parametrize("truth", [0.02, 0.5, 0.9])
def test_a_ratio_with_a_very_noisy_denominator(truth):
    chance, people, sigma = np.random.default_rng(0), 100, 4.0
    noise = chance.normal(0, [[sigma], [2 * sigma]], (2, 20_000))
    total, count = truth * people + noise[0] + noise[1] / 2, people + noise[1]
    figures = Ratios.of(total, count, 2 * sigma**2, 4 * sigma**2, 2 * sigma**2, 0).figures()
    assert 0.945 <= np.mean((figures.low <= truth) & (truth <= figures.high)) <= 0.98


@pytest.mark.parametrize("sigmas", [3, 4, 5, 7])
def test_figures_that_only_just_clear_the_noise_still_hold(sigmas):
    total = sigmas + np.random.default_rng(0).normal(size=2000 * 50).reshape(50, -1)
    shown = [Ratios.of(run, 1000, 1, 0, 0, 0).listed() for run in total]
    low, high = (np.concatenate([getattr(each, end)[each.known] for each in shown]) for end in ("low", "high"))
    assert np.mean((low <= sigmas / 1000) & (sigmas / 1000 <= high)) >= 0.93


def test_pure_noise_is_not_shown():
    chance = np.random.default_rng(0)
    runs = [Ratios.of(chance.normal(size=2000), 500, 1, 0, 0, 0).listed().known.any() for _ in range(300)]
    assert sum(runs) <= 8


def test_the_second_interval_holds_the_populations_mean():
    chance, people, sigma = np.random.default_rng(0), 400, 3
    samples = chance.beta(0.5, 4.5, (5000, people))
    total = samples.sum(axis=1) + chance.normal(0, sigma, len(samples))
    figures = Ratios.of(total, people, sigma**2, 0, 0, samples.var(axis=1)).figures()
    assert 0.94 <= np.mean((figures.population_low <= 0.1) & (figures.population_high >= 0.1)) <= 0.97
    assert np.mean((figures.low <= 0.1) & (figures.high >= 0.1)) < 0.9
