import numpy as np
import pytest
from flwr.app import ArrayRecord, Message, MetricRecord, RecordDict
from flwr.clientapp import ClientApp
from flwr.serverapp.strategy import FedAvg

from fedmoji.client.features import inputs
from fedmoji.common.networks.coordinates import Coordinates
from fedmoji.common.networks.modules import anatomy_of
from fedmoji.common.plan import Declared
from fedmoji.common.wire import pack, unpack
from fedmoji.server.averaging import Schedule, average
from fedmoji.server.settings import Settings
from fedmoji.server.study import Study
from fedmoji.simulations import synthetic
from fedmoji.simulations.embedded import EmbeddedGrid
from tests.federation import Federation
from tests.plain_network import PlainNetwork
from tests.queries.core import ENTRY, network, update

ROUNDS, STEPS, RATE = 3, 2, 2.0


def by_flower(start, rows, labels):
    """Flower's own strategy, with a node for each phone."""
    client = ClientApp()

    @client.train()
    def train(message, context):
        phone, model = context.node_config["partition-id"], PlainNetwork(start)
        model.load_state_dict(message.content["arrays"].to_torch_state_dict())
        trained = ArrayRecord(model.fit(rows[[phone]], labels[phone], STEPS, RATE).state_dict())
        return Message(RecordDict({"arrays": trained, "metrics": MetricRecord({"num-examples": 1})}), reply_to=message)

    model = PlainNetwork(start)
    result = FedAvg(fraction_evaluate=0).start(
        EmbeddedGrid(client, len(labels)), ArrayRecord(model.state_dict()), ROUNDS
    )
    model.load_state_dict(result.arrays.to_torch_state_dict())
    return model.flat()


@pytest.mark.parametrize("hidden", [0, 4])
def test_without_noise_and_clipping_training_equals_flowers_fedavg(hidden):
    phones = synthetic.generate(np.arange(12))
    labels = phones.shared["gender"].among(synthetic.CLASSES)
    usable = np.flatnonzero((labels >= 0) & (phones.histories.emoji_messages > 0))
    start = network(hidden)
    first = PlainNetwork(start).flat()

    federation = Federation.of(3, rehearsal=True, hosted=[phones.take(np.arange(at, 12, 3)) for at in range(3)])
    sums = federation.sums(trust="none", labels=(Declared(label="gender", classes=synthetic.CLASSES),), holdout=0)

    def query(weights):
        if hidden:
            change = Coordinates(anatomy_of(start, None, True), [ENTRY]).change(weights - first, [1, 1, 1])
            weights = unpack(start.weights) + change
        return update(start.model_copy(update={"weights": pack(weights)}), STEPS, RATE, clip_norm=100)

    ours = average(Study(sums, Settings(), 12), "training", first, query, len(usable), Schedule(ROUNDS), 0.1)
    assert np.abs(ours - first).max() > 0.02
    np.testing.assert_allclose(ours, by_flower(start, inputs(phones.histories)[usable], labels[usable]), atol=2e-6)
