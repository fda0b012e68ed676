import json
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from fedmoji.common import offline
from fedmoji.common.processes import kept, terminate_as_interrupt
from tests.processes import wait_for

# As Flower does: a grandchild in a session of its own, whose parent is gone.
DETACHES = """
import os, subprocess, sys, time
starter = "import subprocess; print(subprocess.Popen(['sleep', '600'], start_new_session=True).pid)"
subprocess.run([sys.executable, "-c", starter])
print(os.getpid(), os.environ["HOME"], flush=True)
time.sleep(int(sys.argv[1]))
sys.exit(7)
"""
PARENT = f"""
import sys
from fedmoji.common.processes import kept
with kept([sys.executable, "-c", {DETACHES!r}, "600"]) as process:
    process.wait()
"""
linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt orphans")


def started_by(process):
    orphan, (child, home) = process.stdout.readline(), process.stdout.readline().decode().split()
    return [int(orphan), int(child)], Path(home)


@linux
def test_a_command_that_ends_gives_its_status_and_leaves_nothing():
    with kept([sys.executable, "-c", DETACHES, "0"], stdout=subprocess.PIPE) as process:
        ids, home = started_by(process)
        assert process.wait() == 7
    assert not any(map(psutil.pid_exists, ids))
    assert not home.exists()


@linux
def test_leaving_the_block_ends_everything():
    with kept([sys.executable, "-c", DETACHES, "600"], stdout=subprocess.PIPE) as process:
        ids, home = started_by(process)
        assert all(map(psutil.pid_exists, ids))
        assert home.stat().st_mode & 0o077 == 0
    assert not any(map(psutil.pid_exists, ids))
    assert not home.exists()


@linux
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_everything_ends_with_a_killed_parent(number):
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE) as parent:
        ids, home = started_by(parent)
        parent.send_signal(number)
    wait_for(lambda: not home.exists(), "the scratch home to go")
    assert not any(map(psutil.pid_exists, ids))


def test_a_kept_command_is_offline_whatever_the_user_has_set(monkeypatch):
    monkeypatch.setenv("FLWR_TELEMETRY_ENABLED", "1")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "1")
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    show = "import json, os; print(json.dumps([dict(os.environ), os.listdir(os.path.expanduser('~'))]))"
    with kept([sys.executable, "-c", show], stdout=subprocess.PIPE) as process:
        variables, files = json.loads(process.stdout.read())
    assert variables["FLWR_TELEMETRY_ENABLED"] == variables["RAY_USAGE_STATS_ENABLED"] == "0"
    assert variables["FLWR_DISABLE_UPDATE_CHECK"] == "1"
    assert variables["FLWR_DISABLE_RUNTIME_DEPENDENCY_INSTALLATION"] == "1"
    assert Path(variables["HOME"]) != Path.home()
    assert Path(variables["FLWR_HOME"]).is_relative_to(variables["HOME"])
    assert files == ["ray_bootstrap_config.yaml"]
    assert (variables["RAY_ADDRESS"], variables["RAY_AUTH_MODE"]) == ("local", "token")


def test_a_cluster_keeps_its_address_and_its_token(monkeypatch, tmp_path):
    monkeypatch.setenv("RAY_ADDRESS", "127.0.0.1:6379")
    monkeypatch.setenv("RAY_AUTH_TOKEN", "theirs")
    variables = offline.environment(tmp_path)
    assert (variables["RAY_ADDRESS"], variables["RAY_AUTH_TOKEN"]) == ("127.0.0.1:6379", "theirs")
    assert variables["FLWR_TELEMETRY_ENABLED"] == "0"


def test_sigterm_interrupts_inside_the_block_only():
    before = signal.getsignal(signal.SIGTERM)
    with pytest.raises(KeyboardInterrupt), terminate_as_interrupt():
        signal.raise_signal(signal.SIGTERM)
    assert signal.getsignal(signal.SIGTERM) == before
