"""The standard layers, which treat each row by itself and can travel as data."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from fedmoji.common.wire import Many, Wire

MAX_LAYERS = 64
MAX_WIDTH = 8192

Kind = Literal[
    "Linear", "LayerNorm", "Dropout", "Tanh", "Sigmoid", "ReLU", "LeakyReLU", "ELU", "GELU", "SiLU", "Softplus"
]


class Layer(Wire):
    """A class of `torch.nn`. Its input is as wide as the output of the layer before."""

    kind: Kind
    width: Annotated[int, Field(ge=1, le=MAX_WIDTH)] | None = None  # of a Linear's output
    bias: bool = True
    number: Annotated[float, Field(ge=0, le=1)] | None = None  # the first argument: p, negative_slope, alpha; or eps


Layers = Annotated[Many[Layer], Field(min_length=1, max_length=MAX_LAYERS)]


def shapes(layers: Sequence[Layer], inputs: int) -> list[tuple[int, ...]]:
    """Of the parameters, in order."""
    found: list[tuple[int, ...]] = []
    for layer in layers:
        if layer.kind == "Linear":
            found.append((layer.width or inputs, inputs))
            inputs = layer.width or inputs
        elif layer.kind == "LayerNorm":
            found.append((inputs,))
        else:
            continue
        found += [(inputs,)] * layer.bias
    return found


def outputs(layers: Sequence[Layer], inputs: int) -> int:
    return next((layer.width for layer in reversed(layers) if layer.kind == "Linear" and layer.width), inputs)


def activations(layers: Sequence[Layer], inputs: int) -> int:
    """How many values the layers give for one row, all together."""
    return sum(outputs(layers[: end + 1], inputs) for end in range(len(layers)))
