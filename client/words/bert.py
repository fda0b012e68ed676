"""BERT's forward pass (Devlin et al. 2019) as an ONNX graph, from token embeddings to their mean.

The table of token embeddings is four fifths of the model, and a text needs a few of its rows, so it stays outside.
The fused operators are ONNX Runtime's own. There is no padding: the texts of a batch have equally many tokens.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

INPUT, OUTPUT = "embeddings", "vector"
_FUSED = "com.microsoft"
_OPSET, _IR_VERSION = 17, 8  # the first with LayerNormalization


@dataclass(frozen=True, eq=False)
class Bert:
    """The weights, named as Hugging Face's BertModel names them, and the settings that their shapes do not tell."""

    weights: Mapping[str, np.ndarray]
    layers: int
    heads: int
    epsilon: float


def graph(bert: Bert) -> ModelProto:
    """From `embeddings`, texts × tokens × width, to `vector`, texts × width."""
    node, weights = _Graph(), bert.weights
    # Every token is of the first sentence, so its type is part of its place.
    places = weights["embeddings.position_embeddings.weight"] + weights["embeddings.token_type_embeddings.weight"][0]
    length = node("Shape", INPUT, start=1, end=2)
    x = node("Add", INPUT, node("Slice", places, np.zeros(1, np.int64), length))
    x = node("LayerNormalization", x, *_pair(bert, "embeddings.LayerNorm"), epsilon=bert.epsilon)
    for layer in range(bert.layers):
        x = _layer(node, bert, f"encoder.layer.{layer}", x)
    # ReduceMean would add up in another order for one text than for several.
    total = node("Gather", node("CumSum", x, np.array(1)), np.array(-1), axis=1)
    node("Div", total, node("Cast", length, to=TensorProto.FLOAT))
    return node.finished(places.shape[1])


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        # Built in place: each of the helpers that make a graph or a model would copy the weights once more.
        self.model = ModelProto(ir_version=_IR_VERSION)

    def __call__(self, operator: str, *operands: str | np.ndarray, **attributes: Any) -> str:
        """Adds a node, and gives the name of its result."""
        names = [each if isinstance(each, str) else self._constant(each) for each in operands]
        self.nodes.append(helper.make_node(operator, names, [result := f"bert.{len(self.nodes)}"], **attributes))
        return result

    def finished(self, width: int) -> ModelProto:
        self.nodes[-1].output[0] = OUTPUT
        body = self.model.graph
        body.name = "bert"
        body.node.extend(self.nodes)
        body.input.append(helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, ["texts", "tokens", width]))
        body.output.append(helper.make_tensor_value_info(OUTPUT, TensorProto.FLOAT, ["texts", width]))
        self.model.opset_import.extend([helper.make_opsetid("", _OPSET), helper.make_opsetid(_FUSED, 1)])
        return self.model

    def _constant(self, values: np.ndarray) -> str:
        constants = self.model.graph.initializer
        constants.append(numpy_helper.from_array(values, name := f"bert.constant.{len(constants)}"))
        return name


def _layer(node: _Graph, bert: Bert, layer: str, x: str) -> str:
    def added_and_normed(part: str, inner: str, skipped: str) -> str:
        matrix, bias = _pair(bert, f"{layer}.{part}.dense")
        norm = _pair(bert, f"{layer}.{part}.LayerNorm")
        product = node("MatMul", inner, matrix.T)
        return node("SkipLayerNormalization", product, skipped, *norm, bias, domain=_FUSED, epsilon=bert.epsilon)

    projections = [_pair(bert, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
    matrix, bias = map(np.concatenate, zip(*projections, strict=True))
    attended = node("Attention", x, matrix.T, bias, domain=_FUSED, num_heads=bert.heads)
    x = added_and_normed("attention.output", attended, x)
    matrix, bias = _pair(bert, f"{layer}.intermediate.dense")
    return added_and_normed("output", node("BiasGelu", node("MatMul", x, matrix.T), bias, domain=_FUSED), x)


def _pair(bert: Bert, module: str) -> tuple[np.ndarray, np.ndarray]:
    return bert.weights[f"{module}.weight"], bert.weights[f"{module}.bias"]
