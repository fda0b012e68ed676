"""A damaged file is refused by its name, in Python and by every command that reads it."""

import contextlib
import json
import math
import shutil
from functools import reduce
from operator import getitem

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load, save

import fedmoji as fm
from fedmoji.common.networks.exporting import graph_of
from fedmoji.common.trait_model import TraitModel
from fedmoji.common.weight_files import metadata
from fedmoji.server import transcript
from fedmoji.server.guarantee import combined

GONE = "the key is taken out"
TRAIT, SUGGEST, VECTORS = MODELS = "trait.safetensors", "suggest.safetensors", "vectors.safetensors"


@pytest.fixture
def refused(cli, run, released):
    """Gives the messages."""

    def by_all(name):
        messages, out = released / "messages.csv", run.with_name("out")
        readers = {
            TRAIT: [("predict", run, messages), ("export", "onnx", "--run", run, "--out", out)],
            SUGGEST: [("suggest", run, "--replay", messages), ("suggest", run)],
            VECTORS: [("similar", "😂", "--run", run), ("export", "vectors", "--run", run, "--out", out)],
        }
        with pytest.raises(fm.UserError) as refusal:
            fm.load(run)
        said = [str(refusal.value)]
        for command in (("report", run), ("budget", run), *readers.get(name, ())):
            outcome = cli(*command)
            assert (outcome.status, outcome.out, outcome.err.count("\n"), out.exists()) == (1, "", 0, False), command
            said.append(outcome.err)
        assert all(str(run / name) in each for each in said), said
        return said

    return by_all


def put(document, path, value):
    *outer, last = path
    if value is GONE:
        del reduce(getitem, outer, document)[last]
    else:
        reduce(getitem, outer, document)[last] = value


def edit(file, path, value):
    document = json.loads(file.read_bytes())
    put(document, path, value)
    file.write_text(json.dumps(document))


def with_value(value):
    def damage(tensors, about):
        largest = max(tensors, key=lambda name: tensors[name].size)
        tensors[largest] = tensors[largest].copy()
        tensors[largest].flat[3] = value

    return damage


def with_tensor(change):
    def damage(tensors, about):
        tensors[min(tensors)] = np.ascontiguousarray(change(tensors[min(tensors)]))

    return damage


def damaged(content, damage):
    tensors, about = load(content), metadata(content)
    damage(tensors, about)
    return save(tensors, about)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        *((("privacy", "rho"), value) for value in ("x", -1, 0, 1e-9, math.nan, None, GONE)),
        (("privacy", "epsilon"), 0.5),
        (("privacy", "epsilon_replace"), None),
        (("privacy", "delta"), 2),
        (("privacy", "seeded"), True),
        (("privacy",), GONE),
        (("format",), GONE),
        (("format",), "2"),
        (("format",), 0),
        (("remark",), "\ud83d"),
        (("trait",), GONE),
        (("trait", "accuracy", "low"), GONE),
        (("trait", "auc", "value"), math.inf),
        (("stats", "emoji_share"), [1]),
        (("suggest", "model"), GONE),
    ],
    ids=ascii,
)
def test_a_wrong_or_missing_value(run, refused, path, value):
    edit(run / "result.json", path, value)
    refused("result.json")


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(with_value(math.nan), id="NaN"),
        pytest.param(with_value(-math.inf), id="infinite"),
        pytest.param(with_value(3e38), id="huge"),
        pytest.param(with_tensor(lambda values: values[:-1]), id="a row short"),
        pytest.param(with_tensor(lambda values: values[None]), id="an axis more"),
        pytest.param(with_tensor(lambda values: values.astype(np.int8)), id="integers"),
        pytest.param(lambda tensors, about: tensors.pop(min(tensors)), id="a tensor less"),
        pytest.param(lambda tensors, about: about.pop("remark"), id="a key less"),
    ],
)
def test_wrong_weights(run, refused, name, damage):
    (run / name).write_bytes(damaged((run / name).read_bytes(), damage))
    refused(name)


@pytest.mark.parametrize("name", ["result.json", *MODELS, "vectors-winter.safetensors", "stats/hour.csv"])
@pytest.mark.parametrize("kept", [0, 9, -9])
def test_a_file_cut_short(run, refused, name, kept):
    (run / name).write_bytes((run / name).read_bytes()[:kept])
    refused(name)


@pytest.mark.parametrize("name", ["result.json", *MODELS])
def test_a_newer_format_asks_for_an_upgrade(run, refused, name):
    if name in MODELS:
        (run / name).write_bytes(damaged((run / name).read_bytes(), lambda tensors, about: about.update(format="99")))
    else:
        edit(run / name, ["format"], 99)
    assert all("upgrade" in message for message in refused(name))


@pytest.mark.parametrize("name", MODELS)
def test_a_missing_file(run, name):
    (run / name).unlink()
    with pytest.raises(fm.UserError, match=name):
        fm.load(run)


def test_a_changed_graph_of_a_module_that_is_code():
    state = {"weight": np.ones(2, np.float32), "steps": np.ones(1, np.int64)}
    graph = graph_of(torch.nn.Linear(fm.FEATURES, 2), np.zeros((1, fm.FEATURES)))
    content = TraitModel(("a", "b"), state, None, "mine:Net", graph).encode()
    assert TraitModel.decode(content, "it").graph == graph
    for changed in (
        content.replace(b"pytorch", b"pyperch"),
        damaged(content, lambda tensors, _: tensors.update(weight=state["weight"] * np.inf)),
    ):
        with pytest.raises(fm.UserError, match="it: this is not a whole"):
            TraitModel.decode(changed, "it")


def test_a_listed_file_cannot_lie_outside_the_folder(runs, tmp_path):
    run = shutil.copytree(runs[2], tmp_path / "run")
    (tmp_path / "thesis.txt").write_text("mine")
    edit(run / "result.json", ("tasks", 1, "files"), ["../thesis.txt"])
    with pytest.raises(fm.UserError, match=r"result\.json"):
        fm.load(run)
    with pytest.raises(fm.UserError, match="other files"):
        fm.load(runs[2]).save(run, overwrite=True)
    assert (tmp_path / "thesis.txt").read_text() == "mine"


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_figures_that_disagree_give_no_traceback_in_the_report(cli, run):
    network = {"links": [{"a": "😂", "b": "🎉", "pmi": {"value": 1, "low": 1, "high": 1}}], "communities": [[]]}
    edit(run / "result.json", ("stats", "co_use"), {"all": network})
    assert f"{run / 'result.json'}: no report can be drawn" in cli("report", run).err


def test_a_task_that_is_not_installed_is_no_damage(runs, tmp_path):
    run = shutil.copytree(runs[2], tmp_path / "run")
    edit(run / "result.json", ("tasks", 2), {"key": "own", "kind": "own", "options": {}})
    edit(run / "result.json", ["own"], {"answer": [42]})
    result = fm.load(run)
    assert "Model" in str(result)
    assert "was not imported" in result.to_html()
    assert json.loads(result.to_json())["own"] == {"answer": [42]}


def test_an_emoji_newer_than_this_installation_is_no_damage(run):
    unassigned = "\U0001faff"
    (run / "result.json").write_text((run / "result.json").read_text("utf-8").replace("😂", unassigned), "utf-8")
    assert unassigned in fm.load(run).to_html()


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("client-1/ledger.sqlite", ("budget", "client-1")),
        ("client-1/ledger.sqlite", ("client", "client-1", "--no-data")),
        ("client-1/key.json", ("client", "client-1", "--no-data")),
        ("client-1/card.json", ("enrol", "server", "client-1/card.json")),
        ("server/invitation.json", ("join", "server/invitation.json", "--out", "new")),
        ("server/roster.json", ("enrol", "server")),
    ],
)
def test_a_federations_file_cut_short(cli, released, tmp_path, monkeypatch, name, command):
    monkeypatch.chdir(trial := shutil.copytree(released / "trial", tmp_path / "trial"))
    (trial / name).write_bytes((content := (trial / name).read_bytes())[: len(content) // 2])
    outcome = cli(*command)
    assert (outcome.status, outcome.err.startswith(f"fedmoji: {name}: ")) == (1, True)


@pytest.mark.parametrize("kept", [0, 9, -9])
def test_a_transcript_cut_short(released, tmp_path, kept):
    (path := tmp_path / "received").write_bytes((released / "transcript.msgpack").read_bytes()[:kept])
    with pytest.raises(fm.UserError, match="received: "):
        list(transcript.read(path))


@pytest.fixture(scope="module")
def copies(runs, tmp_path_factory):
    return [shutil.copytree(run, tmp_path_factory.mktemp("copy") / "run") for run in runs.values()]


@contextlib.contextmanager
def holding(file, content):
    """The block may work, or be refused by the name of a file of the run."""
    before, refusal = file.read_bytes(), str(file.parent)
    file.write_bytes(content)
    try:
        yield
    except fm.UserError as error:
        refusal = str(error)
    finally:
        file.write_bytes(before)
    assert refusal.startswith(str(file.parent))


def flipped(data, content):
    """A byte is changed, and half of the time among the first, where the structure is."""
    at = data.draw(st.integers(0, 400) | st.integers(0, len(content) - 1))
    return content[:at] + bytes([content[at] ^ data.draw(st.integers(1, 255))]) + content[at + 1 :]


VALUES = st.sampled_from([GONE, None, True, -1, 0, 0.5, 10**400, 1e308, math.nan, "", "x", "../x", [], [[]], {}])


@settings(max_examples=60)
@given(st.data())
def test_any_damage_to_result_json_is_refused_or_harmless(copies, data):
    run = data.draw(st.sampled_from(copies))
    content = (run / "result.json").read_bytes()
    node = document = json.loads(content)
    path, privacy = [], dict(document["privacy"])
    for _ in range(data.draw(st.integers(0, 6))):
        if node and isinstance(node, dict | list):
            path.append(data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node)))))
            node = node[path[-1]]
    if path:
        put(document, path, data.draw(VALUES))
    with holding(run / "result.json", json.dumps(document).encode() if path else flipped(data, content)):
        result = fm.load(run)
        assert "Privacy" in str(result)
        assert not np.isinf(result.to_frame()["value"]).any()
        assert json.loads(result.to_json())["run"] == result.run
        assert combined({str(run): result}).rho == pytest.approx(privacy["rho"], rel=1e-3)
        assert result.to_html().rstrip().endswith("</html>")


@settings(max_examples=60)
@given(st.data())
def test_any_damage_to_a_model_is_refused_or_leaves_it_usable(copies, released, data):
    run, name = copies[0], data.draw(st.sampled_from(MODELS))
    content = (run / name).read_bytes()
    text = st.sampled_from(["", "x", "-1", "null", "[]", "{}", "[1, 2]", '["a"]', '["a", "a"]', "[[]]", "NaN"])
    changes = st.dictionaries(st.sampled_from(sorted(metadata(content))), text, min_size=1, max_size=1)
    damage = st.floats(width=32).map(with_value) | changes.map(lambda new: lambda tensors, about: about.update(new))
    with holding(
        run / name, damaged(content, data.draw(damage)) if data.draw(st.booleans()) else flipped(data, content)
    ):
        result, phones = fm.load(run), fm.Phones.read(released / "messages.csv")
        np.testing.assert_allclose(result["trait"].predict(phones).sum(axis=1), 1)
        assert list(result["suggest"].suggest(phones).nunique(axis=1)) == [5, 5]
        vectors = result["stats"].embedding()
        assert all(abs(cosine) < 1.01 for _, cosine in vectors.nearest_to(vectors.emoji[0], 5))
