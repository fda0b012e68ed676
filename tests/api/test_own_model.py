"""`Trait(label, model=module)`, as docs/questions.md has it."""

import copy
import json
import os
import random
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas
import pytest
import torch
from safetensors.torch import load_file
from sklearn.metrics import roc_auc_score
from torch import nn

import fedmoji as fm
from fedmoji.simulations import synthetic
from tests.client.training.modules import Custom
from tests.manual import blocks

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

GENDER = fm.Label("gender", synthetic.CLASSES)
QUICK = {"epsilon": 8, "holdout": 0, "nodes": 1, "seed": 0, "progress": False}


@pytest.fixture(scope="module")
def phones():
    return fm.Phones.synthetic(1000)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def plain(inputs=fm.FEATURES):
    return nn.Sequential(nn.Linear(inputs, 4), nn.Tanh(), nn.Linear(4, 2))


def trained(phones, rounds=8, **options):
    trait = fm.Trait(GENDER, rounds=rounds, **options)
    return fm.simulate(phones, [trait], **QUICK)[trait]


def auc(found):
    """On other synthetic phones."""
    from fedmoji.client.prediction import probabilities

    others = synthetic.generate(np.arange(5000, 6500))
    labels = others.among("gender", synthetic.CLASSES)
    read = (labels >= 0) & (others.histories.emoji_messages > 0)
    return roc_auc_score(labels[read], probabilities(found.stored, others)[read, 1])


def habits(history):
    return np.array(
        [np.log(len(history.times) / history.messages), history.counts["❤️"] ** 0.25, history.counts["😂"] ** 0.25]
    )


def loud():
    module = plain()
    for values in module.parameters():
        nn.init.normal_(values)
    return module


@pytest.fixture(scope="module")
def built_in(phones):
    torch.manual_seed(0)
    return auc(trained(phones, model=nn.Linear(fm.FEATURES, 2)))


@pytest.mark.parametrize(
    "make",
    [
        plain,
        loud,
        lambda: nn.Sequential(nn.LayerNorm(fm.FEATURES), *plain()),
        lambda: nn.Sequential(nn.Dropout(0.1), *plain()),
        lambda: Custom(lambda s, x: s.rest(100 * x[:, 9:].sqrt()), rest=plain(fm.FEATURES - 9)),
        lambda: Custom(lambda s, x: torch.einsum("ni,ic->nc", x, s.w), w=nn.Parameter(torch.zeros(fm.FEATURES, 2))),
    ],
    ids=["plain", "loud weights", "LayerNorm first", "Dropout first", "inputs changed", "einsum"],
)
def test_an_untuned_module_learns_about_as_well_as_a_linear_one(phones, built_in, make):
    assert built_in > 0.7
    assert auc(trained(phones, model=make())) > built_in - 0.04


@pytest.mark.parametrize("units", [1e-15, 1e12, (1e-6, 1e8, 1)], ids=str)
def test_a_functions_inputs_may_have_any_units(phones, units):
    usual = auc(trained(phones, model=plain(3), features=habits))
    assert usual > 0.6
    assert auc(trained(phones, model=plain(3), features=lambda history: habits(history) * units)) > usual - 0.04


def test_a_trained_module_goes_on_from_its_weights(phones):
    first = trained(phones, model=plain()).module
    second = trained(phones, rounds=1, model=first).module
    assert np.corrcoef(*(each[0].weight.detach().flatten() for each in (first, second)))[0, 1] > 0.7


def test_a_run_leaves_the_module_and_the_process_as_they_were(phones):
    def state():
        return repr((torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()))

    def forward(self, x):
        self.calls += 1
        return self.rest(x.float()) * (1 + random.random() * np.random.rand() * self.training)

    module = Custom(forward, rest=nn.Sequential(nn.Dropout(), *plain()), calls=0).double().eval()
    kept, before, threads = copy.deepcopy(module.state_dict()), state(), torch.get_num_threads()
    with torch.inference_mode():
        found = trained(phones, rounds=2, model=module)
        found.predict(phones)
    assert not found.module.rest[1].weight.double().equal(kept["rest.1.weight"])
    assert (state(), torch.get_num_threads(), module.calls, module.training) == (before, threads, 0, False)
    assert all(each.equal(kept[name]) and each.grad is None for name, each in module.named_parameters())


def test_the_pages_example_runs_quietly_and_leaves_logging_alone(tmp_path):
    (example,) = (block for block in blocks("docs/questions.md", "python") if "torch" in block)
    example = f"import fedmoji as fm\nphones, gender = fm.Phones.synthetic(300), fm.Label('gender')\n{example}"
    script = f"import logging\n{example}\nassert (logging.root.handlers, logging.root.level) == ([], logging.WARNING)"
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(Path(fm.__file__).parents[1])},
        capture_output=True,
        text=True,
    )
    assert not done.returncode, done.stderr
    assert "Warning" not in done.stderr


def shares(self, x):
    """It mixes its rows, and has no number for a phone without emoji."""
    return self.rest(x / x.sum())


@pytest.mark.parametrize("kind", ["stack", "code"])
def test_python_the_command_and_onnx_agree_on_a_saved_run(phones, cli, tmp_path, kind):
    onnxruntime = pytest.importorskip("onnxruntime")
    stack = nn.Sequential(nn.Sequential(nn.Linear(fm.FEATURES, 4), nn.GELU()), nn.Dropout(), nn.Linear(4, 2))
    module = stack if kind == "stack" else Custom(shares, rest=stack)
    trait, run = fm.Trait(GENDER, model=module, rounds=2), tmp_path / "run"
    result = fm.simulate(phones, [trait], **QUICK)
    result.save(run)
    for file in filter(Path.is_file, run.rglob("*")):
        assert not any(
            os.fsencode(place) in file.read_bytes() for place in (tmp_path, Path(__file__).parent, sys.prefix)
        )

    messages = pandas.DataFrame(
        {"user": list("aabcd"), "time": "2025-01-01", "text": ["😂 x", "❤️❤️", "⚽", "😭 😂", "x"]}
    )
    messages.to_csv(tmp_path / "few.csv", index=False)
    few = fm.Phones.from_frames(messages)
    rows, expected = few.inputs().to_numpy(), result[trait].predict(few).to_numpy()
    assert np.ptp(expected[:3, 0]) > 1e-3

    module.load_state_dict(
        {name: each for name, each in load_file(run / "trait.safetensors").items() if " " not in name}
    )
    for each in (module.eval(), fm.load(run)[trait].module):
        assert type(each) is type(module)
        found = torch.cat([each(torch.tensor(row[None])).softmax(1) for row in rows]).detach()
        np.testing.assert_allclose(found, expected, atol=1e-5)
    np.testing.assert_allclose(fm.load(run)["trait"].predict(few), expected, atol=1e-5)
    lines = cli("predict", run, tmp_path / "few.csv", "--json").out.splitlines()
    said = [json.loads(line, parse_constant=pytest.fail)["probabilities"] for line in lines]
    np.testing.assert_allclose([list(each.values()) if each else [np.nan] * 2 for each in said], expected, atol=1e-5)
    assert not cli("export", "onnx", "--run", run, "--out", tmp_path / "trait.onnx").status
    (found,) = onnxruntime.InferenceSession(tmp_path / "trait.onnx").run(None, {"features": rows})
    np.testing.assert_allclose(found, expected, atol=1e-5)
    if kind == "code":
        with pytest.raises(fm.UserError, match="needs its code"):
            _ = fm.load(run)["trait"].module


def test_a_model_of_a_functions_inputs_predicts_only_with_that_function(phones, tmp_path):
    def sometimes(history):
        return habits(history) if history.messages % 2 else None

    trait = fm.Trait(GENDER, features=sometimes, rounds=1)
    fm.simulate(phones, [trait], **QUICK, out=tmp_path / "run")
    found = fm.load(tmp_path / "run")[trait].predict(phones)
    for user in phones.users[:20]:
        history = phones.history(user)
        assert found.loc[user].notna().all() == bool(len(history.times) and history.messages % 2)
    with pytest.raises(fm.UserError, match=r"needs its code, .*sometimes"):
        fm.load(tmp_path / "run")["trait"].predict(phones)


def holding_itself():
    module = Custom(None, rest=plain())
    module.function = lambda _, x: module.rest(x)
    return module


def with_weight(value):
    module = plain()
    module[0].bias.data[0] = value
    return module


class Extra(nn.Linear):
    def get_extra_state(self):
        return {"any": "object"}


REFUSED = {
    "BatchNorm1d \\(1\\) keeps statistics of a batch": lambda: nn.Sequential(
        nn.Linear(fm.FEATURES, 2), nn.BatchNorm1d(2)
    ),
    "spectral normalisation keeps": lambda: nn.utils.parametrizations.spectral_norm(nn.Linear(fm.FEATURES, 2)),
    "spectral normalisation": lambda: nn.utils.spectral_norm(nn.Linear(fm.FEATURES, 2)),
    "SyncBatchNorm": lambda: nn.Sequential(nn.SyncBatchNorm(fm.FEATURES, track_running_stats=False), *plain()),
    "InstanceNorm1d": lambda: Custom(None, rest=plain(), norm=nn.InstanceNorm1d(2, track_running_stats=True)),
    "an instance of torch.nn.Module": lambda: nn.Linear,
    "lazy layer": lambda: nn.LazyLinear(2),
    "no parameter to train": lambda: plain().requires_grad_(False),
    "0.bias holds NaN": lambda: with_weight(torch.nan),
    "dense tensor of real numbers": lambda: nn.Linear(fm.FEATURES, 2, device="meta"),
    "whole numbers above": lambda: Custom(None, rest=plain(), key=nn.Buffer(torch.tensor(2**24 + 1))),
    "only pickle": lambda: Extra(fm.FEATURES, 2),
    "compiled": lambda: torch.jit.script(plain()),
    "the limits are 2,097,152": lambda: nn.Linear(fm.FEATURES, 2000),
    "must map one phone's \\[1, 1944\\] inputs": lambda: plain(7),
    "it gives tuple": lambda: Custom(lambda s, x: (s.rest(x), x), rest=plain()),
    "it gives 3 logits": lambda: nn.Linear(fm.FEATURES, 3),
    "`copy.deepcopy` fails": lambda: Custom(None, rest=plain(), lock=threading.Lock()),
    "a lambda that holds `self`": holding_itself,
    "do not depend on any parameter": lambda: Custom(lambda s, x: s.rest(x).detach(), rest=plain()),
}


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
@pytest.mark.parametrize("cause", REFUSED)
def test_a_module_that_cannot_be_trained_is_refused_before_a_run(cause):
    with pytest.raises(fm.UserError, match=f"`model=`.*{cause}"):
        fm.Trait(GENDER, model=REFUSED[cause]())
