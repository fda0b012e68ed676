"""All that release 0.3.1 stored opens whole."""

import json

import pytest

from fedmoji.client.deployment.folder import NodeFolder
from fedmoji.server.deployment.folder import ServerFolder
from tests.conftest import unpacked
from tests.stored.test_format_1 import assert_holds, chances, lines, loaded_whole, said


@pytest.fixture
def stored(tmp_path):
    return unpacked("release-0.3.1", tmp_path)


def test_the_run_has_every_figure_draws_and_predicts(cli, stored):
    result = loaded_whole(stored / "run")
    assert "gender" in result.to_html()
    predicted = lines(cli("predict", stored / "run", stored / "messages.csv", "--json").out)
    assert chances(predicted) == pytest.approx(chances(said(stored, "predict.jsonl")))


def test_the_node_has_its_key_and_its_spending(cli, stored):
    node = stored / "trial" / "client-1"
    assert NodeFolder.open(node).card in ServerFolder.open(stored / "trial" / "server").enrolment().cards
    assert_holds(json.loads(cli("budget", node, "--json").out), said(stored, "budget.json")[0])
