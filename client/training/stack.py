"""One step on a stack of standard layers, for a block of phones at once, with Opacus's per-example rules."""

from types import SimpleNamespace

import torch
from torch import nn

from fedmoji.client.training.block import Block, Gradients
from fedmoji.client.training.method import Method
from fedmoji.common.arrays import Floats
from fedmoji.common.networks.quiet import root_logger_kept

with root_logger_kept():
    from opacus.grad_sample import GradSampleModule, GradSampleModuleFastGradientClipping


def gradients(method: Method, block: Block) -> Gradients:
    values, tapped = block.rows, []
    for index, layer in method.anatomy.module.named_children():
        before = values.detach()
        if (name := f"{index}.weight") in block.products:
            values = block.products[name].requires_grad_()
            values = values if layer.bias is None else values + method.anatomy.parameters[f"{index}.bias"]
        else:
            values = layer(values)
        if any(each.requires_grad for each in layer.parameters()):
            tapped.append((index, layer, before, values))
    found: Gradients = {}
    back = torch.autograd.grad(block.loss(values), [after for *_, after in tapped])
    for (index, layer, before, _), backprops in zip(tapped, back, strict=True):
        weight, bias = f"{index}.weight", f"{index}.bias"
        found[bias] = (backprops,)
        if isinstance(layer, nn.Linear):
            found[weight] = (backprops,) if weight in block.products else (backprops, before)
        elif layer.weight.requires_grad:
            # Opacus's rule fails for a LayerNorm whose bias is None.
            unbiased = SimpleNamespace(**vars(layer), weight=layer.weight, bias=torch.zeros(()))
            found[weight] = (GradSampleModule.GRAD_SAMPLERS[nn.LayerNorm](unbiased, [before], backprops)[layer.weight],)
    return {name: found[name] for name in method.coordinates.shapes}


def ghost_norms(method: Method, weight: str, rows: Floats, backprops: Floats) -> Floats:
    """Of each phone's gradient in a Linear's matrix, which is never formed."""
    layer = method.anatomy.module.get_submodule(weight.removesuffix(".weight"))
    rule = GradSampleModuleFastGradientClipping.NORM_SAMPLERS[nn.Linear]
    return rule(layer, [torch.from_numpy(rows)], torch.from_numpy(backprops))[layer.weight].numpy()
