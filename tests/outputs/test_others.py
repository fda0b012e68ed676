"""The other commands that write: tradeoff, population, export, init and join."""

import signal

import pytest

import fedmoji as fm
from fedmoji.client.ledger import Ledger
from fedmoji.common import onnx_export
from fedmoji.simulations.tradeoff import report
from tests.outputs.folders import contents, is_mine, mine, names
from tests.processes import commands, wait_for

SWEEP = ("tradeoff", "--phones", 20, "--tasks", "stats", "--stats", "model", "--epsilons", 1, "--repeats", 1)
SWEEP += ("--trust", "central")
SWEPT = ["tradeoff.csv", "tradeoff.html"]


def test_a_sweep_replaces_only_its_own_two_files(cli, meanwhile, here):
    meanwhile(lambda: mine(here / "thesis.txt"))
    assert cli(*SWEEP, "--out", ".").status == cli(*SWEEP, "--out", ".", "--overwrite").status == 0
    assert (names(here), names(here.parent)) == (["thesis.txt", *SWEPT], ["here"])

    mine(here / "tradeoff.html")
    outcome = cli(*SWEEP, "--out", ".", "--overwrite")
    assert is_mine(here / "tradeoff.html")
    assert names(here.with_name("here-2")) == SWEPT
    assert str(here.with_name("here-2") / "tradeoff.html") in outcome.out


@pytest.mark.parametrize("name", ["x/tradeoff.csv", "x.unfinished"])
def test_a_sweep_leaves_a_file_of_ones_own_alone(cli, here, name):
    mine(here / name)
    outcome = cli(*SWEEP, "--out", "x", "--overwrite")
    assert (outcome.status, "delet" in outcome.err, contents(here)) == (1, False, {name: b"mine"})


def test_a_second_sweep_to_the_same_folder_is_told_to_wait(cli, meanwhile):
    said = []
    meanwhile(lambda: said.append(cli(*SWEEP, "--out", "x").err))
    assert cli(*SWEEP, "--out", "x").status == 0
    assert "under way" in said[0]


def test_a_fault_in_a_sweeps_report_loses_no_trial(cli, here, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(report, "render", lambda results: 1 / 0)
        assert "tradeoff.csv is saved" in cli(*SWEEP, "--out", "x").err
    table = (here / "x" / "tradeoff.csv").read_bytes()
    assert "2 of 2 trials were done before" in cli(*SWEEP, "--out", "x", "--overwrite").err
    assert (names(here), names(here / "x"), (here / "x" / "tradeoff.csv").read_bytes()) == (["x"], SWEPT, table)


def test_sigterm_during_population_leaves_no_file(here):
    with commands(here) as start:
        process = start("population", "population", "--phones", 2000, "--out", "out")
        wait_for(lambda: process.poll() is not None or any(path.stat().st_size for path in here.glob("out/.*")), "rows")
        process.send_signal(signal.SIGTERM)
        assert process.status() == 130
    assert contents(here / "out") == {}
    assert "Traceback" not in process.output


@pytest.mark.parametrize("what", ["onnx", "vectors"])
@pytest.mark.parametrize("out", ["thesis.txt", "a/trait.safetensors", "a/vectors.safetensors", "a", ".", "link"])
def test_an_export_replaces_neither_a_file_of_ones_own_nor_its_input(cli, here, result, what, out):
    result.save("a")
    mine(here / "thesis.txt")
    cli("export", what, "--run", "a", "--out", "earlier")
    (here / "link").symlink_to("earlier")
    before = contents(here)
    outcome = cli("export", what, "--run", "a", "--out", out, "--overwrite")
    assert (outcome.status, outcome.err.startswith(f"fedmoji: {out}: ")) == (1, True)
    assert (contents(here), (here / "link").is_symlink()) == (before, True)
    assert cli("export", what, "--run", "a", "--out", "earlier", "--overwrite").status == 0


def test_an_export_goes_next_door_if_a_file_comes_in_its_way(cli, here, released, monkeypatch):
    encode = onnx_export.encode
    monkeypatch.setattr(onnx_export, "encode", lambda model: mine(here / "m.onnx") and encode(model))
    assert "m-2.onnx" in cli("export", "onnx", "--run", released / "run", "--out", "m.onnx", "--overwrite").out
    assert is_mine(here / "m.onnx")
    with pytest.raises(fm.UserError, match="no earlier output"):
        fm.load(released / "run")["trait"].to_onnx("m.onnx", overwrite=True)


@pytest.fixture(params=["init", "join"])
def make_node(request, cli, released):
    """Makes study/client-1."""
    if request.param == "init":
        return lambda: cli("init", "study", "--clients", 1)
    return lambda: cli("join", released / "study" / "server" / "invitation.json", "--out", "study/client-1")


def test_keys_are_never_made_over_other_files(make_node, here):
    mine(here / "study" / "client-1" / "key.json")
    assert "keys are never overwritten" in make_node().err
    assert contents(here) == {"study/client-1/key.json": b"mine"}


def test_an_interrupted_node_takes_away_only_its_own_files(make_node, here, monkeypatch):
    def interrupt(path):
        mine(path.with_name("thesis.txt"))
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(Ledger, "create", interrupt)
    assert make_node().status == 130
    assert contents(here) == {"study/client-1/thesis.txt": b"mine"}


def test_two_at_once_do_not_mix_their_keys(make_node, monkeypatch):
    create, said = Ledger.create, []
    monkeypatch.setattr(Ledger, "create", lambda path: said.append(make_node().err) or create(path))
    assert make_node().status == 0
    assert "under way" in said[0]
