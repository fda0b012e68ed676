"""A trained module's probabilities: by torch, as an ONNX graph, and by that graph."""

import contextlib
import io
import logging
import warnings

import numpy as np
import onnx
import torch
from onnx.reference import ReferenceEvaluator
from scipy import sparse

from fedmoji.common.arrays import Floats
from fedmoji.common.networks.anatomy import Anatomy, seeded

INPUT, OUTPUT = "features", "probabilities"
_TOLERANCE = 1e-4


def by_module(module: torch.nn.Module, inputs: sparse.csr_array, together: bool) -> Floats:
    """Unless it may take them `together`, the module sees one phone at a time, as in training."""
    rows = torch.from_numpy(inputs.astype(np.float32).toarray())
    anatomy = None if together else Anatomy(module, rows.shape[1])
    with seeded(0), torch.no_grad():
        if anatomy is None:
            logits = module(rows)
        elif anatomy.vectorises:
            logits = torch.func.vmap(anatomy.logits, randomness="different")(rows, {}, {})[0]
        else:
            logits = torch.stack([anatomy.logits(row, {}, {})[0] for row in rows])
    return np.asarray(logits.double().softmax(dim=1).numpy())


def by_graph(graph: bytes, inputs: sparse.csr_array) -> Floats:
    model, rows = onnx.load_from_string(graph), inputs.astype(np.float32).toarray()
    evaluator, one_by_one = ReferenceEvaluator(model), model.graph.input[0].type.tensor_type.shape.dim[0].dim_value
    parts = rows[:, None] if one_by_one else [rows]
    return np.concatenate([evaluator.run([OUTPUT], {INPUT: part})[0] for part in parts]).astype(float)  # type: ignore[index]


def graph_of(module: torch.nn.Module, width: int) -> bytes:
    """Empty if torch cannot export the module. One that mixes its rows gets a graph for one phone at a time."""
    random = np.random.default_rng(0)
    rows = random.random((6, width)) * (random.random((6, width)) < np.geomspace(0.01, 1, 6)[:, None])
    probe = sparse.csr_array(rows)
    expected = by_module(module, probe, together=False)
    for phones in (2, 1):
        with contextlib.suppress(Exception):
            graph = _exported(module, torch.tensor(rows[:phones], dtype=torch.float32))
            if np.allclose(by_graph(graph, probe), expected, atol=_TOLERANCE):
                return graph
    return b""


def _exported(module: torch.nn.Module, example: torch.Tensor) -> bytes:
    whole = torch.nn.Sequential(module, torch.nn.Softmax(dim=1)).eval()
    any_number = ({0: torch.export.Dim("phones")},) if len(example) > 1 else None
    disabled = logging.root.manager.disable
    logging.disable(logging.ERROR)  # the exporter tells of every optional package that it lacks
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            program = torch.onnx.export(
                whole, (example,), input_names=[INPUT], output_names=[OUTPUT], dynamic_shapes=any_number, verbose=False
            )
    finally:
        logging.disable(disabled)
    assert program is not None
    model = program.model_proto
    for part in (*model.graph.node, *model.graph.value_info, model.graph):
        del part.metadata_props[:]  # these quote the source, with the paths of its files
    return bytes(model.SerializeToString())
