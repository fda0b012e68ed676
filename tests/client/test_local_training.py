import numpy as np
import pytest
import torch
from opacus import GradSampleModule

from fedmoji.client.features import inputs
from fedmoji.client.local_training import updates
from fedmoji.common.queries.trait import TraitUpdate
from fedmoji.common.trait_model import TraitModel
from fedmoji.common.wire import unpack
from fedmoji.simulations import synthetic
from tests.plain_network import PlainNetwork
from tests.queries.core import network

CLASSES = ("a", "b", "c")
LABELS = np.array([0, 2, 1, 1, 0, 2])


@pytest.fixture(scope="module")
def rows():
    return inputs(synthetic.generate(np.arange(len(LABELS))).histories)


def query(hidden, steps, rate):
    start = network(hidden, len(CLASSES), spread=2)
    return TraitUpdate(classes=CLASSES, min_emoji_messages=1, network=start, local_steps=steps, learning_rate=rate)


@pytest.mark.parametrize(("hidden", "steps"), [(0, 1), (0, 4), (5, 1), (5, 4)])
def test_batched_phones_equal_plain_sgd_on_one_phone_at_a_time(rows, hidden, steps):
    asked, training = query(hidden, steps, 3), np.arange(len(LABELS)) != 3
    batched = updates(asked, rows, LABELS, training)
    for phone, label in enumerate(LABELS):
        trained = PlainNetwork(asked.network).fit(rows[[phone]], label, steps * training[phone], 3)
        change = trained.flat() - unpack(asked.network.weights)
        np.testing.assert_allclose(batched.weighted_sum(np.eye(len(LABELS))[phone]), change, atol=1e-12)
        assert batched.squared_norms()[phone] == pytest.approx(change @ change)


@pytest.mark.filterwarnings("ignore:Full backward hook")
def test_ghost_norms_equal_those_of_opacus_per_example_gradients(rows):
    asked = query(5, 1, 1)
    plain = PlainNetwork(asked.network)
    logits = GradSampleModule(plain, loss_reduction="sum")(plain.prepared(rows))
    torch.nn.functional.cross_entropy(logits, torch.tensor(LABELS), reduction="sum").backward()
    expected = sum(weights.grad_sample.square().sum((1, 2)) for weights in plain.parameters())
    np.testing.assert_allclose(updates(asked, rows, LABELS, LABELS >= 0).squared_norms(), expected)


@pytest.mark.parametrize("hidden", [0, 5])
def test_the_stored_model_computes_what_was_trained(rows, hidden):
    trained = network(hidden, len(CLASSES))
    plain, stored = PlainNetwork(trained), TraitModel.decode(TraitModel.of(CLASSES, trained).encode())
    np.testing.assert_allclose(stored.logits(rows), plain(plain.prepared(rows)).detach(), atol=1e-5)
