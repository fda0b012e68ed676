import numpy as np
import pytest
import torch
from opacus import GradSampleModule
from scipy.special import softmax

from fedmoji.client.features import inputs
from fedmoji.client.phones import NOT_GIVEN
from fedmoji.common.trait_model import TraitModel
from fedmoji.simulations import synthetic
from tests.plain_network import PlainNetwork, updates
from tests.queries.core import network, update

CLASSES = ("a", "b", "c")
LABELS = np.array([0, 2, 1, 1, 0, 2])


@pytest.fixture(scope="module")
def rows():
    return inputs(synthetic.generate(np.arange(len(LABELS))).histories)


def query(hidden, steps, rate):
    return update(network(hidden, len(CLASSES), spread=2), steps, rate, classes=CLASSES)


@pytest.mark.parametrize(("hidden", "steps"), [(0, 1), (0, 4), (5, 1), (5, 4)])
def test_batched_phones_equal_plain_sgd_on_one_phone_at_a_time(rows, hidden, steps):
    asked, training = query(hidden, steps, 3), np.arange(len(LABELS)) != 3
    vectors, norms = updates(asked, rows, np.where(training, LABELS, NOT_GIVEN), range(len(LABELS)))
    for phone, label in enumerate(LABELS):
        trained = PlainNetwork(asked.model).fit(rows[[phone]], label, steps * training[phone], 3)
        change = trained.flat() - PlainNetwork(asked.model).flat()
        np.testing.assert_allclose(vectors[phone], change, atol=1e-4 if hidden else 1e-12)  # a module is in float32
        assert norms[phone] == pytest.approx(change @ change, rel=1e-4 if hidden else 1e-6)


@pytest.mark.filterwarnings("ignore:Full backward hook")
def test_ghost_norms_equal_those_of_opacus_per_example_gradients(rows):
    asked = query(5, 1, 1)
    plain = PlainNetwork(asked.model)
    logits = GradSampleModule(plain, loss_reduction="sum")(rows)
    torch.nn.functional.cross_entropy(logits, torch.tensor(LABELS), reduction="sum").backward()
    expected = sum(weights.grad_sample.square().flatten(1).sum(1) for weights in plain.parameters())
    np.testing.assert_allclose(updates(asked, rows, LABELS, range(len(LABELS)))[1], expected, rtol=1e-4)


def test_the_stored_model_computes_what_was_trained(rows):
    trained = network(0, len(CLASSES))
    stored = TraitModel.decode(TraitModel.linear(CLASSES, *trained.folded).encode(), "it")
    np.testing.assert_allclose(stored.probabilities(rows), softmax(PlainNetwork(trained)(rows).detach(), 1), atol=1e-5)
