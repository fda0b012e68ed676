"""What a module does with its weights, found by trying it on an invented row.

A weight matrix whose only use is to multiply one row has an outer product for its gradient: the row, and the
gradient of the product. A phone's gradient then need not be written out in full.
"""

import copy
import math
from collections import Counter, OrderedDict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from fedmoji.common.networks.chance import seeded
from fedmoji.common.networks.watching import Tensors, Use, Watching

_SUMS = {torch.add, Tensor.add, Tensor.__add__, Tensor.__radd__}


@dataclass(frozen=True)
class Product:
    """The first time that a trained matrix multiplies one row."""

    by_output: bool
    width: int  # of the product
    bias: str | None  # a trained one that is added to the product, and has no other use
    sole: bool  # the matrix has no other use
    first: bool  # no trained matrix had a part in the row
    direct: bool  # the row is the phone's inputs as they are


class Anatomy:
    """It holds for each of `steps` calls of one copy of the module, under `seed`, unless it branches on its data."""

    def __init__(self, module: nn.Module, inputs: int, seed: int = 0, steps: int = 1) -> None:
        self.module = module
        self.parameters = {name: values.detach() for name, values in module.named_parameters()}
        self.trained = [name for name, values in module.named_parameters() if values.requires_grad]
        self._names = {id(values): name for name, values in module.named_parameters()}
        # Each layer has eleven of these, for its hooks. Left to `deepcopy`, they take most of a block's time.
        held = (each for part in module.modules() for each in vars(part).values())
        self._empty = [each for each in held if type(each) is OrderedDict and not each]
        with seeded(0):
            self.row = torch.rand(inputs, dtype=torch.float32) / math.sqrt(inputs)
        with seeded(seed):
            own = {name: each.clone().requires_grad_(name in self.trained) for name, each in self.parameters.items()}
            instance = self.instance(own)
            first = _Trial(instance, own, self.row)
            self.outputs, self.products, self._reads_row = first.outputs, first.products, first.reads_row
            self.activations = first.activations  # how many values one phone's call computes
            for _ in range(steps - 1):
                later = _Trial(instance, own, self.row)
                self._reads_row |= later.reads_row or later.products != self.products
                self.products = {name: each for name, each in self.products.items() if later.products.get(name) == each}

    def reads_row_beyond(self, matrices: Collection[str]) -> bool:
        """Whether the module does more with its inputs than multiply them by these."""
        return self._reads_row or any(each.direct and name not in matrices for name, each in self.products.items())

    def instance(self, parameters: Tensors) -> nn.Module:
        """A copy with these parameters and with fresh buffers, so that nothing it keeps can reach another phone."""
        made: dict[int, Any] = {key: parameters[name] for key, name in self._names.items()}
        return copy.deepcopy(self.module, made | {id(each): OrderedDict() for each in self._empty})


def logits_in(output: object) -> Tensor:
    if not isinstance(output, Tensor) or output.dim() != 2 or len(output) != 1:
        raise ValueError(f"it gives {list(output.shape) if isinstance(output, Tensor) else type(output).__name__}")
    return output[0]


class _Trial(Watching):
    """One call, forward and backward, with the uses of each tensor counted."""

    def __init__(self, instance: nn.Module, parameters: Tensors, row: Tensor) -> None:
        trained = {name: each for name, each in parameters.items() if each.requires_grad}
        super().__init__(trained)
        self._row = row[None].clone()
        self._uses = Counter[int]()  # by id, as are the next two
        self._added: dict[int, Tensor] = {}
        self._learned = {id(each) for each in trained.values() if each.dim() == 2}  # or computed from such a matrix
        self._made: list[Tensor] = []
        self._found: dict[str, tuple[Use, Tensor, bool]] = {}
        with self:
            output = instance(self._row)
        logits = logits_in(output)
        self._uses[id(output)] += 1
        if not logits.requires_grad:
            raise ValueError("its logits do not depend on any parameter that is trained")
        # With `retain_graph`, for a module that keeps a tensor until its next call.
        torch.autograd.grad(logits.sum(), list(trained.values()), allow_unused=True, retain_graph=True)
        self.outputs, self.activations = len(logits), sum(each.numel() for each in self._made)
        self.products = {name: self._product(*found) for name, found in self._found.items()}
        self.reads_row = self._uses[id(self._row)] > sum(each.direct for each in self.products.values())

    def product(self, use: Use) -> Tensor:
        direct = use.row is self._row and not use.row._version
        result = use.computed()
        self._count([use.row, use.bias, self.parameters[use.weight]], result)
        self._found.setdefault(use.weight, (use, result, direct))
        return result

    def other(self, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        given = list(_tensors_in([args, kwargs]))
        versions = [each._version for each in given]
        result = function(*args, **kwargs)
        if function in _SUMS and not kwargs and len(given) == 2:
            self._added |= {id(given[0]): given[1], id(given[1]): given[0]}
        unchanged = len(given) == 1 and result is given[0] and result._version == versions[0]  # as from `x.float()`
        if not unchanged and (result is None or any(True for _ in _tensors_in(result))):  # a shape is no use
            self._count(given, result)
        return result

    def _count(self, given: list[Any], result: object) -> None:
        if any(isinstance(each, nn.Parameter) for each in given):
            raise ValueError(
                "it uses a parameter that a copy of it does not own, as through a lambda that holds `self`; "
                "make that a method or a submodule"
            )
        ids, made = [id(self.untransposed(each)) for each in given], list(_tensors_in(result))
        self._uses.update(ids)
        self._made += made
        if not self._learned.isdisjoint(ids):
            self._learned.update(map(id, made))

    def _product(self, use: Use, result: Tensor, direct: bool) -> Product:
        trained = self.parameters
        added = self._added.get(id(result)) if use.bias is None and self._uses[id(result)] == 1 else use.bias
        bias = next((name for name, each in trained.items() if each is added and self._uses[id(each)] == 1), None)
        return Product(
            by_output=use.by_output,
            width=result.shape[-1],
            bias=bias if bias and trained[bias].shape == result.shape[-1:] else None,
            sole=self._uses[id(trained[use.weight])] == 1,
            first=id(use.row) not in self._learned,
            direct=direct,
        )


def _tensors_in(value: object) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _tensors_in(each)
