import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.numpy import load, save
from safetensors.torch import load as load_state_dict
from scipy.special import softmax

from fedmoji.client.features import inputs
from fedmoji.common import features, trait_model
from fedmoji.common.errors import UserError
from fedmoji.common.networks import applying
from fedmoji.common.trait_model import FILE_NAME, TraitModel
from fedmoji.common.weight_files import metadata
from fedmoji.simulations import synthetic
from tests.plain_network import stored_model

MODEL = stored_model(("a", "b", "c"), 5)


def test_the_file_is_the_state_dict_of_the_network_that_the_nodes_computed():
    rows = inputs(synthetic.generate(np.arange(8)).histories)
    plain = torch.nn.Sequential(torch.nn.Linear(features.COUNT, 5), torch.nn.Tanh(), torch.nn.Linear(5, 3))
    plain.load_state_dict(load_state_dict(MODEL.encode()))
    np.testing.assert_allclose(
        MODEL.probabilities(rows), softmax(plain(torch.Tensor(rows.toarray())).detach(), axis=1), atol=1e-5
    )


def test_layers_without_a_bias_predict_as_their_module_does_a_few_rows_at_a_time(monkeypatch):
    monkeypatch.setattr(trait_model, "_AT_ONCE", 40)
    rows = inputs(synthetic.generate(np.arange(8)).histories)
    first, *others = MODEL.layers
    state = {name: values for name, values in MODEL.state.items() if name != "0.bias"}
    model = replace(MODEL, state=state, layers=(first.model_copy(update={"bias": False}), *others))
    np.testing.assert_allclose(model.probabilities(rows), applying.probabilities(model.module(), rows), atol=1e-5)


def test_a_model_from_before_an_emoji_existed_gives_it_no_weight():
    tensors, about, new = load(MODEL.encode()), metadata(MODEL.encode()), features.NAMES.index("🥹")
    tensors["0.weight"] = np.ascontiguousarray(np.delete(tensors["0.weight"], new, axis=1))
    about["inputs"] = json.dumps([name for name in features.NAMES if name != "🥹"])
    expected = MODEL.state["0.weight"].copy()
    expected[:, new] = 0
    np.testing.assert_allclose(TraitModel.decode(save(tensors, about), "it").state["0.weight"], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (MODEL.encode()[:-9], "not a whole trait model"),
        (save(load(MODEL.encode()), metadata(MODEL.encode()) | {"format": "3"}), "newer fedmoji"),
    ],
    ids=["cut short", "newer"],
)
def test_a_file_that_cannot_be_used_is_refused(tmp_path, content, cause):
    (tmp_path / FILE_NAME).write_bytes(content)
    with pytest.raises(UserError, match=cause):
        TraitModel.load(tmp_path)
