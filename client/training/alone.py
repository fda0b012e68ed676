"""Any module, and any number of steps. Its `forward` sees one phone at a time, through `torch.func`."""

from collections.abc import Mapping

import torch

from fedmoji.client.training.block import Block, Gradients
from fedmoji.client.training.method import Method
from fedmoji.common.networks.forward import Forward, for_each


def gradients(method: Method, block: Block, rates: Mapping[str, float]) -> Gradients:
    """`rates` has each part's learning rate."""
    anatomy, coordinates, count = method.anatomy, method.coordinates, len(block.rows)
    forward = Forward(anatomy, method.together)
    now = for_each({name: anatomy.parameters[name] for name in method.written}, count) | dict(block.products)
    now |= {name: block.rows.new_zeros(count, anatomy.products[name].width) for name in method.ghosts}
    total: dict[str, torch.Tensor] = {}
    for step in range(method.steps):
        now = {name: values.detach().requires_grad_() for name, values in now.items()}
        own, given = ({name: now[name] for name in names} for names in (method.written, method.direct + method.ghosts))
        logits, rows = forward(block.rows, own, given, method.ghosts)
        slopes = torch.autograd.grad(block.loss(logits), list(now.values()), materialize_grads=True)
        found = dict(zip(now, slopes, strict=True))
        for name in coordinates.shapes:
            gradient = found[name] if name in given else coordinates.folded(name, found)
            total[name] = total[name] + gradient if step else gradient
            if step + 1 < method.steps:
                moved = (
                    {name: gradient * block.norms[name][:, None]}
                    if name in given
                    else coordinates.unfolded(name, gradient)
                )
                now |= {each: torch.add(now[each].detach(), by, alpha=-rates[name]) for each, by in moved.items()}
    return {name: (total[name], rows[name]) if name in rows else (total[name].reshape(count, -1),) for name in total}
