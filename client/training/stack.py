"""One step on a stack of standard layers, for a block of phones at once, with Opacus's per-example rules."""

import torch
from opacus.grad_sample import GradSampleModule, GradSampleModuleFastGradientClipping
from torch import nn

from fedmoji.client.training.block import Block, Gradients
from fedmoji.common.networks.anatomy import Anatomy


def gradients(anatomy: Anatomy, block: Block) -> Gradients:
    values, tapped = block.rows, []
    for index, layer in anatomy.module.named_children():
        if (name := f"{index}.weight") in block.products:
            before, values = values, block.products[name].requires_grad_()
            if layer.bias is not None and not anatomy.entries[name].bias:
                values = values + anatomy.parameters[f"{index}.bias"]
        else:
            before, values = values, layer(values)
        if any(each.requires_grad for each in layer.parameters()):
            tapped.append((index, layer, before.detach(), values))
    found: Gradients = {}
    back = torch.autograd.grad(block.loss(values), [after for *_, after in tapped])
    for (index, layer, before, _), backprops in zip(tapped, back, strict=True):
        weight, bias = f"{index}.weight", f"{index}.bias"
        if weight in block.products:
            found[weight] = (backprops,)
        elif isinstance(layer, nn.Linear):
            before, backprops = before.double(), backprops.double()
            found[bias] = (backprops,)
            if layer.weight.requires_grad:
                norms = GradSampleModuleFastGradientClipping.NORM_SAMPLERS[nn.Linear](layer, [before], backprops)
                found[weight] = backprops, before, norms[layer.weight]
        else:
            each = GradSampleModule.GRAD_SAMPLERS[type(layer)](layer, [before], backprops)
            found |= {f"{index}.{name}": (each[own].detach(),) for name, own in layer.named_parameters() if own in each}
    return found
