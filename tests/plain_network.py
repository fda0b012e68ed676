"""The trait model as an ordinary torch module, trained one phone at a time."""

import numpy as np
import torch

from fedmoji.common.queries.trait import CONSTANT_INPUT, hidden_scale
from fedmoji.common.wire import unpack


class PlainNetwork(torch.nn.Module):
    def __init__(self, network):
        super().__init__()
        self.centre, self.scale = unpack(network.centre), unpack(network.scale)
        self.layers = torch.nn.ModuleList(
            torch.nn.Linear(*shape, False, dtype=torch.float64) for shape in network.shapes
        )
        for layer, weights in zip(self.layers, network.layers, strict=True):
            layer.weight.data = torch.tensor(weights.T)

    def prepared(self, inputs):
        return torch.tensor(((inputs.toarray() - self.centre) * self.scale)[:, self.scale > 0])

    def forward(self, values):
        for depth, layer in enumerate(self.layers):
            if depth:
                values = hidden_scale(values.shape[1]) * torch.tanh(values)
            values = layer(torch.nn.functional.pad(values, (0, 1), value=CONSTANT_INPUT))
        return values

    def flat(self):
        return np.concatenate([layer.weight.detach().numpy().T.ravel() for layer in self.layers])

    def fit(self, inputs, label, steps, learning_rate):
        optimiser = torch.optim.SGD(self.parameters(), learning_rate)
        for _ in range(steps):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(self(self.prepared(inputs)), torch.tensor([label])).backward()
            optimiser.step()
        return self
