"""The network for the rivals that take PyTorch, in as few calls as it can be written."""

import numpy as np
import torch

from benchmarks.rivals.workload import Workload


class Network(torch.nn.Module):
    def __init__(self, workload: Workload) -> None:
        super().__init__()
        parameters = (torch.nn.Parameter(torch.tensor(part)) for part in workload.weights)
        self.first, self.first_bias, self.top, self.top_bias = parameters

    def loss(self, inputs: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        hidden = torch.addmm(self.first_bias, inputs, self.first).tanh()
        return torch.nn.functional.cross_entropy(torch.addmm(self.top_bias, hidden, self.top), labels)

    def metrics(self, inputs: torch.Tensor, labels: torch.Tensor) -> dict[str, float]:
        """pfl asks for these; no timed round evaluates."""
        return {}

    def arrays(self) -> list[np.ndarray]:
        return [part.detach().numpy() for part in self.parameters()]
