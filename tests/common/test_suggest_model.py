import numpy as np
import pytest
from safetensors import safe_open

from fedmoji.common import suggest_model
from fedmoji.common.errors import UserError
from fedmoji.common.queries.base import MAX_CLASSES, MAX_GROUPS
from fedmoji.common.queries.suggest import SuggestUpdate
from fedmoji.common.suggest_model import (
    DATE_INPUTS,
    EXPERTS,
    FILE_NAME,
    INPUTS,
    MAX_EMOJI,
    Layout,
    SuggestModel,
    Tables,
)
from fedmoji.common.vocabulary import EMOJI
from fedmoji.common.wire import pack
from tests.queries.suggest import random_model

MODEL = random_model().model_copy(update={"remark": "Synthetic data."})


def test_a_saved_model_is_safetensors_and_comes_back_the_same(tmp_path):
    (tmp_path / FILE_NAME).write_bytes(MODEL.encode_file())
    assert SuggestModel.load(tmp_path) == MODEL
    with safe_open(tmp_path / FILE_NAME, "numpy") as stored:
        assert (stored.metadata()["format"], stored.metadata()["remark"]) == ("1", "Synthetic data.")
        assert "😂" in stored.metadata()["layout"]


def test_the_largest_model_is_under_a_megabyte():
    names = tuple(f"{number:0200}" for number in range(MAX_GROUPS))
    longest = tuple(sorted(EMOJI, key=len)[-MAX_EMOJI:])
    layout = Layout(emoji=longest, classes=names[:MAX_CLASSES], groups=names, date="late")
    tables = Tables(layout=layout, shares=pack(np.ones(MAX_EMOJI)), lifts=pack(np.ones(layout.cells)))
    assert len(SuggestModel(tables=tables, weights=random_model("late").weights).encode_file()) < 1e6


@pytest.mark.parametrize("length", [0, 5, 100, -1])
def test_a_cut_file_is_refused_by_name(tmp_path, length):
    (tmp_path / FILE_NAME).write_bytes(MODEL.encode_file()[:length])
    with pytest.raises(UserError, match=f"{FILE_NAME}: this is not a whole"):
        SuggestModel.load(tmp_path)


def test_a_newer_format_is_refused_by_name(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(suggest_model, "FORMAT", 2)
        (tmp_path / FILE_NAME).write_bytes(MODEL.encode_file())
    with pytest.raises(UserError, match=f"{FILE_NAME}: this model is from a newer"):
        SuggestModel.load(tmp_path)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("examples", 1200),
        ("examples", 13),
        ("learning_rate", 50),
        ("model.weights", pack([0.0])),
        ("model.weights", pack(np.full(len(MODEL.weights) // 4, 101))),
        ("model.tables.shares", pack(np.zeros(8))),
        ("model.tables.lifts", pack(np.ones(8))),
        ("model.tables.layout.emoji", ("😂",) * 8),
        ("model.tables.layout.emoji", EMOJI),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_query_out_of_bounds_is_refused(path, value):
    query = inner = SuggestUpdate(model=MODEL, examples=12, local_steps=1, learning_rate=1).model_dump()
    *parents, field = path.split(".")
    for parent in parents:
        inner = inner[parent]
    inner[field] = value
    with pytest.raises(ValueError, match="validation error"):
        SuggestUpdate.model_validate(query)


@pytest.mark.parametrize(("date", "matters", "interacts"), [("none", 0, 0), ("late", 1, 0), ("early", 1, 1)])
def test_only_a_date_that_joins_early_can_change_what_the_other_inputs_mean(date, matters, interacts):
    def adjusted(context, day):
        inputs = np.array([[context] * len(INPUTS) + [day] * len(DATE_INPUTS)], float)
        return suggest_model.adjustments(random_model(date).layers, inputs.T, np.zeros((len(EXPERTS), 1)))

    effects = [adjusted(context, 1) - adjusted(context, 0) for context in (0, 1)]
    assert (effects[0].any(), not np.allclose(*effects)) == (matters, interacts)
