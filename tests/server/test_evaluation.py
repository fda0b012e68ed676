import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from fedmoji.server import estimates
from fedmoji.server.shrinkage import denoised
from fedmoji.server.trait import auc
from fedmoji.server.trait.evaluation import scores
from fedmoji.server.trait.metrics import auc as exact_auc


def holds(estimate, truth):
    return estimate.low <= truth <= estimate.high


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), max_size=40))
def test_without_noise_the_scores_are_scikit_learns(pairs):
    true, predicted = np.array([(0, 0), (1, 1), (2, 2), *pairs]).T
    found = scores(metrics.confusion_matrix(true, predicted).astype(float), 0, ("a", "b", "c"))
    assert found.accuracy.value == pytest.approx(metrics.accuracy_score(true, predicted))
    assert found.majority.value == pytest.approx(np.bincount(true).max() / len(true))
    for name, oracle in (("precision", metrics.precision_score), ("recall", metrics.recall_score)):
        assert [each.value for each in getattr(found, name).values()] == pytest.approx(
            oracle(true, predicted, average=None)
        )


@pytest.mark.parametrize("classes", [2, 4])
def test_the_exact_area_is_scikit_learns(classes):
    random = np.random.default_rng(0)
    true = random.integers(classes, size=200)
    odds = (random.normal(size=(200, classes)) + np.eye(classes)[true]).round(1)
    curves = [1] if classes == 2 else range(classes)
    assert exact_auc(true, odds) == pytest.approx(
        np.mean([metrics.roc_auc_score(true == c, odds[:, c]) for c in curves])
    )


@pytest.mark.parametrize(("cells", "sigma"), [([[45, 7], [5, 47]], 3), ([[900, 300], [350, 450]], 25)])
def test_intervals_hold_95_times_in_100(cells, sigma):
    random, cells = np.random.default_rng(0), np.array(cells, float)
    runs = [scores(cells + random.normal(0, sigma, (2, 2)), sigma, ("a", "b")) for _ in range(600)]
    assert 0.925 < np.mean([holds(run.accuracy, np.trace(cells) / cells.sum()) for run in runs]) < 0.975
    assert 0.925 < np.mean([holds(run.precision["a"], cells[0, 0] / cells[:, 0].sum()) for run in runs]) < 0.985
    assert np.mean([holds(run.majority, cells.sum(axis=1).max() / cells.sum()) for run in runs]) > 0.925


@pytest.mark.parametrize(("phones", "apart", "sigma"), [(100, 2.5, 2), (400, 0, 2), (4000, 1, 3), (4000, 1, 0)])
def test_the_interval_holds_the_exact_area_whatever_the_bins(phones, apart, sigma):
    random = np.random.default_rng(0)
    true = np.arange(phones) % 2
    odds = random.normal(size=phones) + apart * true
    bins = auc.bins_for(phones / 2, sigma, 1024)
    edges = np.quantile(odds, np.arange(1, bins) / bins)
    counts = np.array([[np.bincount(np.searchsorted(edges, odds[true == c]), minlength=bins) for c in (0, 1)]])
    areas = [auc.area(counts + random.normal(0, sigma, counts.shape), sigma) for _ in range(300)]
    shown = [area for area in areas if area]
    assert len(shown) > 270
    assert np.mean([holds(area, metrics.roc_auc_score(true, odds)) for area in shown[:100]]) >= 0.93
    assert np.mean([area.high - area.low for area in shown]) < 3 / phones**0.5


def test_pure_noise_is_not_shown_as_a_finding():
    random = np.random.default_rng(0)
    runs = [scores(random.normal(0, 5, (2, 2)), 5, ("a", "b")) for _ in range(500)]
    assert np.mean([run.accuracy is not None for run in runs]) < 0.02
    assert np.mean([run.beats_majority for run in runs]) < 0.02
    counts = random.normal(size=(200, 100))
    assert np.mean([any(estimates.count(value, 1, 100) for value in run) for run in counts]) < 0.04


def test_denoising_the_mean_removes_most_of_the_noise_in_unused_emoji():
    truth = np.concatenate([400 / np.arange(1, 101), np.zeros(1800)])
    noisy = truth + np.random.default_rng(0).normal(0, 10, len(truth))
    assert np.linalg.norm(denoised(noisy, 10) - truth) < np.linalg.norm(noisy - truth) / 3
