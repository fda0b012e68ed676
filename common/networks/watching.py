"""Sees each call that a module makes to torch, and tells apart those that multiply one row by a weight matrix."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

Tensors = Mapping[str, Tensor]  # by the name of a parameter

_LINEAR = nn.functional.linear
_PRODUCTS = {_LINEAR, torch.matmul, torch.mm, Tensor.matmul, Tensor.mm, Tensor.__matmul__}
_TRANSPOSES = {torch.t, Tensor.t, Tensor.T.__get__, Tensor.mT.__get__}  # type: ignore[attr-defined]


@dataclass(frozen=True, eq=False)
class Use:
    """A call that multiplies one row by the parameter `weight`, and may add a bias."""

    weight: str
    by_output: bool  # the parameter has a row for each output, as in `nn.Linear`
    row: Tensor
    bias: Tensor | None
    computed: Callable[[], Tensor]


class Watching(TorchFunctionMode):
    """A subclass decides what a product gives."""

    def __init__(self, parameters: Tensors) -> None:
        super().__init__()
        self.parameters = parameters
        # Each is held, so that no other tensor can get its id.
        self._matrices = {id(each): (name, False, each) for name, each in parameters.items() if each.dim() == 2}

    def product(self, use: Use) -> Tensor:
        raise NotImplementedError

    def other(self, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        return function(*args, **kwargs)

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in _TRANSPOSES and not kwargs and id(args[0]) in self._matrices:
            name, turned, _ = self._matrices[id(args[0])]
            view = func(*args)
            self._matrices[id(view)] = name, not turned, view
            return view
        if func in _PRODUCTS and not kwargs and id(args[1]) in self._matrices and args[0].shape[:-1].numel() == 1:
            name, turned, _ = self._matrices[id(args[1])]
            bias = args[2] if args[2:] else None
            return self.product(Use(name, (func is _LINEAR) != turned, args[0], bias, lambda: func(*args)))
        return self.other(func, args, kwargs or {})

    def untransposed(self, tensor: Tensor) -> Tensor:
        return self.parameters[self._matrices[id(tensor)][0]] if id(tensor) in self._matrices else tensor
