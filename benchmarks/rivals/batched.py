"""The steps between pfl and fedmoji, as bare float32 kernels of one local step. Each gives the mean clipped change."""

import torch
from rivals.workload import Workload

_DENSE_BLOCK = 16  # phones at a time; their gradients then stay in the processor's cache


def dense(workload: Workload, phones: int) -> torch.Tensor:
    """Batched, but with every phone's gradient formed, as it must be where a phone has many examples."""
    inputs, change, top = _backward(workload, phones)
    total = torch.zeros(workload.first.size + top.shape[1])
    room = torch.empty(_DENSE_BLOCK, *workload.first.shape)
    for rows, changes, tops in zip(*(part.split(_DENSE_BLOCK) for part in (inputs, change, top)), strict=True):
        first = torch.mul(rows[:, :, None], changes[:, None, :], out=room[: len(rows)]).flatten(1)
        weights = _clipping(workload, first.norm(dim=1), tops)
        total += torch.cat([weights @ first, weights @ tops])
    return total / phones


def factored(workload: Workload, phones: int) -> torch.Tensor:
    """With one example, the first layer's gradient is an outer product, and need not be formed. Inputs stay dense."""
    inputs, change, top = _backward(workload, phones)
    weights = _clipping(workload, inputs.norm(dim=1) * change.norm(dim=1), top)
    return torch.cat([(inputs.T @ (weights[:, None] * change)).ravel(), weights @ top]) / phones


def _backward(workload: Workload, phones: int) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """For each phone: its inputs, the other factor of its first layer's change, and its top layer's change."""
    inputs, labels = torch.from_numpy(workload.inputs[:phones]), torch.from_numpy(workload.labels[:phones])
    first, top, bias = map(torch.from_numpy, workload.weights)
    hidden = torch.tanh(inputs @ first)
    logits = torch.addmm(bias, hidden, top, beta=workload.constant, alpha=workload.gain)
    push = torch.eye(len(bias))[labels] - logits.softmax(1)
    top_change = (workload.gain * hidden[:, :, None] * push[:, None, :]).flatten(1)
    change = workload.gain * (push @ top.T) * (1 - hidden**2)
    return inputs, change, torch.cat([top_change, workload.constant * push], 1)


def _clipping(workload: Workload, first_norms: torch.Tensor, top: torch.Tensor) -> torch.Tensor:
    return (workload.clip_norm / torch.hypot(first_norms, top.norm(dim=1))).clamp(max=1)
