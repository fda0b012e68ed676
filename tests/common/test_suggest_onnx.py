import json

import numpy as np
import onnx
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
from tests.exported import EMPTY, Exported
from tests.people import JANUARY_2025, Person, phones_of
from tests.queries.suggest import random_model

_pauses = st.sampled_from([0, 1, 600, DAY, 45 * DAY, 2000 * DAY])
_texts = st.lists(st.sampled_from(["😂", "❤️", "🎄", "🎉", "🦔", "⚽"]), min_size=1, max_size=4).map("".join)


class App(Exported):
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
    fm.load(released / "run")["suggest"].to_onnx(tmp_path / "same.onnx")
    assert (tmp_path / "same.onnx").read_bytes() == content
    assert json.loads(app.about["groups"]) == ["en", "es"]
    app.check(model, histories.take(abs(Typed.of(histories).lengths - 400).argmin(keepdims=True)), 1, 0)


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
