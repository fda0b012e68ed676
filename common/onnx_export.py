"""The trait model as an ONNX graph, with all that an app needs to build its input in the metadata."""

import json
import math
from collections.abc import Iterator
from importlib.metadata import version
from itertools import compress, islice
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, compose, helper, numpy_helper

from fedmoji.common import lexicon
from fedmoji.common.errors import UserError
from fedmoji.common.networks.graphs import INPUT, OUTPUT
from fedmoji.common.networks.layers import Layer
from fedmoji.common.trait_model import TraitModel
from fedmoji.common.vocabulary import EMOJI

FORMAT = 1
# Older than the package's defaults, which the runtimes already on phones refuse.
_OPSET, _IR_VERSION = 13, 7


def encode(model: TraitModel) -> bytes:
    """From `features`, a row of the model's inputs for each phone, to `probabilities`."""
    exported = _of_layers(model) if model.layers else _of_code(model)
    exported.producer_name, exported.producer_version, exported.doc_string = "fedmoji", version("fedmoji"), model.remark
    lists = {
        "classes": model.classes,
        "features": model.inputs,
        "positive": list(compress(EMOJI, lexicon.POSITIVE)),
        "negative": list(compress(EMOJI, lexicon.NEGATIVE)),
    }
    about = {key: json.dumps(names, ensure_ascii=False) for key, names in lists.items()}
    helper.set_model_props(exported, {"format": str(FORMAT), "remark": model.remark, **about})
    return bytes(exported.SerializeToString())


def is_export(head: bytes) -> bool:
    return b"\x12\x07fedmoji" in head[:16]  # the field `producer_name`


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, operator: str, *operands: str | float | np.ndarray, **attributes: Any) -> str:
        """Adds a node, and gives the name of its result."""
        names = [each if isinstance(each, str) else self._constant(np.asarray(each)) for each in operands]
        self.nodes.append(helper.make_node(operator, names, [result := f"value.{len(self.nodes)}"], **attributes))
        return result

    def finished(self, model: TraitModel, **versions: Any) -> ModelProto:
        """The last node gives the probabilities."""
        self.nodes[-1].output[0] = OUTPUT
        given, gives = (
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["phones", len(columns)])]
            for name, columns in ((INPUT, model.inputs), (OUTPUT, model.classes))
        )
        return helper.make_model(helper.make_graph(self.nodes, "trait", given, gives, self.constants), **versions)

    def _constant(self, values: np.ndarray) -> str:
        values = values.astype(np.float32) if values.dtype.kind == "f" else values.astype(np.int64)
        self.constants.append(numpy_helper.from_array(values, name := f"constant.{len(self.constants)}"))
        return name


def _of_layers(model: TraitModel) -> ModelProto:
    graph, weights, values = _Graph(), iter(model.state.values()), INPUT
    for layer in model.layers or ():
        values = _applied(graph, layer, values, weights)
    graph("Softmax", values, axis=1)
    return graph.finished(model, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION)


def _applied(node: _Graph, layer: Layer, x: str, weights: Iterator[np.ndarray]) -> str:
    """As in evaluation mode, with torch's defaults."""
    match layer.kind:
        case "Linear":
            return node("Gemm", x, *islice(weights, 1 + layer.bias), transB=1)
        case "LayerNorm":
            x = node("Sub", x, node("ReduceMean", x, axes=[1]))
            variance = node("Add", node("ReduceMean", node("Mul", x, x), axes=[1]), layer.number or 1e-5)
            x = node("Mul", node("Div", x, node("Sqrt", variance)), next(weights))
            return node("Add", x, next(weights)) if layer.bias else x
        case "Dropout":
            return x
        case "Tanh" | "Sigmoid" | "Softplus":
            return node(layer.kind, x)
        case "ReLU":
            return node("Relu", x)
        case "LeakyReLU" | "ELU":
            slope = {} if layer.number is None else {"alpha": layer.number}
            return node("Elu" if layer.kind == "ELU" else "LeakyRelu", x, **slope)
        case "GELU":
            return node("Mul", node("Mul", x, node("Add", node("Erf", node("Div", x, math.sqrt(2))), 1.0)), 0.5)
        case "SiLU":
            return node("Mul", x, node("Sigmoid", x))


def _of_code(model: TraitModel) -> ModelProto:
    """The stored graph is run on each row by itself, so that a module which mixes its rows cannot mix phones."""
    if not model.graph:
        raise UserError(
            "torch could not export this module to ONNX, as when `forward` branches on its data; "
            "`torch.onnx.export(result[trait].module, ...)` shows why"
        )
    graph, one = _Graph(), model.checked_graph()
    rows = graph("Reshape", INPUT, np.array([-1, 1, len(model.inputs)]))
    each = graph("Scan", rows, num_scan_inputs=1, body=compose.add_prefix_graph(one.graph, "phone/"))
    graph("Reshape", each, np.array([-1, len(model.classes)]))
    return graph.finished(model, opset_imports=one.opset_import, ir_version=one.ir_version)
