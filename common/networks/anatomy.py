"""A module taken apart, so that a phone's gradient need not be written out in full.

A weight matrix whose only use is to multiply one row has an outer product for its gradient: the row, and the
gradient of the product. An *entry* is such a matrix whose row is the phone's inputs as they are.
"""

import copy
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap
from torch.overrides import TorchFunctionMode

Tensors = Mapping[str, Tensor]  # by the name of a parameter

_LINEAR = nn.functional.linear
_PRODUCTS = {_LINEAR, torch.matmul, torch.mm, Tensor.matmul, Tensor.mm, Tensor.__matmul__}


@dataclass(frozen=True)
class Product:
    bias: str | None  # of an entry, where it is trained and used nowhere else
    by_output: bool  # the matrix has a row for each output, as in `nn.Linear`
    width: int


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """With gradients on, and with random numbers that leave the caller's alone."""
    with torch.inference_mode(False), torch.enable_grad(), torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


class Anatomy:
    """Everything here follows from the module, tried on an invented row."""

    def __init__(self, module: nn.Module, inputs: int) -> None:
        self.module = module
        self.parameters = {name: values.detach() for name, values in module.named_parameters()}
        self.trained = [name for name, values in module.named_parameters() if values.requires_grad]
        self.entries: dict[str, Product] = {}
        self.inner: dict[str, Product] = {}  # the other products
        with seeded(0):
            row = torch.rand(inputs) / math.sqrt(inputs)
            self.outputs = len(self.logits(row, {}, {})[0])
            self._find_products(row)
            self.vectorises = self._vectorises(row)

    @property
    def others(self) -> list[str]:
        """What is trained outside the entries."""
        inside = {*self.entries, *(entry.bias for entry in self.entries.values())}
        return [name for name in self.trained if name not in inside]

    def size(self, inputs: int) -> int:
        """Of a phone's vector, where the entries learn from so many inputs and a constant."""
        entries = sum((inputs + 1) * entry.width for entry in self.entries.values())
        return entries + sum(self.parameters[name].numel() for name in self.others)

    def logits(self, row: Tensor, own: Tensors, given: Tensors) -> tuple[Tensor, dict[str, Tensor]]:
        """Of one phone, with `own` in place of those parameters; and the rows that the inner products multiplied.

        `given` has each entry's product, its bias included, which is then not computed; and zeros to add to an inner
        product, whose gradient is then that of the product.
        """
        row, rows = row[None].clone(), {}

        def multiply(use: _Use) -> Tensor:
            if use.weight in given and use.weight in self.inner:
                rows[use.weight] = use.row.detach()[0].clone()
                return use.computed() + given[use.weight]
            if use.weight not in given or use.row is not row:
                return use.computed()
            product = given[use.weight][None]
            return product.clone() if use.bias is None or self.entries[use.weight].bias else product + use.bias

        return self._call(row, {**self.parameters, **own}, multiply), rows

    def _call(self, row: Tensor, parameters: Tensors, multiply: Callable[["_Use"], Tensor]) -> Tensor:
        """On a fresh copy with fresh buffers, so that nothing that the module keeps can reach another phone."""
        module = copy.deepcopy(self.module, {id(values): values for values in self.module.parameters()})
        with _Watching(parameters, multiply):
            logits = functional_call(module, dict(parameters), (row,))
        if not isinstance(logits, Tensor) or logits.dim() != 2 or len(logits) != 1:
            raise ValueError(f"it gives {list(logits.shape) if isinstance(logits, Tensor) else type(logits)}")
        return logits[0]

    def _find_products(self, row: Tensor) -> None:
        """With every product cut off from its weights, those that still have a gradient are used elsewhere too."""
        parameters = {name: values.detach().requires_grad_() for name, values in self.parameters.items()}
        names = {id(values): name for name, values in parameters.items()}
        row, uses, times = row[None].clone(), {}, Counter[str | None]()

        def multiply(use: _Use) -> Tensor:
            if use.row.shape[:-1] != (1,):
                return use.computed()
            uses[use.weight] = use, use.row is row and not row._version
            times.update([use.weight, names.get(id(use.bias))])
            return use.function(use.row, *(part.detach() for part in use.rest if part is not None))

        logits = self._call(row, parameters, multiply)
        if logits.requires_grad:
            logits.sum().backward()
        alone = {name for name in self.trained if times[name] == 1 and parameters[name].grad is None}
        for name in self.trained:
            if name in alone and name in uses:
                use, is_entry = uses[name]
                bias, by_output = names.get(id(use.bias)), use.function is _LINEAR
                product = Product(
                    bias if is_entry and bias in alone else None, by_output, use.rest[0].shape[1 - by_output]
                )
                (self.entries if is_entry else self.inner)[name] = product

    def _vectorises(self, row: Tensor) -> bool:
        """Not if the module branches on its data, or writes it into a buffer."""
        own = {name: self.parameters[name].expand(2, *self.parameters[name].shape) for name in self.others}
        given = {name: torch.zeros(2, entry.width) for name, entry in self.entries.items()}
        try:
            vmap(self.logits, randomness="different")(row.expand(2, -1), own, given)
        except Exception:
            return False
        return True


@dataclass(frozen=True, eq=False)
class _Use:
    """A module's call that multiplies a row by the parameter `weight`."""

    weight: str
    function: Callable[..., Tensor]
    row: Tensor
    rest: tuple[Tensor, ...]  # the matrix, and a bias or None if the function takes one

    @property
    def bias(self) -> Tensor | None:
        return self.rest[1] if self.rest[1:] else None

    def computed(self) -> Tensor:
        return self.function(self.row, *self.rest)


class _Watching(TorchFunctionMode):
    def __init__(self, parameters: Tensors, multiply: Callable[[_Use], Tensor]) -> None:
        super().__init__()
        self._matrices = {id(values): name for name, values in parameters.items() if values.dim() == 2}
        self._multiply = multiply

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in _PRODUCTS and not kwargs and id(args[1]) in self._matrices:
            return self._multiply(_Use(self._matrices[id(args[1])], func, args[0], args[1:]))
        return func(*args, **kwargs or {})
