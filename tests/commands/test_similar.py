import json

import numpy as np
import pytest

from fedmoji.common.vectors import Vectors, file_name
from tests.words import remove_extra, require_encoder


@pytest.fixture
def run(tmp_path):
    emoji = ("🍀", "🍺", "🤞")
    for season, clover in ((None, [3, 4]), ("spring", [4, 3])):
        stored = Vectors(emoji, np.array([clover, [1, 0], [0, 2]], float), "Synthetic data.")
        (tmp_path / file_name(season)).write_bytes(stored.encode())
    return tmp_path


def found(outcome):
    assert outcome.status == 0, outcome.err
    return [row["emoji"] for row in json.loads(outcome.out)]


def test_emoji_queries_need_no_extra(cli, monkeypatch):
    remove_extra(monkeypatch)
    nearest = found(cli("similar", "😂", "--json"))
    assert (nearest[0], len(nearest), "😂" in nearest) == ("🤣", 10, False)
    assert found(cli("similar", "🤴", "--minus", "👨", "--plus", "👩", "--json"))[0] == "👸"
    assert "Nearest words: pizza" in cli("similar", "🍕").out
    assert json.loads(cli("similar", "🍕", "--words", "--json").out)[0]["word"] == "pizza"


def test_words_need_no_extra(cli, monkeypatch):
    remove_extra(monkeypatch)
    nearest = found(cli("similar", "pizza", "--json"))
    assert (nearest[0], len(nearest)) == ("🍕", 10)
    assert "👸" in found(cli("similar", "🤴", "--minus", "Mann", "--plus", "mujer", "--json", "--count", 3))


def test_words_that_nothing_fits_name_the_missing_extra(cli, monkeypatch):
    remove_extra(monkeypatch)
    alone, in_a_sum = cli("similar", "xqzzy", "--json"), cli("similar", "👑", "--plus", "xqzzy")
    assert (found(alone), in_a_sum.status) == ([], 1)
    assert 'pip install ".[words]"' in alone.err
    assert "fedmoji[words]" in in_a_sum.err


@pytest.mark.parametrize(("typed", "canonical"), [("👍🏽", "👍"), ("❤", "❤️"), (" 👩🏿‍💻\n", "👩‍💻")])
def test_emoji_as_typed_give_the_same_result(cli, typed, canonical):
    assert cli("similar", typed) == cli("similar", canonical)


def test_words_and_analogies_in_words(cli):
    require_encoder()
    assert "🎂" in found(cli("similar", "happy", "birthday", "--json", "--count", 3))
    assert "👸" in found(cli("similar", "🤴", "--minus", "man", "--plus", "woman", "--json", "--count", 3))


def test_a_run_gives_its_own_vectors_and_its_remark(cli, run):
    outcome = cli("similar", "🍀", "--run", run, "--json")
    assert json.loads(outcome.out) == [
        {"emoji": "🤞", "name": "crossed fingers", "score": 0.8},
        {"emoji": "🍺", "name": "beer mug", "score": 0.6},
    ]
    assert "Synthetic data." in outcome.err
    assert found(cli("similar", "🍀", "--run", run, "--season", "Spring", "--json")) == ["🍺", "🤞"]


def test_in_a_run_an_emoji_stands_in_for_words(cli, run):
    outcome = cli("similar", "lager", "--run", run, "--json")
    assert found(outcome) == ["🍺", "🍀", "🤞"]
    assert "Taking 🍺" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["?!"], "no emoji and no word"),
        (["😂", "--minus", ""], "no emoji and no word"),
        (["😂", "--minus", "😂"], "cancel out"),
        (["😂", "--season", "winter"], "add --run"),
        (["😂😭", "--words"], "one emoji"),
        (["😂", "--run", "{run}"], "😂 has no vector"),
        (["🍀", "--run", "{run}", "--season", "fall"], "no vectors for autumn"),
        (["🍀", "--run", "{run}", "--season", "monsoon"], "no such season"),
        (["🍀", "--run", "{run}/absent"], "no such folder"),
        (["🍀", "--run", "{run}/.."], "no vectors from use"),
    ],
)
def test_bad_input_gets_its_cause(cli, run, arguments, cause):
    outcome = cli("similar", *(argument.format(run=run) for argument in arguments))
    assert (outcome.status, outcome.out) == (1, "")
    assert cause in outcome.err
