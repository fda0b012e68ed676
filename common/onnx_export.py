"""The trait model as an ONNX graph, with all that an app needs to build its input in the metadata."""

import json
from importlib.metadata import version
from itertools import compress, islice

import numpy as np
from onnx import ModelProto, TensorProto, helper, load_from_string, numpy_helper

from fedmoji.common import lexicon
from fedmoji.common.errors import UserError
from fedmoji.common.trait_model import TraitModel
from fedmoji.common.vocabulary import EMOJI

FORMAT = 1
# Older than the package's defaults, which the runtimes already on phones refuse.
_OPSET, _IR_VERSION = 13, 7


def encode(model: TraitModel) -> bytes:
    """From `features`, a row of the model's inputs for each phone, to `probabilities`."""
    exported = _plain(model) or _by_torch(model)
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


def _plain(model: TraitModel) -> ModelProto | None:
    """Of linear layers and tanh, in an old opset."""
    if not model.layers or any(layer.kind not in ("Linear", "Tanh") for layer in model.layers):
        return None
    nodes, names, values = [], iter(model.state), "features"
    for depth, layer in enumerate(model.layers):
        if layer.kind == "Tanh":
            nodes.append(helper.make_node("Tanh", [values], [values := f"layer.{depth}"]))
        else:
            stored = list(islice(names, 1 + layer.bias))
            nodes.append(helper.make_node("Gemm", [values, *stored], [values := f"layer.{depth}"], transB=1))
    nodes.append(helper.make_node("Softmax", [values], ["probabilities"], axis=1))
    graph = helper.make_graph(
        nodes,
        "trait",
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, ["phones", len(model.inputs)])],
        [helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, ["phones", len(model.classes)])],
        [numpy_helper.from_array(array.astype(np.float32), name) for name, array in model.state.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION)


def _by_torch(model: TraitModel) -> ModelProto:
    from fedmoji.common.networks.applying import graph_of  # torch takes seconds to load

    graph = graph_of(model.module(), len(model.inputs)) if model.layers else model.graph
    if not graph:
        raise UserError(
            "torch could not export this module to ONNX, as when `forward` branches on its data; "
            "`torch.onnx.export(result[trait].module, ...)` shows why"
        )
    return load_from_string(graph)
