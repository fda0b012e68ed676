import dp_accounting
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import roc_auc_score

from fedmoji.server.trait.metrics import membership_auc, metrics
from fedmoji.simulations.baselines import central, dp_sgd
from fedmoji.simulations.baselines.examples import Examples


def scores(model, trainers, held_out):
    return metrics(model(trainers), trainers.labels, model(held_out), held_out.labels)


def examples(labels, classes, telling=True, seed=0):
    """Each has five random features, and one for its class if they are `telling`."""
    random, labels = np.random.default_rng(seed), np.asarray(labels)
    rows = np.zeros((len(labels), 200))
    np.put_along_axis(rows, random.integers(classes, 200, (len(labels), 5)), 0.3, axis=1)
    rows[np.arange(len(labels)), labels] = 0.7 * telling
    matrix = sparse.csr_array(rows)
    return Examples("trait", np.arange(len(labels), dtype=np.uint64), labels, classes, matrix, matrix, matrix)


@pytest.mark.parametrize("name", list(central.MODELS)[1:])
@pytest.mark.parametrize("present", [(0, 1), (0, 1, 2), (0, 2)])
def test_every_model_learns_a_plain_signal_even_with_a_class_missing(name, present):
    trainers, held_out = (examples(present * 30, max(present) + 1, seed=seed) for seed in (0, 1))
    assert scores(central.MODELS[name](trainers), trainers, held_out)["accuracy"] > 0.95


@pytest.mark.parametrize("name", central.MODELS)
def test_trainers_of_one_class_give_that_class(name):
    trainers, held_out = examples([1, 1], 2), examples([0, 1, 1, 1], 2)
    assert scores(central.MODELS[name](trainers), trainers, held_out)["accuracy"] == 0.75


def test_the_majority_is_that_of_the_trainers():
    trainers, held_out = examples([0, 0, 1], 2), examples([0, 1, 1, 1], 2)
    assert scores(central.majority(trainers), trainers, held_out) == {
        "accuracy": 0.25,
        "auc": 0.5,
        "membership_auc": 0.5,
    }


def test_a_model_that_memorises_gives_its_trainers_away_and_a_private_one_does_not():
    trainers, held_out = (examples([0, 1] * 300, 2, telling=False, seed=seed) for seed in (0, 1))
    assert scores(central.random_forest(trainers), trainers, held_out)["membership_auc"] > 0.75
    assert scores(dp_sgd.dp_sgd(trainers, 0.1, 1e-6), trainers, held_out)["membership_auc"] < 0.6


@given(st.lists(st.integers(-3, 3), min_size=1), st.lists(st.integers(-3, 3), min_size=1))
def test_the_membership_score_is_an_area_under_a_curve(inside, outside):
    first, second = (np.column_stack([np.zeros(len(each)), each]) for each in (inside, outside))
    expected = roc_auc_score([1] * len(inside) + [0] * len(outside), inside + outside)
    found = membership_auc(first, np.ones(len(inside), int), second, np.ones(len(outside), int))
    assert found == pytest.approx(expected)


def test_membership_is_not_confused_with_being_of_an_easy_class():
    members, others = np.array([0, 0, 0, 1]), np.array([0, 1, 1, 1])
    always_the_first = np.tile([5.0, 0.0], (4, 1))
    assert membership_auc(always_the_first, members, always_the_first, others) == 0.5


@pytest.mark.parametrize(("trainers", "epsilon"), [(400, 0.5), (400, 8), (50_000, 2)])
def test_dp_sgd_spends_the_epsilon_that_it_is_given(trainers, epsilon):
    chosen = dp_sgd.mechanism(trainers, epsilon, 1e-6)
    step = dp_accounting.PoissonSampledDpEvent(
        chosen.sample_rate, dp_accounting.GaussianDpEvent(chosen.noise_multiplier)
    )
    orders = list(range(2, 128))
    spent = dp_accounting.rdp.RdpAccountant(orders).compose(step, chosen.steps).get_epsilon(1e-6)
    assert 0.95 * epsilon < spent <= epsilon


def test_dp_sgd_draws_anew_where_torch_starts_from_the_same_state():
    trainers = examples([0, 1] * 50, 2)

    def in_a_fork():
        with torch.random.fork_rng():
            return dp_sgd.dp_sgd(trainers, 1, 1e-6)(trainers)

    assert not np.allclose(in_a_fork(), in_a_fork())


def test_dp_sgd_learns_and_its_noise_grows_as_epsilon_falls():
    trainers, held_out = (examples([0, 1] * 300, 2, seed=seed) for seed in (0, 1))
    loose, tight = (dp_sgd.dp_sgd(trainers, epsilon, 1e-6)(held_out) @ [-1, 1] for epsilon in (8, 0.05))
    assert np.mean((loose > 0) == held_out.labels) > 0.95
    assert np.corrcoef(tight, held_out.labels)[0, 1] < np.corrcoef(loose, held_out.labels)[0, 1]
