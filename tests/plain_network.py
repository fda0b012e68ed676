"""The trait model as an ordinary torch module, trained one phone at a time."""

import numpy as np
import torch

from fedmoji.common.queries.trait import CONSTANT_INPUT, Linear
from fedmoji.common.wire import unpack
from tests.queries.core import SCALING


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
