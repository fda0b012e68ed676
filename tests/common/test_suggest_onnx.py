import json
import re
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fedmoji as fm
from fedmoji.client.history import DAY
from fedmoji.client.keyboard.keyboard import Keyboard
from fedmoji.client.keyboard.typed import Typed
from fedmoji.common import suggest_onnx
from fedmoji.common.suggest_model import SuggestModel
from fedmoji.common.suggest_onnx import memory
from fedmoji.simulations import synthetic
from tests.people import JANUARY_2025, Person, phones_of
from tests.queries.suggest import random_model

EMPTY = np.zeros((1, 8), np.float32)
_pauses = st.sampled_from([0, 1, 600, DAY, 45 * DAY, 2000 * DAY])
_texts = st.lists(st.sampled_from(["😂", "❤️", "🎄", "🎉", "🦔", "⚽"]), min_size=1, max_size=4).map("".join)


class App:
    def __init__(self, content):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(content, options)
        self.about = self.session.get_modelmeta().custom_metadata_map
        self.emoji = json.loads(self.about["emoji"])

    def ask(self, rows, typed, time=JANUARY_2025, label=-1, group=-1):
        given = {"typed": typed, "time": [time], "class": [label], "group": [group]}
        return self.session.run(None, {"memory": rows} | {key: np.array(each, np.int64) for key, each in given.items()})

    def check(self, model, histories, label, group):
        keyboard, typed, rows = Keyboard(model), Typed.of(histories), EMPTY
        shown = keyboard.replay(histories, np.array([label]), np.array([group]))
        (chances,) = keyboard.chances(histories, np.array([label]), np.array([group]), np.ones(len(shown), bool))
        for at, (emoji, depth, time) in enumerate(zip(typed.emoji, typed.depth, typed.time, strict=True)):
            rows, suggested, top, every = self.ask(rows, [] if depth else [-1], time, label, group)
            assert [self.emoji[each] for each in suggested] == [keyboard.emoji[each] for each in shown[at]]
            np.testing.assert_allclose(top, np.sort(chances.values[at])[:-6:-1], rtol=1e-4)
            assert every.sum() == pytest.approx(1, abs=1e-5)
            rows = self.ask(rows, [emoji], time, label, group)[0]


@pytest.fixture(scope="module", params=["none", "early", "late"])
def exported(request):
    model = random_model(request.param, emoji=("😂", "❤️", "\U0001fbf0", "👍", "🎉", "🎄"))
    return model, App(suggest_onnx.encode(model))


@pytest.fixture(scope="module")
def app():
    return App(suggest_onnx.encode(random_model()))


@settings(max_examples=15)
@given(st.lists(st.tuples(_pauses, _texts), min_size=1, max_size=12), st.integers(-1, 1), st.integers(-1, 1))
def test_the_file_gives_the_rows_of_a_replay(exported, messages, label, group):
    (model, app), (pauses, texts) = exported, zip(*messages, strict=True)
    typed = tuple(zip((JANUARY_2025 + np.cumsum(pauses)).tolist(), texts, strict=True))
    app.check(model, phones_of([Person("owner", typed)]).histories, label, group)


def test_a_model_of_the_first_release_gives_the_rows_of_a_long_history(cli, released, tmp_path):
    outcome = cli("export", "onnx", "--run", released / "run", "--model", "suggest", "--out", tmp_path / "k.onnx")
    model, content = SuggestModel.load(released / "run"), (tmp_path / "k.onnx").read_bytes()
    onnx.checker.check_model(content, full_check=True)
    app, histories = App(content), synthetic.generate(np.arange(20)).histories
    assert (app.about["format"], app.about["remark"], outcome.err) == ("1", model.remark, f"{model.remark}\n")
    assert json.loads(app.about["groups"]) == ["en", "es"]
    app.check(model, histories.take(Typed.of(histories).lengths.argmax(keepdims=True)).latest(600), 1, 0)


def test_several_emoji_in_a_call_are_one_after_the_other(app):
    typed, rows = [5, 9, 5, -1, 9, 9], EMPTY
    for each in typed:
        rows = app.ask(rows, [each])[0]
    np.testing.assert_array_equal(app.ask(EMPTY, typed)[0], rows)


def test_numbers_outside_the_lists_count_as_not_given(app):
    strange = app.ask(EMPTY, [5, -2, len(app.emoji), 9], label=2, group=-7)
    for found, expected in zip(strange, app.ask(EMPTY, [5, 9]), strict=True):
        np.testing.assert_array_equal(found, expected)


def test_a_clock_that_jumps_leaves_a_distribution(app):
    rows = EMPTY
    for time in (2**50, -5, JANUARY_2025, 0):
        rows, _, _, every = app.ask(rows, [5, 9, -1], time)
        assert every.sum() == pytest.approx(1, abs=1e-5)


def test_a_full_memory_forgets_what_was_typed_the_longest_ago(monkeypatch):
    monkeypatch.setattr(memory, "MAX_ROWS", 31)
    app = App(suggest_onnx.encode(random_model()))
    rows = app.ask(EMPTY, range(100, 150))[0]
    assert (len(rows), set(rows[1:, 1])) == (31, set(range(140, 150)))


def test_the_example_of_the_docs_runs(released, tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs" / "onnx.md").read_text("utf-8")
    (example,) = (code for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if "keyboard.onnx" in code)
    monkeypatch.chdir(tmp_path)
    fm.load(released / "run")["suggest"].to_onnx("keyboard.onnx")
    exec(example, {})
    assert set(capsys.readouterr().out.split()[:2]) == {"🦔", "🍄"}
