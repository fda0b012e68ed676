"""The model for the rivals that take PyTorch, in as few calls as it can be written."""

import numpy as np
import torch

from benchmarks.rivals.workload import Workload


class Network(torch.nn.Module):
    def __init__(self, workload: Workload) -> None:
        super().__init__()
        self._weights = [torch.nn.Parameter(torch.tensor(part)) for part in workload.weights]
        for at, part in enumerate(self._weights):
            self.register_parameter(f"part_{at}", part)

    def loss(self, inputs: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        if len(self._weights) == 1:
            return torch.nn.functional.cross_entropy(inputs @ self._weights[0], labels)
        first, first_bias, top, top_bias = self._weights
        hidden = torch.addmm(first_bias, inputs, first).tanh()
        return torch.nn.functional.cross_entropy(torch.addmm(top_bias, hidden, top), labels)

    def metrics(self, inputs: torch.Tensor, labels: torch.Tensor) -> dict[str, float]:
        """pfl asks for these; no timed round evaluates."""
        return {}

    def arrays(self) -> list[np.ndarray]:
        return [part.detach().numpy() for part in self.parameters()]
