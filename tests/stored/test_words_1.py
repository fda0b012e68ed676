"""The run with words that release 0.3 stored opens whole."""

import pytest

from tests.conftest import unpacked
from tests.people import stand_in_encoder
from tests.stored.test_format_1 import lines, loaded_whole, said


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return unpacked("words-1", tmp_path_factory.mktemp("words-1"))


def test_the_run_has_every_figure_and_draws(stored):
    result = loaded_whole(stored / "run")
    assert "moon" in result.to_html()


def test_its_models_say_what_they_said(cli, stored):
    with stand_in_encoder():
        (row,) = lines(cli("suggest", stored / "run", "--text", "to the moon", "--at", "2024-03-01", "--json").out)
        near = lines(cli("similar", "🚀", "--run", stored / "run", "--words", "--json").out)
    assert row["suggested"] == said(stored, "suggest.jsonl")[0]["suggested"]
    assert near == said(stored, "similar.jsonl")
