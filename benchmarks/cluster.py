"""The Ray engine on a cluster of two Ray nodes on this machine, beside the embedded engine under one seed.

    python -m benchmarks.cluster [options of `fedmoji simulate`]

It shows how many phones and messages each Ray node has, which processes opened the data, and the peak memory of each.
It fails unless the two runs agree. It needs Linux.
"""

import argparse
import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from fedmoji.common import offline

# Every Python process loads this as it starts, and then leaves a mark if it opens the data.
_WATCH = """
import os, sys

def watch(event, arguments):
    if event == "open" and isinstance(arguments[0], (str, os.PathLike)):
        if (os.path.abspath(arguments[0]) + os.sep).startswith({data!r}):
            os.makedirs(os.path.join({marks!r}, str(os.getpid())), exist_ok=True)

sys.addaudithook(watch)
"""
_ROLES = {
    "-m fedmoji simulate": "the command",
    "-m fedmoji.simulations.ray_driver": "the server",
    "ray::_Host": "a worker",
}


def figures(folder: Path) -> dict[str, object]:
    """To four digits, and without what names the run or counts its greetings."""
    saved = json.loads((folder / "result.json").read_text(), parse_float=lambda text: float(f"{float(text):.4g}"))
    return {key: value for key, value in saved.items() if key not in ("run", "server_saw")}


def peaks(command: subprocess.Popen[bytes]) -> dict[int, tuple[str, int]]:
    """Until the command ends: by process id, the role and the peak memory in MB. Without Ray's own, and the keeper."""
    found = {}
    while command.poll() is None:
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error, OSError):
                line, status = " ".join(process.cmdline()), Path(f"/proc/{process.pid}/status").read_text()
                for mark, role in _ROLES.items():
                    if (
                        mark in line
                        and "common.processes" not in line
                        and (peak := re.search(r"VmHWM:\s*(\d+)", status))
                    ):
                        found[process.pid] = role, int(peak[1]) * 1024 // 10**6
        time.sleep(0.2)
    return found


def run(engine: str, home: Path, address: str) -> None:
    options = [*sys.argv[1:], "--seed", "1", "--engine", engine, "--out", str(home / engine)]
    start, variables = time.monotonic(), os.environ | {"RAY_ADDRESS": address}
    with (home / "log").open("w") as log:
        program = [sys.executable, "-P", "-m", "fedmoji", "simulate", *options]
        with subprocess.Popen(program, env=variables, stdout=subprocess.DEVNULL, stderr=log) as command:
            seen = peaks(command)
    said = (home / "log").read_text()
    if command.returncode:
        sys.exit(said)
    print(f"{engine}: {time.monotonic() - start:.0f} s")
    for line in (line for line in said.splitlines() if re.search("Ray cluster|Ray's workers", line)):
        print(f"  {line}")
    for pid, (role, peak) in sorted(seen.items(), key=lambda each: each[1], reverse=True):
        opened = "opened the data" if (home / "marks" / str(pid)).exists() else "opened no data"
        print(f"  {role:<12} {opened:<16} {peak:>6,} MB")


def main() -> None:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for name in ("--data", "--users"):
        parser.add_argument(name)
    data = tuple(f"{Path(path).absolute()}{os.sep}" for path in vars(parser.parse_known_args()[0]).values() if path)
    with tempfile.TemporaryDirectory() as home:
        os.environ.pop("RAY_ADDRESS", None)
        os.environ.update(offline.environment(Path(home)))
        (watch := Path(home, "watch")).mkdir()
        (watch / "sitecustomize.py").write_text(_WATCH.format(data=data, marks=f"{home}/marks"))
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(watch), os.environ.get("PYTHONPATH")]))
        from ray.cluster_utils import Cluster

        cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 1, "include_dashboard": False})
        try:
            cluster.add_node(num_cpus=1)
            for engine in ("embedded", "flower"):
                run(engine, Path(home), cluster.address)
        finally:
            cluster.shutdown()
        if figures(Path(home, "embedded")) != figures(Path(home, "flower")):
            sys.exit("The results differ.")
        print("The results agree.")


if __name__ == "__main__":
    main()
