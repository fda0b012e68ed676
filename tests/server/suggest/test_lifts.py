import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from fedmoji.server.suggest.lifts import lifts

SHARES = 1 / np.arange(5, 105) / np.sum(1 / np.arange(5, 105))


def noisy(true_lifts, size, sigma):
    return size * SHARES * true_lifts + np.random.default_rng(0).normal(0, sigma, true_lifts.shape)


def test_noise_alone_lifts_next_to_nothing():
    found = lifts(noisy(np.ones((100, 100)), 50, 3), SHARES, 3)
    assert np.percentile(np.abs(np.log(found)), 99) < 0.4


def test_a_month_that_nobody_wrote_in_lifts_nothing():
    counts = np.zeros((12, 100))
    counts[2, :2] = 500
    assert np.abs(lifts(counts, SHARES, 3)[0] - 1).max() < 0.25


def test_a_clear_lift_is_found_among_the_noise():
    true = np.ones((12, 100))
    true[11, 60] = 10
    found = lifts(noisy(true, 1000, 3), SHARES, 3)
    assert np.unravel_index(found.argmax(), found.shape) == (11, 60)
    assert 5 < found[11, 60] / np.median(found[:11, 60]) < 15


def test_many_small_lifts_are_read_better_than_from_the_raw_counts_or_not_at_all():
    true = np.random.default_rng(1).lognormal(0, 0.5, (40, 100))
    true /= (true @ SHARES)[:, None]
    counts = noisy(true, 800, 3)
    ours, raw, flat = (np.mean((guess - true) ** 2) for guess in (lifts(counts, SHARES, 3), counts / 800 / SHARES, 1))
    assert ours < 0.7 * min(raw, flat)


@given(arrays(float, (3, 100), elements=st.floats(-1e9, 1e9)), st.sampled_from([0, 1, 1e7]))
def test_any_sums_give_lifts_that_a_node_accepts(counts, sigma):
    found = lifts(counts, SHARES, sigma).astype(np.float32)
    assert ((found > 0) & (found <= 1e6)).all()
