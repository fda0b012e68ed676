import json
from contextlib import closing
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest

import fedmoji as fm
from fedmoji.client.ledger import Ledger, read_balance
from fedmoji.client.node import Node
from fedmoji.common.errors import UserError
from fedmoji.common.protocol import Collect, Confirm, Open, Unmask
from fedmoji.server import run_folder
from fedmoji.server.deployment import grid
from fedmoji.server.journal import Begun, Journal, checkpoint_of
from fedmoji.simulations import synthetic
from tests.federation import Federation, plan_of
from tests.killing import die, killed

TRAIT = fm.Trait(fm.Label("gender", ["female", "male"]), rounds=3)
RELEASES = 7  # the size, the mean, three rounds and two to evaluate


def start(tmp_path, between, resume):
    federation = Federation.of(2)
    for member, keys in enumerate(federation.keys):
        path = tmp_path / f"ledger-{member}.sqlite"
        if not resume:
            Ledger.create(path)
        phones = synthetic.generate(np.arange(member, 60, 2))
        federation.nodes[member] = Node(keys, federation.roster, Ledger.open(path), [phones])
    server = SimpleNamespace(enrolment=lambda: federation, invitation=SimpleNamespace(trial=False), control=None)
    with patch.object(grid, "run_on", lambda control, app, wait: federation.grid(between).serve(app)):
        return fm.Federation(server).run(TRAIT, out=tmp_path / "run", resume=resume, progress=False)


def recording(asked, dies_at=None):
    def between(member, message, reply):
        if member == 0 and isinstance(message, Open):
            asked.append(message.request.index)
        body = reply()
        return die() if asked and (asked[-1], type(message)) == dies_at else body

    return between


@pytest.mark.parametrize(("index", "stage"), [(0, Open), (3, Open), (3, Collect), (3, Confirm), (3, Unmask), (5, Open)])
def test_after_kill_9_a_run_goes_on_with_no_new_charge(tmp_path, index, stage):
    assert plan_of().rho  # loads the accountant once, before the fork
    killed(lambda: start(tmp_path, recording([], (index, stage)), resume=False))
    assert not (tmp_path / "run").exists()

    start(tmp_path, recording(asked := []), resume=True)
    result = json.loads((tmp_path / "run" / "result.json").read_text())
    assert asked == list(range(index + 1, RELEASES))
    assert result["server_saw"]["lost"] == 1
    assert result["settings"]["rounds"] == 3
    for member in range(2):
        assert [run.rho for run in read_balance(tmp_path / f"ledger-{member}.sqlite").runs] == [
            result["privacy"]["rho"]
        ]
    assert not checkpoint_of(tmp_path / "run").exists()


def test_a_lost_mean_is_bought_anew_within_the_same_budget(tmp_path):
    killed(lambda: start(tmp_path, recording([], (1, Collect)), resume=False))
    privacy = start(tmp_path, None, resume=True).privacy.model_dump()
    assert [release["name"] for release in privacy["releases"]].count("input mean") == 2
    assert sum(release["rho"] for release in privacy["releases"]) == pytest.approx(privacy["rho"])


def test_a_run_killed_while_it_writes_asks_nothing_again_and_finds_the_same(tmp_path):
    def first_life():
        def note_and_die(folder, overwrite, result, others, report):
            (tmp_path / "model").write_bytes(others["trait.safetensors"])
            die()

        run_folder.write = note_and_die
        start(tmp_path, None, resume=False)

    killed(first_life)
    start(tmp_path, recording(asked := []), resume=True)
    assert asked == []
    before, after = (path.read_bytes() for path in (tmp_path / "model", tmp_path / "run" / "trait.safetensors"))
    assert before[-4000:] == after[-4000:]


def test_one_checkpoint_serves_one_server(tmp_path):
    path = tmp_path / "run.checkpoint"
    with (
        closing(Journal.create(path, plan_of(), Begun(settings={}, tasks=[]))),
        pytest.raises(UserError, match="under way"),
    ):
        Journal(path)
