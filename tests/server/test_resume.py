from contextlib import closing
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest

import fedmoji as fm
from fedmoji.client.ledger import Ledger, read_statement
from fedmoji.common.errors import UserError
from fedmoji.common.protocol import Ask, Close, Open, Probe, Toss
from fedmoji.server import run_folder
from fedmoji.server.deployment import grid
from fedmoji.server.journal import Begun, Journal, checkpoint_of
from fedmoji.simulations import synthetic
from tests.federation import Federation, plan_of
from tests.killing import die, killed

TRAIT = fm.Trait(fm.Label("gender", ["female", "male"]), rounds=3)


def start(tmp_path, between, resume):
    federation = Federation.of(3, 2)
    for member in range(3):
        path = tmp_path / f"ledger-{member}.sqlite"
        if not resume:
            Ledger.create(path)
        federation.restart(member, Ledger.open(path), synthetic.generate(np.arange(member, 60, 3)))
    server = SimpleNamespace(
        enrolment=lambda: federation,
        admitted=list,
        invitation=SimpleNamespace(trial=False),
        control=None,
        path=tmp_path,
    )
    with patch.object(grid, "run_on", lambda control, app, wait: federation.grid(between).serve(app)):
        return fm.Federation(server).run(TRAIT, out=tmp_path / "run", resume=resume, insist=True, progress=False)


def recording(asked, dies_at=None):
    """The server dies when the second node has replied, so that the first one's reply has arrived."""

    def between(at, message, reply):
        if isinstance(message, Ask):
            asked.append((message.request.index, at))
        body = reply()
        return (
            die()
            if at == 1 and (getattr(getattr(message, "request", message), "index", None), type(message)) == dies_at
            else body
        )

    return between


@pytest.mark.parametrize(("index", "stage"), [(0, Open), (1, Ask), (1, Toss), (1, Probe), (1, Close)])
def test_after_kill_9_a_run_loses_no_release_and_makes_no_new_charge(tmp_path, index, stage):
    killed(lambda: start(tmp_path, recording([], (index, stage)), resume=False))
    assert not (tmp_path / "run").exists()

    result = start(tmp_path, recording(asked := []), resume=True)
    assert asked[0] == {Open: (index, 0), Ask: (index, 1)}.get(stage, (index + 1, 0))
    assert (result.server_saw.lost, result.server_saw.fewest_nodes) == (0, 3)
    for member in range(3):
        (run,) = read_statement(tmp_path / f"ledger-{member}.sqlite").runs
        assert (run.rho, run.releases) == (pytest.approx(result.privacy.rho), result.server_saw.sums)
    assert not checkpoint_of(tmp_path / "run").exists()


def test_a_finished_release_leaves_no_report_in_the_checkpoint(tmp_path):
    def first_life():
        def between(at, message, reply):
            body = recording([], (1, Open))(at, message, reply)
            if isinstance(message, Ask):
                (tmp_path / "report").write_bytes(body[-80:])
            return body

        start(tmp_path, between, resume=False)

    killed(first_life)
    files = list(tmp_path.glob("run.checkpoint*"))
    assert files
    assert not any((tmp_path / "report").read_bytes() in file.read_bytes() for file in files)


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
        closing(Journal.create(path, plan_of(), Begun(settings={}, tasks=[]), 1)),
        pytest.raises(UserError, match="under way"),
    ):
        Journal(path)
