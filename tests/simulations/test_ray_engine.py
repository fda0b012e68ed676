"""Flower's own simulation, as real processes."""

import contextlib
import io
import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
import tomllib
import zipfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import httpx
import numpy as np
import psutil
import pytest
import typer
from flwr.cli.build import build_fab_from_disk
from safetensors.numpy import load_file

from fedmoji import flower, recipe
from fedmoji.commands import simulate
from fedmoji.common.errors import UserError
from fedmoji.server.journal import checkpoint_of
from fedmoji.simulations.ray_engine import Driver
from tests.processes import FEDMOJI, MARKER, PATIENCE, commands, wait_for, write_messages
from tests.simulations.test_resuming import stopping

ROOT = Path(__file__).parents[2]
CONFIG = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["flwr"]["app"]["config"]
FLWR_RUN = (sys.executable, "-m", "fedmoji.simulations.flwr_run")
STRACE = ("strace", "--follow-forks", "--seccomp-bpf", "--trace=connect,bind,sendto,sendmsg,sendmmsg")
SMALL = ("--tasks", "trait", "--rounds", 2, "--seed", 3)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt orphans")


@pytest.fixture(scope="module", autouse=True)
def no_cluster():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("RAY_ADDRESS", raising=False)
        yield


def descendants(process, seen):
    with contextlib.suppress(psutil.NoSuchProcess):
        for child in psutil.Process(process.pid).children(recursive=True):
            seen[child] = child.name()
    return seen


def alive(seen):
    return [name for process, name in seen.items() if process.is_running() and process.status() != "zombie"]


def knock_at_the_superlink(seen, answered):
    """As another user would: this process is no descendant of the command."""
    for process in seen:
        with contextlib.suppress(psutil.NoSuchProcess):
            if not answered and "fedmoji.simulations.superlink" in process.cmdline():
                for port in (each.laddr.port for each in process.net_connections() if each.status == "LISTEN"):
                    try:
                        answered[port] = httpx.get(f"http://127.0.0.1:{port}/docs", trust_env=False, timeout=PATIENCE)
                    except (httpx.ReadError, httpx.RemoteProtocolError):
                        answered[port] = None


def watched(folder, program, *arguments):
    """Runs to the end, in a home of its own, and under strace where that works."""
    home, trace, seen = folder / "home", folder / "trace", {}
    home.mkdir()
    answered = {}
    strace = (*STRACE, f"--output={trace}")
    traced = shutil.which("strace") and subprocess.run([*strace, "true"]).returncode == 0
    with commands(folder) as start:
        program = (*strace, *program) if traced else program
        process = start("flower", *arguments, program=program, env={"HOME": str(home)})

        def over():
            descendants(process, seen)
            knock_at_the_superlink(seen, answered)
            time.sleep(0.3)
            return process.poll() is not None

        wait_for(over, "the end")
    assert process.returncode == 0, process.output
    calls = trace.read_text(errors="replace") if traced else None
    return SimpleNamespace(folder=folder, output=process.output, home=home, seen=seen, calls=calls, answered=answered)


@pytest.fixture(scope="module")
def engine_flower(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("engine")
    data = write_messages(folder / "messages.csv", 400)
    options = ("simulate", "--data", data, "--label", "pet", "--dropout", 0.2, *SMALL)
    assert cli(*options, "--out", folder / "embedded").status == 0
    for name in ("common.py", "ftfy.py"):  # the second is imported while a worker reads
        (folder / name).write_text("raise SystemExit('a file of the user was imported')")
    return watched(folder, FEDMOJI, *options, "--engine", "flower", "--out", "flower", "--transcript", "received")


@pytest.fixture(scope="module")
def flwr_run(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("flwr")
    assert (
        cli("simulate", "--phones", 500, "--nodes", 3, "--helpers", 3, *SMALL, "--out", folder / "embedded").status == 0
    )
    for name in ("pyproject.toml", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    config = 'phones=500 tasks="trait" rounds=2 seed=3 out="flower"'
    nodes = "num-supernodes=3 client-resources-num-cpus=1 init-args-num-cpus=1"
    return watched(folder, FLWR_RUN, "--run-config", config, "--federation-config", nodes)


@pytest.fixture(params=["engine_flower", pytest.param("flwr_run", marks=pytest.mark.slow)])
def finished(request):
    return request.getfixturevalue(request.param)


def test_the_engines_agree_under_one_seed(finished):
    def result(run, number):
        saved = json.loads((run / "result.json").read_text(), parse_float=number)
        # On Ray, the reply to a last greeting may or may not arrive in time.
        return saved | {"run": "its own id", "server_saw": saved["server_saw"] | {"received": 0, "replies": 0}}

    embedded, on_ray = finished.folder / "embedded", finished.folder / "flower"
    assert result(on_ray, float) == result(embedded, lambda text: pytest.approx(float(text), rel=1e-4))
    expected, weights = (load_file(run / "trait.safetensors") for run in (embedded, on_ray))
    assert weights.keys() == expected.keys()
    assert any(np.ptp(values) > 0 for values in expected.values())
    for name, values in expected.items():
        np.testing.assert_allclose(weights[name], values, atol=1e-5)


def test_it_ran_on_ray_showed_progress_and_left_nothing(finished):
    assert "raylet" in finished.seen.values()
    assert "Trait training" in finished.output
    assert alive(finished.seen) == []
    assert list(finished.home.iterdir()) == []


def test_every_address_it_used_is_loopback(finished):
    if finished.calls is None:
        pytest.skip("strace does not work here")
    addresses = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]*)"', finished.calls))
    assert "127.0.0.1" in addresses
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


@pytest.mark.slow
def test_the_superlink_of_flwr_run_answers_no_other_process(flwr_run):
    assert list(flwr_run.answered.values()) == [None]


def test_the_transcript_arrives_and_holds_no_word(engine_flower):
    transcript = (engine_flower.folder / "received").read_bytes()
    assert len(transcript) > 10_000
    assert MARKER.encode() not in transcript
    assert list(engine_flower.folder.glob(".*")) == []


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_all_of_ray(tmp_path, number):
    with commands(tmp_path) as start:
        transcript = () if number == signal.SIGKILL else ("--transcript", "received")
        process, seen = start("flower", "simulate", "--engine", "flower", "--out", "run", *transcript), {}
        wait_for(lambda: "raylet" in descendants(process, seen).values() or process.poll() is not None, "Ray")
        process.send_signal(number)
        assert process.status() in (130, -signal.SIGKILL), process.output
    if number == signal.SIGKILL:
        wait_for(lambda: not alive(seen), "the keeper")
    assert alive(seen) == []
    assert [path.name for path in tmp_path.iterdir()] == ["flower.log"]
    assert "Traceback" not in process.output


def test_the_workers_read_the_table_each_a_part(engine_flower):
    assert "Reading all of" not in engine_flower.output
    if (os.cpu_count() or 1) > 1:
        counts = re.search("has read its own people's messages: (.*)", engine_flower.output)[1]
        assert sum(int(each.replace(",", "")) for each in re.findall(r"\d[\d,]*", counts)) == 400 * 8


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--users", "absent.csv"), "absent.csv: No such file"),
        pytest.param(("--label", "age"), "no column 'age'", marks=pytest.mark.slow),
    ],
)
def test_bad_input_is_the_same_one_message_on_both_engines(cli, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    options = ("simulate", "--data", write_messages(Path("a.csv"), 2), *options, "--out", "run")
    on_ray, embedded = cli(*options, "--engine", "flower"), cli(*options)
    assert (on_ray.status, on_ray.err.splitlines()[-1]) == (1, embedded.err)
    assert cause in embedded.err
    assert list(tmp_path.iterdir()) == [tmp_path / "a.csv"]


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [("a.csv", {}, "not every one has the same files"), ("a.csv", {"exact": True}, "exact"), ("a", {}, "usual name")],
)
def test_the_command_reads_what_the_workers_cannot_and_says_why(tmp_path, capsys, name, options, cause):
    options |= {"data": write_messages(tmp_path / name, 6), "out": tmp_path / "run", "engine": "flower"}
    with patch.object(Driver, "_answer", return_value=None), Driver() as driver:
        phones = driver.with_data(recipe.simulation_of(options)).phones
    assert sum(map(len, phones.parts())) == 6
    assert re.search(f"Reading all of .*{cause}", capsys.readouterr().err)


@pytest.mark.slow
def test_a_checkpoint_of_the_other_engine_that_does_not_fit_is_refused_and_kept(cli, tmp_path):
    data, out = write_messages(tmp_path / "a.csv", 400), tmp_path / "run"
    options = ("simulate", "--data", data, "--label", "pet", "--classes", "cat,dog", *SMALL, "--out", out)
    with stopping(2):
        assert cli(*options).status == 130
    with contextlib.closing(sqlite3.connect(checkpoint_of(out), isolation_level=None)) as database:
        database.execute("UPDATE releases SET rho = rho / 2")
    outcome = cli(*options, "--engine", "flower")
    assert (outcome.status, "Resuming" in outcome.err) == (1, True)
    assert "resume it with the code that began it" in outcome.err
    assert checkpoint_of(out).exists()


def test_the_bundle_carries_no_data_and_no_code(tmp_path):
    for name in ("pyproject.toml", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "client").mkdir()
    for name in ("messages.jsonl", "result.json", "client/node.py", "client/chat.json", "client/LICENSE"):
        (tmp_path / name).write_text(MARKER)
    bundle = zipfile.ZipFile(io.BytesIO(build_fab_from_disk(tmp_path)))
    assert sorted(bundle.namelist()) == [".info/CONTENT", "LICENSE", "pyproject.toml"]


def test_the_run_config_has_each_option_of_simulate_at_its_default():
    options = {option.opts[0].removeprefix("--") for option in typer.main.get_command(simulate.app).params}
    assert set(CONFIG) == options - {"nodes", "engine", "transcript"}  # Flower's to decide, or not possible there
    configured, default = flower._simulation(CONFIG | {"out": "run"}), recipe.simulation_of({"out": "run"})
    assert len(configured.phones) == len(default.phones)
    assert configured == replace(default, phones=configured.phones, secret=configured.secret)


@pytest.mark.parametrize("config", [{"overwrite": "perhaps"}, {"phones": "many"}, {"data": 7}, {"timezone": 7}])
def test_a_value_of_the_wrong_type_in_the_run_config_is_refused(config):
    with pytest.raises(UserError, match=f"^--{next(iter(config))}"):
        flower._simulation(CONFIG | ({"data": "messages.csv"} if "timezone" in config else {}) | config)


def test_the_text_false_in_the_run_config_does_not_overwrite():
    assert flower._simulation(CONFIG | {"overwrite": "false"}).overwrite is False
