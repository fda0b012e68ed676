"""From a module of the user's own code to its ONNX graph."""

import contextlib
import io
from unittest.mock import patch

import numpy as np
import onnx
import torch
from scipy import sparse

from fedmoji.common.arrays import Floats
from fedmoji.common.networks import applying, graphs
from fedmoji.common.networks.anatomy import Anatomy
from fedmoji.common.networks.chance import seeded
from fedmoji.common.networks.forward import vectorises
from fedmoji.common.networks.modules import own_copy
from fedmoji.common.networks.quiet import silenced

_TOLERANCE = 1e-3
_TRACED_OPSET = 17


def graph_of(module: torch.nn.Module, rows: Floats) -> bytes:
    """Empty unless torch can export the module, and the graph gives what the module does for these invented rows."""
    anatomy, probe = Anatomy(module, rows.shape[1]), sparse.csr_array(rows)
    expected = applying.probabilities(module, probe)
    # A trace takes a hundredth of the time of `torch.export`, but would keep only one side of a branch on the data.
    for exporter in (_traced, _exported)[not vectorises(anatomy) :]:
        with contextlib.suppress(Exception), silenced(), seeded(0):
            graph = _bare(exporter(_Probabilities(own_copy(module), anatomy.outputs).eval(), anatomy.row[None].clone()))
            found = graphs.probabilities(graphs.checked(graph, rows.shape[1], anatomy.outputs), probe)
            if np.allclose(found, expected, atol=_TOLERANCE, equal_nan=True):
                return graph
    return b""


class _Probabilities(torch.nn.Module):
    def __init__(self, module: torch.nn.Module, classes: int) -> None:
        super().__init__()
        self.module, self.classes = module, classes

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return self.module(features.clone()).float().softmax(dim=1).reshape(1, self.classes)


def _traced(module: torch.nn.Module, row: torch.Tensor) -> onnx.ModelProto:
    file = io.BytesIO()
    names = {"input_names": [graphs.INPUT], "output_names": [graphs.OUTPUT]}
    # On a failure it prints the graph from C++, whatever `verbose` says.
    with patch.object(torch._C, "_jit_onnx_log", create=True):
        torch.onnx.export(module, (row,), file, **names, opset_version=_TRACED_OPSET, dynamo=False)  # type: ignore[arg-type]
    return onnx.load_from_string(file.getvalue())


def _exported(module: torch.nn.Module, row: torch.Tensor) -> onnx.ModelProto:
    program = torch.onnx.export(module, (row,), input_names=[graphs.INPUT], output_names=[graphs.OUTPUT], verbose=False)
    assert program is not None
    return program.model_proto


def _bare(model: onnx.ModelProto) -> bytes:
    """Without the exporter's notes, which quote the source with the paths of its files."""
    for part in graphs.within(model):
        for field in {"metadata_props", "doc_string"} & set(part.DESCRIPTOR.fields_by_name):
            part.ClearField(field)
    return bytes(model.SerializeToString())
