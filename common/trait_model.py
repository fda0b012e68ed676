"""The trained trait model, as it is applied and as it is stored."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, Field, Json
from safetensors import SafetensorError
from safetensors.numpy import save
from scipy import sparse

from fedmoji.common.arrays import Floats
from fedmoji.common.errors import UserError
from fedmoji.common.features import COUNT, NAMES
from fedmoji.common.networks import layers as standard
from fedmoji.common.networks.layers import Layer, Layers
from fedmoji.common.queries.base import Classes
from fedmoji.common.weight_files import LARGEST, are_weights, opened_model
from fedmoji.common.wire import WIDEST

if TYPE_CHECKING:
    import onnx
    import torch

FORMAT = 2
FILE_NAME = "trait.safetensors"
_GRAPH = "onnx graph"
_BUILT_IN = {"Linear", "Tanh"}
_AT_ONCE = 2**22  # activations


class _About(BaseModel):
    """The file's metadata."""

    format: Annotated[int, Field(ge=1)]
    classes: Json[Annotated[Classes, Field(min_length=2)]]
    inputs: Json[Annotated[tuple[str, ...], Field(min_length=1)]]
    remark: str
    order: Json[tuple[str, ...]] | None = None
    layers: Json[Layers] | None = None
    code: str | None = None
    features: str | None = None
    graph: str = ""  # its digest


@dataclass(frozen=True, eq=False)
class TraitModel:
    """Standard `layers`, or the module that `code` names. It is stored as its state dict, with no pickle."""

    classes: tuple[str, ...]
    state: Mapping[str, np.ndarray]  # in the module's order
    layers: tuple[Layer, ...] | None
    code: str | None = None
    graph: bytes = b""  # of a module that is code, in ONNX, so that it predicts where the code is not
    features: str | None = None  # the user's function that gives its inputs
    inputs: tuple[str, ...] = NAMES
    remark: str = ""  # what its run says of itself, such as that it is synthetic
    own_module: Any = field(default=None, repr=False)  # the user's module and function, where they are at hand
    own_function: Callable[..., Any] | None = field(default=None, repr=False)

    @classmethod
    def linear(cls, classes: tuple[str, ...], weights: Floats, bias: Floats) -> Self:
        state = {"0.weight": np.ascontiguousarray(weights.T, np.float32), "0.bias": bias.astype(np.float32)}
        return cls(classes, state, (Layer(kind="Linear", width=len(classes)),))

    def module(self) -> "torch.nn.Module":
        """From inputs to logits, in evaluation mode."""
        import torch  # takes seconds to load

        from fedmoji.common.networks.modules import own_copy, stack_of

        if self.own_module is None and self.layers is None:
            raise self._needs(self.code)
        module = stack_of(self.layers or (), len(self.inputs)) if self.own_module is None else own_copy(self.own_module)
        module.load_state_dict(dict(zip(module.state_dict(), map(torch.tensor, self.state.values()), strict=True)))
        return module.eval()

    def function(self) -> Callable[..., Any] | None:
        """That gives a history's inputs, if they are not the built-in ones."""
        if self.features and self.own_function is None:
            raise self._needs(self.features)
        return self.own_function if self.features else None

    def probabilities(self, inputs: sparse.csr_array) -> Floats:
        """`inputs` are this release's built-in ones, or those of the model's function."""
        if not self.features and self.inputs != NAMES:
            inputs = inputs @ _columns(self.inputs)
        if not inputs.shape[0]:
            return np.zeros((0, len(self.classes)))
        if self.layers and self.layers[0].kind == "Linear" and {each.kind for each in self.layers} <= _BUILT_IN:
            step = max(_AT_ONCE // standard.activations(self.layers, len(self.inputs)), 1)
            logits = np.concatenate([self._logits(inputs[at : at + step]) for at in range(0, inputs.shape[0], step)])
            odds = np.exp(logits - logits.max(axis=1, keepdims=True))
            return np.asarray(odds / odds.sum(axis=1, keepdims=True))
        if self.layers is None and self.own_module is None:
            return self._by_graph(inputs)
        from fedmoji.common.networks import applying

        return applying.probabilities(self.module(), inputs)

    def _logits(self, values: Any) -> Floats:
        """Of the layers that fedmoji's own models have, which so predict without torch."""
        state = iter(self.state.values())
        for layer in self.layers or ():
            if layer.kind == "Tanh":
                values = np.tanh(values)
            else:
                values = values @ next(state).T + (next(state) if layer.bias else 0)
        return np.asarray(values)

    def checked_graph(self) -> "onnx.ModelProto":
        from fedmoji.common.networks import graphs  # onnx takes most of a second to load

        return graphs.checked(self.graph, len(self.inputs), len(self.classes))

    def _by_graph(self, inputs: sparse.csr_array) -> Floats:
        from fedmoji.common.networks import graphs

        try:
            return graphs.probabilities(self.checked_graph(), inputs)
        except Exception:  # it has none, or one that this release of onnx cannot evaluate
            raise self._needs(self.code) from None

    def encode(self) -> bytes:
        """As safetensors. The inputs are named, so that the model outlives this release's vocabulary."""
        layers = self.layers and [layer.model_dump() for layer in self.layers]
        listed = {"classes": self.classes, "inputs": self.inputs, "order": list(self.state), "layers": layers}
        about = {name: json.dumps(values) for name, values in listed.items() if values}
        named = {"code": self.code, "features": self.features, "graph": _digest(self.graph)}
        about |= {name: value for name, value in named.items() if value}
        graph = {_GRAPH: np.frombuffer(self.graph, np.uint8)} if self.graph else {}
        return bytes(save({**self.state, **graph}, {"format": str(FORMAT), "remark": self.remark, **about}))

    @classmethod
    def decode(cls, content: bytes, source: object) -> Self:
        try:
            stored, about = opened_model(content, source, FORMAT)
            return cls._checked(stored, _About.model_validate(about))
        except (SafetensorError, KeyError, TypeError, ValueError, IndexError):
            raise UserError(f"{source}: this is not a whole trait model; copy it from the run again") from None

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = Path(folder, FILE_NAME)
        try:
            return cls.decode(path.read_bytes(), path)
        except OSError:
            raise UserError(f"{folder}: no trait model here; give the folder of a run with `tasks=trait`") from None

    @classmethod
    def _checked(cls, stored: dict[str, np.ndarray], about: _About) -> Self:
        graph = stored.pop(_GRAPH, np.zeros(0, np.uint8)).tobytes()
        order, layers = _of_format_1(stored) if about.format == 1 else (about.order or (), about.layers)
        model = cls(about.classes, {name: stored[name] for name in order}, layers, about.code, graph, about.features)
        model = replace(model, inputs=about.inputs, remark=about.remark)
        sound = len(order) == len(stored) and about.graph == _digest(graph)
        if layers:  # the weight of a function's tiny input is rightly huge
            sound &= all(are_weights(values, WIDEST if about.features else LARGEST) for values in stored.values())
        else:  # a buffer may hold whole numbers, or a mask's minus infinity
            sound &= all((values < np.inf).all() for values in stored.values())
        sound &= len(set(about.classes)) == len(about.classes)
        if layers:
            sound &= [values.shape for values in model.state.values()] == standard.shapes(layers, len(about.inputs))
            sound &= standard.outputs(layers, len(about.inputs)) == len(about.classes)
        if not sound or bool(layers) == bool(about.code) or (layers and graph):
            raise ValueError("the weights do not fit the model")
        if graph:
            model.checked_graph()
        # The columns of a first Linear can follow this release's emoji, and then the module takes its inputs.
        if layers and layers[0].kind == "Linear" and not about.features and about.inputs != NAMES:
            aligned = {order[0]: (stored[order[0]] @ _columns(about.inputs).T).astype(np.float32, order="C")}
            return replace(model, state={**model.state, **aligned}, inputs=NAMES)
        return model

    def _needs(self, code: str | None) -> UserError:
        return UserError(
            f"this model needs its code, {str(code).partition('#')[0]}; in Python, take it as "
            "`fedmoji.load(folder)[trait]`, with a `Trait` that has the same module and function"
        )


def log_odds(logits: Floats) -> Floats:
    """Of each class against the rest."""
    rest = [np.logaddexp.reduce(np.delete(logits, own, axis=1), axis=1) for own in range(logits.shape[1])]
    return logits - np.column_stack(rest)


def _digest(graph: bytes) -> str:
    return hashlib.sha256(graph).hexdigest() if graph else ""


def _of_format_1(stored: Mapping[str, np.ndarray]) -> tuple[tuple[str, ...], tuple[Layer, ...]]:
    """It had linear layers with tanh between them, and did not say so."""
    stages = range(0, len(stored), 2)
    layers = [(Layer(kind="Linear", width=len(stored[f"{stage}.bias"])), Layer(kind="Tanh")) for stage in stages]
    return tuple(f"{stage}.{part}" for stage in stages for part in ("weight", "bias")), sum(layers, ())[:-1]


def _columns(names: Sequence[str]) -> sparse.csr_array:
    """From this release's inputs to these. An emoji that only one side knows counts for nothing."""
    place = {name: column for column, name in enumerate(names)}
    rows = [row for row, name in enumerate(NAMES) if name in place]
    columns = [place[NAMES[row]] for row in rows]
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), (COUNT, len(names)))
