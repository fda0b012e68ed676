"""A stored module gives the same probabilities with its code, without it, and in ONNX Runtime."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper

from fedmoji.common import onnx_export
from fedmoji.common.errors import UserError
from fedmoji.common.networks import graphs
from fedmoji.common.networks.exporting import graph_of
from fedmoji.common.networks.modules import layers_of
from fedmoji.common.trait_model import TraitModel
from tests.client.training.modules import CASES, CLASSES, INPUTS, UNRULY, examples, two

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
onnxruntime = pytest.importorskip("onnxruntime")

ALL = CASES | {name: case for name, case in UNRULY.items() if "ropout" in name}
ROWS = examples(6)[1]


def stored(module):
    module, layers = module.eval(), layers_of(module, INPUTS)
    state = {name: values.numpy().copy() for name, values in module.state_dict().items()}
    graph = b"" if layers else graph_of(module, examples(8, seed=1)[1].toarray())
    code, names = None if layers else "package:Module#0", tuple(map(str, range(INPUTS)))
    return TraitModel(CLASSES, state, layers, code, graph, "package:inputs", names)


@pytest.mark.parametrize("name", ALL)
def test_every_way_to_predict_gives_what_the_module_gives_each_phone_alone(name):
    alone = [ALL[name].module().eval()(torch.Tensor(row[None])).softmax(1)[0].detach() for row in ROWS.toarray()]
    content = stored(ALL[name].module()).encode()
    for folder in (Path(__file__).parents[2], sys.prefix):
        assert os.fsencode(folder) not in content
    model = TraitModel.decode(content, "it")
    np.testing.assert_allclose(replace(model, own_module=ALL[name].module()).probabilities(ROWS), alone, atol=1e-5)
    if name == "branches":
        with pytest.raises(UserError, match="needs its code, package:Module;"):
            model.probabilities(ROWS)
        with pytest.raises(UserError, match="could not export"):
            onnx_export.encode(model)
        return
    np.testing.assert_allclose(model.probabilities(ROWS), alone, atol=1e-5)
    exported = onnx_export.encode(model)
    onnx.checker.check_model(exported, full_check=True)
    (found,) = onnxruntime.InferenceSession(exported).run(None, {"features": ROWS.toarray().astype(np.float32)})
    np.testing.assert_allclose(found, alone, atol=1e-5)


def test_a_mask_of_infinities_and_a_buffer_of_whole_numbers_are_stored():
    mask, order = torch.nn.Buffer(torch.tensor([0, -torch.inf, 0])), torch.nn.Buffer(torch.tensor([2, 0, 1]))
    model = stored(two(lambda s, x: (s.b(s.a(x)) + s.mask)[:, s.order], mask=mask, order=order))
    found = TraitModel.decode(model.encode(), "it").probabilities(ROWS)
    assert found[:, :2].all()
    assert not found[:, 2].any()


def test_a_phone_that_the_module_fails_on_gets_no_number_and_the_others_do():
    module = two(lambda s, x: s.b(s.a(x)) * torch.ones(1)[(x[:, :1] > 0).long() * (x[:, :1] > 0.2)])
    found = replace(stored(module), own_module=module).probabilities(ROWS)
    fails = ROWS.toarray()[:, 0] > 0.2
    assert 0 < fails.sum() < len(fails)
    np.testing.assert_array_equal(np.isnan(found).any(axis=1), fails)


def elsewhere(name):
    """A matrix whose numbers are in another file."""
    tensor = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=[INPUTS, 3], data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="secret.bin")
    return tensor


def graph(*nodes, weights=(), outputs=3, **fields):
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, width])]
        for name, width in ((graphs.INPUT, INPUTS), (graphs.OUTPUT, outputs))
    ]
    whole = helper.make_graph(
        [*nodes, helper.make_node("MatMul", [graphs.INPUT, "w"], [graphs.OUTPUT])], "g", *ends, weights
    )
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid("own", 1)]
    return helper.make_model(whole, opset_imports=opsets, **fields).SerializeToString()


OWN = [numpy_helper.from_array(np.ones((INPUTS, 3), np.float32), "w")]
BRANCH = helper.make_graph(
    [], "b", [], [helper.make_tensor_value_info("v", TensorProto.FLOAT, [INPUTS, 3])], [elsewhere("v")]
)
FUNCTION = helper.make_function(
    "own", "F", ["a"], ["b"], [helper.make_node("Abs", ["a"], ["b"])], [helper.make_opsetid("", 20)]
)
STRANGERS = {
    "weights in a file": graph(weights=[elsewhere("w")]),
    "a constant in a file": graph(helper.make_node("Constant", [], ["w"], value=elsewhere("w"))),
    "a file in a branch": graph(helper.make_node("If", [graphs.INPUT], ["w"], then_branch=BRANCH, else_branch=BRANCH)),
    "another library's operator": graph(helper.make_node("PyOp", [], ["v"], domain="own"), weights=OWN),
    "an unknown operator": graph(helper.make_node("__import__", [], ["v"]), weights=OWN),
    "an image decoder": graph(helper.make_node("ImageDecoder", ["w"], ["v"]), weights=OWN),
    "a function": graph(weights=OWN, functions=[FUNCTION]),
    "other classes": graph(weights=OWN, outputs=2),
    "no graph": b"\xff" * 20,
}


@pytest.mark.parametrize("name", STRANGERS)
def test_a_strangers_graph_that_is_more_than_arithmetic_is_refused_on_opening(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret.bin").write_bytes(bytes(4 * INPUTS * 3))
    model = TraitModel(CLASSES, {}, None, "package:Module#0", graph(weights=OWN), "package:inputs", ("x",) * INPUTS)
    model = replace(model, state={"w": np.ones(1, np.float32)})
    assert TraitModel.decode(model.encode(), "it").graph
    with pytest.raises(UserError, match="not a whole trait model"):
        TraitModel.decode(replace(model, graph=STRANGERS[name]).encode(), "it")
