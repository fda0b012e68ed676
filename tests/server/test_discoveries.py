import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr
from scipy.stats import false_discovery_control

from fedmoji.server.discoveries import discover


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_without_weights_it_is_scipys(p):
    assert discover(np.array(p)).q == pytest.approx(false_discovery_control(p))


@pytest.mark.parametrize(
    "weights", [1, np.geomspace(30, 1, 400), np.geomspace(1, 30, 400)], ids=["none", "good", "bad"]
)
def test_the_rate_holds_whatever_the_weights(weights):
    true = np.arange(400) < 40
    found = discover(ndtr(-np.random.default_rng(0).normal(3 * true, 1, (2000, 400))), weights).found
    assert found[:, true].mean() > 0.3
    assert np.mean(found[:, ~true].sum(axis=1) / np.maximum(found.sum(axis=1), 1)) < 0.052


def test_a_list_of_pure_noise_is_empty_as_often_as_asked():
    p = np.random.default_rng(0).random((20_000, 30))
    assert discover(p, np.arange(1, 31), alarm=0.02).found.any(axis=1).mean() == pytest.approx(0.02, abs=0.005)
