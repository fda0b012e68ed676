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


class Stack:
    """For one round."""

    def __init__(self, method: Method) -> None:
        self._method, self._module = method, method.anatomy.module
        self._trained = {name.partition(".")[0] for name in method.anatomy.trained}
        self._masks: dict[str, torch.Tensor] = {}  # every block has the same seed, so dropout's are drawn once

    def gradients(self, block: Block) -> Gradients:
        values, tapped = block.rows, []
        for index, layer in self._module.named_children():
            before, values = values.detach(), self._applied(index, layer, values, block)
            if index in self._trained:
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
                rule = GradSampleModule.GRAD_SAMPLERS[nn.LayerNorm]
                found[weight] = (rule(unbiased, [before], backprops)[layer.weight],)
        return {name: found[name] for name in self._method.coordinates.shapes}

    def ghost_norms(self, weight: str, rows: Floats, backprops: Floats) -> Floats:
        """Of each phone's gradient in a Linear's matrix, which is never formed."""
        layer = self._module.get_submodule(weight.removesuffix(".weight"))
        rule = GradSampleModuleFastGradientClipping.NORM_SAMPLERS[nn.Linear]
        return rule(layer, [torch.from_numpy(rows)], torch.from_numpy(backprops))[layer.weight].numpy()

    def _applied(self, index: str, layer: nn.Module, values: torch.Tensor, block: Block) -> torch.Tensor:
        if (weight := f"{index}.weight") in block.products:
            return block.products[weight].requires_grad_() + self._method.anatomy.parameters.get(f"{index}.bias", 0)
        if isinstance(layer, nn.Dropout) and layer.p:
            if index not in self._masks:
                self._masks[index] = layer(torch.ones_like(values))
            return values * self._masks[index]
        return layer(values)
