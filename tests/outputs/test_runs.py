"""A run deletes or replaces nothing but what fedmoji wrote, and loses nothing that it paid for."""

import errno
import os
import re
import shutil
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import fedmoji as fm
from fedmoji.common import files
from fedmoji.server import order, transcript
from fedmoji.server.report import document
from tests.outputs.folders import contents, is_mine, mine, names
from tests.processes import write_messages

WHOLE = ["report.html", "result.json", "sums.json", "trait.safetensors"]
QUICK = ("--insist", "--label", "pet", "--classes", "cat,dog", "--tasks", "trait", "--rounds", 1)


def fail(*arguments):
    raise ZeroDivisionError


@pytest.mark.parametrize("overwrite", [(), ("--overwrite",)])
def test_a_file_that_comes_into_the_folder_stays_beside_the_result(command, meanwhile, here, overwrite):
    meanwhile(lambda: mine(here / "x" / "thesis.txt"))
    assert command("--out", "x", *overwrite).status == 0
    assert names(here / "x") == sorted([*WHOLE, "thesis.txt"])
    assert is_mine(here / "x" / "thesis.txt")
    assert "trait" in fm.load("x")


@pytest.mark.parametrize("name", ["x", "x/result.json", "x/report.html", "x/trait.safetensors/inside"])
def test_a_file_that_comes_in_the_way_stays_and_the_result_goes_next_door(command, meanwhile, here, name):
    meanwhile(lambda: mine(here / name))
    outcome = command("--out", "x", "--overwrite")
    assert is_mine(here / name)
    assert names(here / "x-2") == WHOLE
    assert f"this is in {here / 'x-2'}" in outcome.err
    assert f"{here / 'x-2' / 'report.html'}" in outcome.out
    assert not list(here.rglob(".*"))


def test_a_run_that_comes_in_the_way_is_not_replaced_unasked(command, meanwhile, here, released):
    meanwhile(lambda: shutil.copytree(released / "linear-run", here / "x"))
    assert command("--out", "x").status == 0
    assert contents(here / "x") == contents(released / "linear-run")
    assert names(here / "x-2") == WHOLE


@pytest.mark.parametrize("earlier", ["format 1", "format 2"])
def test_overwrite_replaces_only_the_earlier_runs_own_files(cli, here, released, result, earlier):
    shutil.copytree(released / "run", "a") if earlier == "format 1" else result.save("a")
    data = write_messages(here / "a" / "messages.csv", 10)
    typed, own = data.read_bytes(), ["notes/plan.txt", "stats/mine.csv", "stats/hour.csv", "vectors-mine.safetensors"]
    for name in own:
        mine(here / "a" / name)
    assert cli("simulate", "--data", data, *QUICK, "--out", "a", "--overwrite").status == 0
    assert set(contents(here / "a")) == {*WHOLE, *own, "messages.csv"}
    assert all(is_mine(here / "a" / name) for name in own)
    assert data.read_bytes() == typed
    assert fm.load("a").classes == ["cat", "dog"]


def test_overwrite_leaves_no_folder_of_an_earlier_task(here):
    phones, traits = fm.Phones.synthetic(20), [fm.Trait("gender", rounds=1), fm.Trait("gender", rounds=2)]
    fm.simulate(phones, traits, out="a", insist=True, progress=False)
    assert "trait-2/trait.safetensors" in contents(here / "a")
    fm.simulate(phones, traits[0], out="a", insist=True, overwrite=True, progress=False)
    assert names(here / "a") == WHOLE


def test_a_page_of_ones_own_is_not_taken_for_the_report(cli, here, result):
    result.save("a")
    mine(here / "a" / "report.html")
    assert str(here / "a" / "report-2.html") in cli("report", "a").out
    result.save("a", overwrite=True)
    assert is_mine(here / "a" / "report.html")
    assert fm.load("a-2").run == result.run


@pytest.mark.parametrize("out", ["a", "a/../a", "absent/../a", "link"])
def test_an_earlier_run_is_seen_by_any_path(command, here, result, out):
    result.save("a")
    (here / "link").symlink_to("a")
    before = contents(here)
    assert "--overwrite" in command("--out", out).err
    with pytest.raises(fm.UserError, match="`overwrite=True`"):
        result.save(out)
    assert (contents(here), names(here)) == (before, ["a", "link"])
    assert command("--out", out, "--overwrite").status == 0
    assert (names(here / "a"), (here / "link").is_symlink(), (here / "absent").exists()) == (WHOLE, True, False)


@pytest.mark.parametrize(
    "out", [".", "..", "absent/..", "/", "thesis.txt", "thesis.txt/run", "loop", "n" * 300], ids=lambda out: out[:20]
)
def test_a_place_that_holds_other_things_or_cannot_be_is_refused_before_any_work(command, meanwhile, here, out):
    mine(here / "thesis.txt")
    (here / "loop").symlink_to("loop")
    meanwhile(fail)
    outcome = command("--out", out, "--overwrite")
    assert (outcome.status, outcome.err.startswith(f"fedmoji: {out}: ")) == (1, True)
    assert (names(here.parent), names(here)) == (["here"], ["loop", "thesis.txt"])


def test_the_working_folder_can_be_the_run_folder(command, here):
    before = here.stat().st_ino
    assert command("--out", ".").status == command("--out", ".", "--overwrite").status == 0
    assert (names(Path()), here.stat().st_ino) == (WHOLE, before)
    assert set(names(here.parent)) <= {"here", "here-exact"}


def test_a_link_to_a_folder_that_is_still_to_be_made_is_followed(command, here):
    (here / "link").symlink_to("disk/run")
    assert command("--out", "link").status == 0
    assert names(here / "disk" / "run") == WHOLE


def test_a_folder_that_may_not_be_written_is_refused_before_any_work(command, meanwhile, here):
    (here / "locked").mkdir(0o500)
    if os.access(here / "locked", os.W_OK):
        pytest.skip("this user may write anywhere")
    meanwhile(fail)
    for options in (("--out", "locked/run"), ("--out", "run", "--transcript", "locked/received")):
        assert "cannot write here (Permission denied)" in command(*options).err
    assert names(here) == ["locked"]


@pytest.mark.parametrize("name", ["m.csv", "link", "absent/../m.csv", "out/received"])
def test_the_transcript_never_replaces_the_data(cli, here, name):
    typed = write_messages(here / "m.csv", 4).read_bytes()
    (here / "link").symlink_to("m.csv")
    outcome = cli("simulate", "--data", "m.csv", *QUICK, "--transcript", name, "--out", "out", "--overwrite")
    assert (outcome.status, outcome.err.startswith(f"fedmoji: {name}: ")) == (1, True)
    assert ((here / "m.csv").read_bytes(), names(here)) == (typed, ["link", "m.csv"])


def test_only_an_earlier_transcript_is_replaced_and_only_when_asked(command, meanwhile, here, released):
    earlier = Path(shutil.copy(released / "transcript.msgpack", "t.bin")).read_bytes()
    assert "--overwrite" in command("--out", "a", "--transcript", "t.bin").err
    assert command("--out", "a", "--transcript", "t.bin", "--overwrite").status == 0
    assert (here / "t.bin").read_bytes() != earlier
    meanwhile(lambda: mine(here / "t.bin"))
    assert "t-2.bin" in command("--out", "a", "--transcript", "t.bin", "--overwrite").err
    assert is_mine(here / "t.bin")
    assert list(transcript.read(here / "t-2.bin"))


def test_exact_figures_replace_only_exact_figures(cli, meanwhile, here, result):
    simulate = ("simulate", "--phones", 20, "--tasks", "trait", "--rounds", 1, "--overwrite", "--out")
    result.save("a-exact")
    paid = contents(here / "a-exact")
    assert "a-exact: another run is" in cli(*simulate, "a").err
    mine(here / "b-exact" / "thesis.txt")
    assert "b-exact: the folder already holds other files" in cli(*simulate, "b").err
    meanwhile(lambda: result.save("c-exact"))
    assert cli(*simulate, "c").status == 0
    assert contents(here / "a-exact") == contents(here / "c-exact") == paid
    assert names(here) == ["a-exact", "b-exact", "c", "c-exact", "c-exact-2"]

    cli(*simulate, "d")
    mine(here / "d-exact" / "thesis.txt")
    assert cli(*simulate, "d").status == 0
    assert names(here / "d-exact") == ["report.html", "result.json", "thesis.txt"]
    assert fm.load("d").run in (here / "d-exact" / "report.html").read_text("utf-8")


@pytest.mark.parametrize("second", [(), ("--overwrite",)])
def test_a_second_run_to_the_same_folder_is_told_that_one_is_under_way(command, meanwhile, here, result, second):
    def again():
        said.append(command("--out", here / "x", *second).err)
        with pytest.raises(fm.UserError, match="under way"):
            result.save("x")

    said = []
    meanwhile(again)
    assert command("--out", "x").status == 0
    assert "a run is under way" in said[0]
    assert "delet" not in said[0]
    assert names(here / "x") == WHOLE


def test_a_live_checkpoint_is_known_where_the_lock_is_not_shared(cli, server, meanwhile, monkeypatch, tmp_path):
    def again():
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
        said.extend(cli(*run, *resume).err for resume in ((), ("--resume",)))

    run, said = ("run", server, "--insist", "--stats", "model", "--out", "x"), []
    meanwhile(again)
    assert cli(*run).status == 0
    assert ["a run is under way" in each and "delet" not in each for each in said] == [True, True]


def test_runs_that_start_in_the_same_second_get_a_folder_each(here):
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(order.new_folder, [here] * 4))) == 4


def test_a_file_with_the_checkpoints_name_is_left_alone(cli, server, here):
    mine(here / "x.checkpoint")
    outcome = cli("run", server, "--insist", "--out", "x", "--overwrite")
    assert (outcome.status, "x.checkpoint" in outcome.err, "delet" in outcome.err) == (1, True, False)
    assert is_mine(here / "x.checkpoint")
    with pytest.raises(fm.UserError, match="needs this name"), files.atomic_file(here / "late", False) as draft:
        draft.write_text(mine(here / "late").name)
    assert is_mine(here / "late")


def test_a_fault_in_the_report_loses_nothing_and_it_is_drawn_again(cli, command, here, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(document, "render", fail)
        outcome = command("--out", "x", "--transcript", "received")
    assert (outcome.status, "`fedmoji report x`" in outcome.err) == (1, True)
    assert (names(here), names(here / "x")) == (["received", "x"], WHOLE[1:])
    assert cli("report", "x").status == 0
    assert (here / "x" / "report.html").read_text("utf-8") == fm.load("x").to_html()


def full(monkeypatch, folder):
    flush = files._flush

    def unless_inside(path):
        if path.is_relative_to(folder) and "checkpoint" not in path.name:
            raise OSError(errno.ENOSPC, "No space left on device")
        flush(path)

    monkeypatch.setattr(files, "_flush", unless_inside)


def test_a_simulation_that_cannot_be_written_is_kept_elsewhere(cli, here, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    full(monkeypatch, here)
    outcome = cli("simulate", "--phones", 20, "--tasks", "trait", "--rounds", 1, "--insist", "--out", "x")
    assert (outcome.status, "No space left" in outcome.err, names(here)) == (1, True, [])
    assert "trait" in fm.load(re.search(r"move it there from (.*)", outcome.err)[1])


@pytest.mark.parametrize("mishap", ["a full disk", "an interrupt in the report"])
def test_a_real_run_that_is_not_saved_whole_is_resumed_into_the_same_folder(cli, server, here, monkeypatch, mishap):
    run = ("run", server, "--insist", "--stats", "model", "--out", "x")
    with monkeypatch.context() as patch:
        if mishap == "a full disk":
            full(patch, here)
        else:
            patch.setattr(document, "render", lambda *given: signal.raise_signal(signal.SIGTERM))
        assert "repeat it with --resume" in cli(*run).err
    assert cli(*run, "--resume").status == 0
    assert (names(here), fm.load("x").server_saw.lost, (here / "x" / "report.html").exists()) == (["x"], 0, True)


@pytest.mark.parametrize("step", range(1, 6))
@pytest.mark.parametrize("mishap", ["SIGTERM", "an error"])
def test_a_replacement_that_is_stopped_half_way_leaves_one_whole_run(
    command, here, released, monkeypatch, step, mishap
):
    shutil.copytree(released / "linear-run", "x")
    rename, calls = Path.rename, []

    def renaming(source, target):
        calls.append(source)
        if len(calls) == step and mishap == "SIGTERM":
            signal.raise_signal(signal.SIGTERM)
        elif len(calls) == step:
            raise OSError(errno.EIO, "Input/output error")
        return rename(source, target)

    monkeypatch.setattr(tempfile, "tempdir", str(here.parent))
    monkeypatch.setattr(Path, "rename", renaming)
    assert command("--out", "x", "--overwrite").status != 0
    assert not list(here.rglob(".*"))
    if mishap == "SIGTERM":
        assert fm.load("x").run != fm.load(released / "linear-run").run
    else:
        assert contents(here / "x") == contents(released / "linear-run")


def test_sigterm_in_a_run_leaves_no_partial_file(command, meanwhile, here):
    meanwhile(lambda: signal.raise_signal(signal.SIGTERM))
    assert command("--out", "x", "--transcript", "received").status != 0
    assert set(names(here)) <= {"x.checkpoint"}


def test_a_loaded_run_is_saved_over_itself_from_any_thread(here, released):
    before = contents(shutil.copytree(released / "run", here / "a"))
    with ThreadPoolExecutor(1) as pool:
        pool.submit(fm.load("a").save, "a", overwrite=True).result()
    assert contents(here / "a").keys() == before.keys()
    assert fm.load("a").to_json() == fm.load(released / "run").to_json()
