"""BERT's forward pass (Devlin et al. 2019) as an ONNX graph, from token embeddings to their mean.

The fused operators are ONNX Runtime's own. There is no padding: the texts of a batch have equally many tokens.
The matrices are stored in half precision, which halves a file. ONNX Runtime widens them once, as it loads the graph.
"""

from typing import Any

import numpy as np
from onnx import helper

from fedmoji.common.encoders.models import Bert
from fedmoji.common.encoders.pieces import MAX_TOKENS
from fedmoji.common.onnx_graph import FLOAT, Value

_FUSED = "com.microsoft"
# Opset 17 is the first with LayerNormalization.
VERSIONS: dict[str, Any] = {
    "opset_imports": [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
    "ir_version": 8,
}


def mean_of(bert: Bert, embeddings: Value) -> Value:
    """From texts × tokens × width, to texts × width."""
    graph, weights = embeddings.graph, bert.weights
    # Every token is of the first sentence, so its type is part of its place.
    places = weights["embeddings.position_embeddings.weight"] + weights["embeddings.token_type_embeddings.weight"][0]
    length = graph("Shape", embeddings, start=1, end=2)
    x = embeddings + graph("Slice", places[:MAX_TOKENS], [0], length)
    x = graph("LayerNormalization", x, *_pair(bert, "embeddings.LayerNorm"), epsilon=bert.epsilon)
    for layer in range(bert.layers):
        x = _layer(bert, f"encoder.layer.{layer}", x)
    # ReduceMean would add up in another order for one text than for several.
    return graph("Gather", graph("CumSum", x, 1), -1, axis=1) / length.to(FLOAT)


def _layer(bert: Bert, layer: str, x: Value) -> Value:
    graph = x.graph

    def halved(matrix: np.ndarray) -> Value:
        return graph.stored(matrix.T.astype(np.float16, order="C")).to(FLOAT)

    def added_and_normed(part: str, inner: Value, skipped: Value) -> Value:
        (matrix, bias), norm = _pair(bert, f"{layer}.{part}.dense"), _pair(bert, f"{layer}.{part}.LayerNorm")
        product = inner @ halved(matrix)
        return graph("SkipLayerNormalization", product, skipped, *norm, bias, domain=_FUSED, epsilon=bert.epsilon)

    projections = [_pair(bert, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
    matrix, bias = map(np.concatenate, zip(*projections, strict=True))
    attended = graph("Attention", x, halved(matrix), bias, domain=_FUSED, num_heads=bert.heads)
    x = added_and_normed("attention.output", attended, x)
    matrix, bias = _pair(bert, f"{layer}.intermediate.dense")
    return added_and_normed("output", graph("BiasGelu", x @ halved(matrix), bias, domain=_FUSED), x)


def _pair(bert: Bert, module: str) -> tuple[np.ndarray, np.ndarray]:
    return bert.weights[f"{module}.weight"], bert.weights[f"{module}.bias"]
