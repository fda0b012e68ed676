"""Any module, and any number of steps. Its `forward` sees one phone at a time, through `torch.func`."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.func import vmap

from fedmoji.client.training.block import Block, Gradients
from fedmoji.common.networks.anatomy import Anatomy, Tensors


def logits(anatomy: Anatomy, rows: Tensor, own: Tensors, given: Tensors) -> tuple[Tensor, Tensors]:
    """`Anatomy.logits` for each row. A module that does not vectorise comes in blocks of one."""
    if anatomy.vectorises:
        return vmap(anatomy.logits, randomness="different")(rows, own, given)
    first = ({name: values[0] for name, values in tensors.items()} for tensors in (own, given))
    return anatomy.logits(rows[0], *first)[0][None], {}


def ghosts(anatomy: Anatomy, steps: int) -> list[str]:
    """After one step each phone has weights of its own, and these products no longer share a matrix."""
    return list(anatomy.inner) if steps == 1 and anatomy.vectorises else []


def gradients(anatomy: Anatomy, block: Block, steps: int, rates: Mapping[str, float]) -> Gradients:
    """`rates` has each parameter's learning rate."""
    count, inner = len(block.rows), ghosts(anatomy, steps)
    own = {name: values.expand(count, *values.shape) for name, values in anatomy.parameters.items()}
    now = {name: own[name] for name in anatomy.others if name not in inner} | dict(block.products)
    now |= {name: torch.zeros(count, anatomy.inner[name].width) for name in inner}
    total: dict[str, Tensor] = {}
    for step in range(steps):
        now = {name: values.detach().requires_grad_() for name, values in now.items()}
        given = {name: now[name] for name in (*block.products, *inner)}
        scores, rows = logits(anatomy, block.rows, {name: now[name] for name in now if name not in given}, given)
        found = torch.autograd.grad(block.loss(scores), list(now.values()), allow_unused=True, materialize_grads=True)
        for name, gradient in zip(list(now), found, strict=True):
            total[name] = total[name] + gradient if step else gradient
            if step + 1 < steps:
                moved = gradient * block.norms[name][:, None] if name in block.norms else gradient
                now[name] = torch.add(now[name].detach(), moved, alpha=-rates[name])
    summed: Gradients = {name: (values.reshape(count, -1),) for name, values in total.items()}
    for name in inner:
        back, row = total[name].double(), rows[name].double()
        factors = (back, row) if anatomy.inner[name].by_output else (row, back)
        summed[name] = *factors, back.norm(dim=1) * row.norm(dim=1)
    return summed
