import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedmoji.common.privacy import size_test
from fedmoji.common.privacy.size_test import ROWS, Projection
from fedmoji.common.privacy.stream import Stream

coins = st.lists(st.binary(min_size=32, max_size=32), min_size=1, max_size=3)


@given(coins, st.sampled_from([1, 2, 31, 500, 2**15 + 3]))
def test_a_projection_is_exact_in_the_ring_and_keeps_its_bound(coins, dimension):
    project, vectors = Projection(coins, dimension), Stream(coins[0]).words(2 * dimension).reshape(2, -1)
    assert set(np.unique(project.matrix)) <= {-1, 0, 1}
    assert np.linalg.norm(project.matrix, 2) <= size_test.spectral_bound(dimension)
    assert np.array_equal(project(vectors), vectors @ project.matrix.T.astype(np.int64).view(np.uint64))


def test_every_coin_changes_the_projection():
    tosses = [[bytes(32)] * 3, *([bytes([at == other]) * 32 for other in range(3)] for at in range(3))]
    assert len({Projection(each, 8).matrix.tobytes() for each in tosses}) == 4


def passing(vector, bound, sigma):
    random = np.random.default_rng(0)
    projected = np.concatenate([Projection([random.bytes(32)], len(vector))(vector[None]) for _ in range(200)])
    noise = random.normal(0, sigma, (200, ROWS)).astype(np.int64).view(np.uint64)
    return size_test.passes(projected + noise, np.full(200, float(bound)), sigma).mean()


@pytest.mark.parametrize("sigma", [0, 1e6, 1e9])
@pytest.mark.parametrize("spread", [1, 100])
def test_an_honest_report_passes_and_five_times_the_reach_does_not(sigma, spread):
    def vector(norm):
        return np.where(np.arange(100) < spread, int(norm / spread**0.5), 0).astype(np.uint64)

    assert passing(vector(1e6), 1e6, sigma) == 1
    assert passing(vector(5 * np.hypot(1e6, 2**0.5 * sigma)), 1e6, sigma) == 0
