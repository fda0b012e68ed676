"""An encoder's graph, ready to run. To build it takes over a second, so it is kept beside the fetched models."""

import hashlib
import os
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

from fedmoji.common.encoders.models import Bert
from fedmoji.common.encoders.pieces import MAX_TOKENS
from fedmoji.common.errors import UserError
from fedmoji.common.files import atomic_file

INPUT = "embeddings"


def session_of(bert: Bert) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a message is too short to share out
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC  # it is fused already
    with suppress(Exception):  # missing or damaged, for which ONNX Runtime raises nothing narrower
        return onnxruntime.InferenceSession(_kept(bert), options, providers=["CPUExecutionProvider"])
    content = _built(bert)
    with suppress(OSError, UserError), atomic_file(_kept(bert)) as draft:  # a cache may be read-only
        draft.write_bytes(content)
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])


def _kept(bert: Bert) -> Path:
    """Named for the weights and for the code that builds it."""
    import huggingface_hub

    code = hashlib.sha256((files("fedmoji.common.encoders") / "bert.py").read_bytes()).hexdigest()
    name = f"{bert.published.revision[:12]}-{code[:12]}-{MAX_TOKENS}.onnx"
    return Path(huggingface_hub.cached_assets_path("fedmoji"), name)


def _built(bert: Bert) -> bytes:
    from onnx import helper

    from fedmoji.common.encoders.bert import VERSIONS, mean_of
    from fedmoji.common.onnx_graph import FLOAT, Graph

    graph = Graph("bert")
    vector = mean_of(bert, graph.input(INPUT, FLOAT, ["texts", "tokens", bert.width]))
    graph.output("vector", vector, FLOAT, ["texts", bert.width])
    return bytes(helper.make_model(graph.finished(), **VERSIONS).SerializeToString())
