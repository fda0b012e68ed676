"""All that release 0.2 stored opens whole."""

import json
from contextlib import closing

import pytest

from fedmoji.client.deployment.folder import NodeFolder
from fedmoji.client.ledger import Ledger
from fedmoji.common.deployment.visiting import Ticket, digest
from fedmoji.comparison import opened
from fedmoji.server.deployment.desk import Desk
from tests.conftest import unpacked
from tests.stored.test_format_1 import assert_holds, chances, lines, loaded_whole, said


@pytest.fixture
def stored(tmp_path):
    return unpacked("format-2", tmp_path)


def test_the_run_has_every_figure_draws_predicts_and_can_be_followed(cli, stored):
    result = loaded_whole(stored / "run")
    assert "A stored study" in result.to_html()
    assert len(result["hearts"].compare()) == 3
    predicted = lines(cli("predict", stored / "run", stored / "chat.txt", "--me", "Me", "--json").out)
    assert chances(predicted) == pytest.approx(chances(said(stored, "predict.jsonl")))
    assert result.as_earlier().sums


def test_the_ledgers_have_their_spending_and_their_studies(cli, stored):
    for name in ("home", "helper"):
        assert_holds(json.loads(cli("budget", stored / name, "--json").out), said(stored, f"{name}.json")[0])
    assert NodeFolder.open(stored / "helper").vouched().cards[0].who == "An invented lab"


def test_the_tickets_are_known_used_or_revoked_and_the_results_are_there(cli, stored):
    tickets = [Ticket.read(file) for file in sorted((stored / "tickets").iterdir())]
    with (
        closing(Desk(stored / "study" / "server")) as desk,
        closing(Ledger.open(stored / "home" / "ledger.sqlite")) as own,
    ):
        stubs = [desk.stub(each.id) for each in tickets]
        assert [(each.holder, each.revoked) for each in stubs] == [
            (digest(own.pseudonym(tickets[0].id)), False),
            (None, False),
            (None, True),
        ]
        assert "hearts" in opened(desk.row("SELECT published FROM studies")[0], "server")[0]
    assert "A stored study: finished" in cli("status", stored / "study" / "server").out
