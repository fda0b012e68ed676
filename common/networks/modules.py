"""From a torch module to its form on the wire, and back."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any, get_args

import numpy as np
import torch
from torch import nn

from fedmoji.common.arrays import Floats
from fedmoji.common.errors import UserError
from fedmoji.common.networks.anatomy import Anatomy
from fedmoji.common.networks.chance import seeded
from fedmoji.common.networks.layers import MAX_LAYERS, Kind, Layer
from fedmoji.common.queries.trait import Neural
from fedmoji.common.wire import WIDEST, pack, unpack

_KINDS = {getattr(nn, kind): kind for kind in get_args(Kind)}
_NUMBERS = {"Dropout": "p", "LeakyReLU": "negative_slope", "ELU": "alpha", "LayerNorm": "eps"}


def own_copy(module: Any) -> nn.Module:
    """In float32 on the CPU. The user's module is never changed."""
    with torch.inference_mode(False):
        return copy.deepcopy(module).to("cpu", torch.float32)


def require_separable(module: Any) -> None:
    if not isinstance(module, nn.Module):
        raise UserError(f"`model=`: give an instance of torch.nn.Module, not {module!r:.60}")
    for name, part in module.named_modules():
        if isinstance(part, nn.modules.batchnorm._BatchNorm) or getattr(part, "track_running_stats", False):
            raise UserError(
                f"`model=`: {type(part).__name__} ({name or 'the module'}) keeps statistics of a batch, so one "
                "person's data would change what the others send; use LayerNorm or GroupNorm"
            )
        if any(type(each).__name__.endswith("SpectralNorm") for each in (part, *part._forward_pre_hooks.values())):
            raise UserError(
                "`model=`: spectral normalisation keeps an estimate in a buffer, which no phone sends back, so the "
                "trained model would divide by a stale one; use `parametrizations.weight_norm`"
            )
    if any(isinstance(part, torch.jit.ScriptModule) or hasattr(part, "_orig_mod") for part in module.modules()):
        raise UserError("`model=`: it is compiled; give the module as it was before `torch.compile` or `torch.jit`")
    if any(nn.parameter.is_lazy(values) for values in module.parameters()):
        raise UserError("`model=`: it has a lazy layer; call the module once on `torch.zeros(1, width)` first")
    if not any(values.requires_grad for values in module.parameters()):
        raise UserError("`model=`: it has no parameter to train")
    for name, values in (*module.named_parameters(), *module.named_buffers()):
        if values.is_meta or values.is_complex() or values.layout is not torch.strided:
            raise UserError(f"`model=`: {name} must be a dense tensor of real numbers")
        size = values.double().abs() if isinstance(values, nn.Parameter) else values.double()  # a mask may be -inf
        if not (size <= WIDEST).all():
            raise UserError(f"`model=`: {name} holds NaN, or a number above {WIDEST:.0e}; initialise it")
        if not values.is_floating_point() and not values.float().to(values.dtype).equal(values):
            raise UserError(f"`model=`: {name} holds whole numbers above 2²⁴, which float32 cannot carry to the phones")
    if not all(isinstance(values, torch.Tensor) for values in module.state_dict().values()):
        raise UserError("`model=`: its state dict holds more than tensors, which only pickle could save")


def layers_of(module: nn.Module, inputs: int) -> tuple[Layer, ...] | None:
    """None unless these layers rebuild the very same computation."""
    parts = list(_in_turn(module))
    altered = any(
        "forward" in vars(part) or any(hooks for name, hooks in vars(part).items() if name.endswith("_hooks"))
        for part in module.modules()
    )
    if altered or not 1 <= len(parts) <= MAX_LAYERS or any(type(part) not in _KINDS for part in parts):
        return None
    try:
        layers = tuple(map(_layer, parts))
    except ValueError:
        return None
    rebuilt = _stack(layers, inputs)
    same = [_spelled(part) for part in parts] == [_spelled(part) for part in rebuilt]
    return layers if same and _shapes(module) == _shapes(rebuilt) else None


def stack_of(layers: Sequence[Layer], inputs: int) -> nn.Sequential:
    """With weights that are still to be filled in."""
    return _stack(layers, inputs).float().to_empty(device="cpu")


def as_neural(module: nn.Module, inputs: int, outputs: int, code: str | None, features: str | None) -> Neural:
    fixed = [values.detach().flatten().float().numpy() for values in _fixed(module)]
    return Neural(
        inputs=inputs,
        outputs=outputs,
        layers=None if code else layers_of(module, inputs),
        code=code,
        features=features,
        trained=tuple(values.requires_grad for values in module.parameters()),
        weights=pack(weights_of(module)),
        fixed=pack(np.concatenate([[], *fixed])),
    )


def built(model: Neural, template: Any) -> nn.Module:
    """`template` is the module that the model's code names. Raises ValueError if the numbers do not fit."""
    module = stack_of(model.layers, model.inputs) if model.layers else own_copy(template)
    for values, trained in zip(module.parameters(), model.trained, strict=True):
        values.requires_grad_(trained)
    _fill(_trained(module), unpack(model.weights))
    _fill(_fixed(module), unpack(model.fixed))
    return module


def anatomy_of(model: Neural, template: Any, training: bool, seed: int = 0, steps: int = 1) -> Anatomy:
    """Raises if the module cannot be built and run here."""
    with seeded(0):
        anatomy = Anatomy(built(model, template).train(training), model.inputs, seed, steps)
    if anatomy.outputs != model.outputs:
        raise ValueError("the module has one output for each class")
    return anatomy


def weights_of(module: nn.Module) -> Floats:
    """Those that are trained, end to end."""
    return np.concatenate([values.detach().flatten().numpy() for values in _trained(module)], dtype=float)


def _fill(tensors: Sequence[torch.Tensor], numbers: Floats) -> None:
    sizes = [tensor.numel() for tensor in tensors]
    if sum(sizes) != len(numbers):
        raise ValueError("the numbers do not fit the module")
    for tensor, part in zip(tensors, torch.from_numpy(numbers).split(sizes) if sizes else (), strict=True):
        tensor.detach().copy_(part.view(tensor.shape))


def _trained(module: nn.Module) -> list[torch.Tensor]:
    return [values for values in module.parameters() if values.requires_grad]


def _fixed(module: nn.Module) -> list[torch.Tensor]:
    return [*(values for values in module.parameters() if not values.requires_grad), *module.buffers()]


def _in_turn(module: nn.Module) -> Iterator[nn.Module]:
    if type(module) is nn.Sequential:
        for part in module:
            yield from _in_turn(part)
    elif type(module) is not nn.Identity and not (type(module) is nn.Flatten and module.start_dim == 1):
        yield module


def _layer(part: Any) -> Layer:
    kind = _KINDS[type(part)]
    return Layer(
        kind=kind,
        width=getattr(part, "out_features", None),
        bias=getattr(part, "bias", True) is not None,
        number=getattr(part, _NUMBERS[kind]) if kind in _NUMBERS else None,
    )


def _stack(layers: Sequence[Layer], inputs: int) -> nn.Sequential:
    """On no device, so that it takes no memory and draws nothing from the caller's random numbers."""
    parts: list[nn.Module] = []
    for layer in layers:
        number = [] if layer.number is None or layer.kind not in _NUMBERS else [layer.number]
        if layer.kind == "Linear":
            parts.append(nn.Linear(inputs, inputs := layer.width or inputs, layer.bias, device="meta"))
        elif layer.kind == "LayerNorm":
            parts.append(nn.LayerNorm(inputs, layer.number or 1e-5, bias=layer.bias, device="meta"))
        else:
            parts.append(getattr(nn, layer.kind)(*number))
    return nn.Sequential(*parts)


def _spelled(part: nn.Module) -> list[str]:
    return [argument for argument in part.extra_repr().split(", ") if argument and "inplace" not in argument]


def _shapes(module: nn.Module) -> list[torch.Size]:
    return [values.shape for values in (*module.parameters(), *module.buffers())]
