"""The trait model as an ONNX graph, with all that an app needs to build its input in the metadata."""

import json
from importlib.metadata import version
from itertools import compress

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from fedmoji.common import features, lexicon
from fedmoji.common.trait_model import TraitModel
from fedmoji.common.vocabulary import EMOJI

FORMAT = 1
# Older than the package's defaults, which the runtimes already on phones refuse.
_OPSET, _IR_VERSION = 13, 7


def encode(model: TraitModel) -> bytes:
    """From `features`, the rows of `fedmoji.client.features.inputs`, to `probabilities`."""
    nodes, tensors, values = [], [], "features"
    for depth, (weights, bias) in enumerate(model.layers):
        if depth:
            nodes.append(helper.make_node("Tanh", [values], [f"hidden.{depth}"]))
            values = f"hidden.{depth}"
        stored = {f"weight.{depth}": weights, f"bias.{depth}": bias}
        tensors += [numpy_helper.from_array(array.astype(np.float32), name) for name, array in stored.items()]
        nodes.append(helper.make_node("Gemm", [values, *stored], [f"affine.{depth}"]))
        values = f"affine.{depth}"
    nodes.append(helper.make_node("Softmax", [values], ["probabilities"], axis=1))

    graph = helper.make_graph(
        nodes,
        "trait",
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, ["phones", features.COUNT])],
        [helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, ["phones", len(model.classes)])],
        tensors,
    )
    exported = helper.make_model(
        graph,
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="fedmoji",
        producer_version=version("fedmoji"),
        doc_string=model.remark,
    )
    lists = {
        "classes": model.classes,
        "features": features.NAMES,
        "positive": list(compress(EMOJI, lexicon.POSITIVE)),
        "negative": list(compress(EMOJI, lexicon.NEGATIVE)),
    }
    about = {key: json.dumps(names, ensure_ascii=False) for key, names in lists.items()}
    helper.set_model_props(exported, {"format": str(FORMAT), "remark": model.remark, **about})
    return bytes(exported.SerializeToString())
