"""The trait model as an ordinary torch module, trained one phone at a time."""

from itertools import pairwise

import numpy as np
import torch

from fedmoji.client.phones import phone_ids
from fedmoji.client.training import linear
from fedmoji.client.training.neural import Training
from fedmoji.common.networks.layers import Layer
from fedmoji.common.queries.trait import CONSTANT_INPUT, Linear
from fedmoji.common.trait_model import TraitModel
from fedmoji.common.wire import unpack
from tests.queries.core import SCALING


def updates(query, rows, labels, wanted, ids=None):
    """The product's own, for all rows at once: the vector and the squared norm of each phone that is `wanted`."""
    ids = phone_ids(map(str, range(len(labels)))) if ids is None else ids
    if isinstance(query.model, Linear):
        parts = [(np.arange(len(labels)), linear.changes(query, linear.layers_of(query.model, rows), labels))]
    else:
        parts = list(Training(query, None).changes(ids, rows, labels))
    vectors, norms = np.zeros((len(wanted), query.dimension)), np.zeros(len(wanted))
    for at, phone in enumerate(wanted):
        for phones, changes in parts:
            if phone in phones:
                vectors[at] = changes.weighted_sum(1.0 * (phones == phone))
                norms[at] = changes.squared_norms()[phones == phone].item()
    return vectors, norms


def stored_model(classes, hidden, remark=""):
    """With random weights, and with so many tanh units."""
    random, sizes = np.random.default_rng(0), pairwise((SCALING.inputs, *[hidden] * bool(hidden), len(classes)))
    state, layers = {}, []
    for inputs, width in sizes:
        state[f"{len(layers)}.weight"] = random.normal(size=(width, inputs)).astype(np.float32)
        state[f"{len(layers)}.bias"] = random.normal(size=width).astype(np.float32)
        layers += [Layer(kind="Linear", width=width), Layer(kind="Tanh")]
    return TraitModel(classes, state, tuple(layers[:-1]), remark=remark)


class PlainNetwork(torch.nn.Module):
    """Its first layer learns on the scaled inputs. With hidden units, that is added to a layer on the raw ones."""

    def __init__(self, model):
        super().__init__()
        width, weights = model.outputs if isinstance(model, Linear) else model.layers[0].width, unpack(model.weights)
        self.first = torch.nn.Linear(SCALING.used + 1, width, False, dtype=torch.float64)
        self.raw, self.rest = (np.zeros((width, SCALING.inputs)), np.zeros(width)), torch.nn.Sequential()
        if isinstance(model, Linear):
            self.first.weight.data = torch.tensor(weights.reshape(-1, width).T)
            return
        matrix, bias, rest = np.split(weights, [width * model.inputs, width * (model.inputs + 1)])
        self.raw = matrix.reshape(width, -1), bias
        self.first.weight.data.zero_()
        self.rest.extend([torch.nn.Tanh(), torch.nn.Linear(width, model.outputs, dtype=torch.float64)])
        torch.nn.utils.vector_to_parameters(torch.tensor(rest), self.rest.parameters())

    def forward(self, inputs):
        centre, scale = unpack(SCALING.centre), unpack(SCALING.scale)
        scaled = torch.tensor(((inputs.toarray() - centre) * scale)[:, scale > 0])
        raw = torch.tensor(inputs @ self.raw[0].T + self.raw[1])
        return self.rest(raw + self.first(torch.nn.functional.pad(scaled, (0, 1), value=CONSTANT_INPUT)))

    def flat(self):
        """In the order of an update's vector."""
        return torch.cat([each.flatten() for each in (self.first.weight.T, *self.rest.parameters())]).detach().numpy()

    def fit(self, inputs, label, steps, learning_rate):
        optimiser = torch.optim.SGD(self.parameters(), learning_rate)
        for _ in range(steps):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(self(inputs), torch.tensor([label])).backward()
            optimiser.step()
        return self
