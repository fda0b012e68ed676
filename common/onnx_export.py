"""The trait model as an ONNX graph, with all that an app needs to build its input in the metadata."""

import math
from collections.abc import Iterator
from itertools import compress, islice
from typing import Any

import numpy as np
from onnx import ModelProto, compose, helper

from fedmoji.common import lexicon
from fedmoji.common.errors import UserError
from fedmoji.common.networks.graphs import INPUT, OUTPUT
from fedmoji.common.networks.layers import Layer
from fedmoji.common.onnx_graph import FLOAT, VERSIONS, Graph, Value, encoded
from fedmoji.common.trait_model import TraitModel
from fedmoji.common.vocabulary import EMOJI

FORMAT = 1


def encode(model: TraitModel) -> bytes:
    """From `features`, a row of the model's inputs for each phone, to `probabilities`."""
    exported = _of_layers(model) if model.layers else _of_code(model)
    lists = {
        "classes": model.classes,
        "features": model.inputs,
        "positive": list(compress(EMOJI, lexicon.POSITIVE)),
        "negative": list(compress(EMOJI, lexicon.NEGATIVE)),
    }
    return encoded(exported, FORMAT, model.remark, lists)


def is_export(head: bytes) -> bool:
    return b"\x12\x07fedmoji" in head[:16]  # the field `producer_name`


def _begun(model: TraitModel) -> tuple[Graph, Value]:
    graph = Graph("trait")
    return graph, graph.input(INPUT, FLOAT, ["phones", len(model.inputs)])


def _finished(model: TraitModel, probabilities: Value, **versions: Any) -> ModelProto:
    probabilities.graph.output(OUTPUT, probabilities, FLOAT, ["phones", len(model.classes)])
    return helper.make_model(probabilities.graph.finished(), **versions)


def _of_layers(model: TraitModel) -> ModelProto:
    (graph, values), weights = _begun(model), iter(model.state.values())
    for layer in model.layers or ():
        values = _applied(graph, layer, values, weights)
    return _finished(model, graph("Softmax", values, axis=1), **VERSIONS)


def _applied(node: Graph, layer: Layer, x: Value, weights: Iterator[np.ndarray]) -> Value:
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
    (graph, given), one = _begun(model), model.checked_graph()
    rows = graph("Reshape", given, np.array([-1, 1, len(model.inputs)]))
    each = graph("Scan", rows, num_scan_inputs=1, body=compose.add_prefix_graph(one.graph, "phone/"))
    return _finished(
        model, each.reshape(-1, len(model.classes)), opset_imports=one.opset_import, ir_version=one.ir_version
    )
