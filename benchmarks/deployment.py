"""The time of an exchange on fedmoji's server and nodes, and on Flower's stock programs.

    python benchmarks/deployment.py [--nodes 5] [--phones 20000] [--skip-stock]

Both carry the same ServerApp and ClientApp and the same synthetic phones, on loopback. What is compared is a
run's first release, which counts the phones in four exchanges. The stock programs run without TLS and node
authentication, and stop after that release; fedmoji's go on to the end of a default run.
"""

import argparse
import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil
from flwr.app import Context
from flwr.serverapp import Grid, ServerApp

from fedmoji.client.deployment.folder import NodeFolder
from fedmoji.client.deployment.hosting import host
from fedmoji.client.ledger import Ledger
from fedmoji.common.privacy import accounting
from fedmoji.common.processes import kept
from fedmoji.server.deployment.folder import ServerFolder
from fedmoji.server.deployment.launch import launch
from fedmoji.server.job import Job
from fedmoji.server.run_folder import read_result
from fedmoji.simulations import apps
from fedmoji.simulations.flwr_run import free_port, stock_superlink
from fedmoji.simulations.nodes import Cast
from fedmoji.simulations.populations import DEFAULT_PHONES, Synthetic

FEDMOJI = (sys.executable, "-m", "fedmoji")
QUIET: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
EXCHANGES = 4


class Timed(Exception):
    """Ends a run after its first release."""


class Stopwatch:
    """A `Progress` that notes when the first release begins and ends."""

    def __init__(self, stop: bool) -> None:
        self.stop, self.start, self.start_cpu, self.exchange = stop, 0.0, 0.0, 0.0
        accounting.rho_of(1, 1e-6)  # loads Opacus, which the server would otherwise do inside the release

    def __call__(self, stage: str, done: float, total: float) -> None:
        if stage != "Counting the phones":
            return
        if not done:
            self.start, self.start_cpu = time.perf_counter(), cpu_seconds()
            return
        self.exchange = (time.perf_counter() - self.start) / EXCHANGES
        if self.stop:
            raise Timed


def cpu_seconds() -> float:
    """Of this process and all that it has running."""
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(times.user + times.system for times in map(psutil.Process.cpu_times, processes))


def deployed(folder: Path, nodes: int, phones: int) -> dict[str, float]:
    subprocess.run([*FEDMOJI, "init", str(folder), f"--clients={nodes}", f"--port={free_port()}"], check=True, **QUIET)
    server, watch = ServerFolder.open(folder / "server"), Stopwatch(stop=False)
    with contextlib.ExitStack() as running:
        running.enter_context(kept([*FEDMOJI, "server", server.path], **QUIET))
        for partition in range(nodes):
            node = [f"--nodes={nodes}", f"--phones={phones}", "--be-node", str(partition), str(folder)]
            running.enter_context(kept([sys.executable, Path(__file__).resolve(), *node], stdout=subprocess.DEVNULL))
        settings, roster = Synthetic(phones).declared(), server.enrolment().roster
        launch(server, Job(settings, roster, "trial", folder / "run", checkpoint=True, progress=watch), False)
        whole, cpu = time.perf_counter() - watch.start, cpu_seconds() - watch.start_cpu
    exchanges = read_result(folder / "run")["server_saw"]["exchanges"]
    return {"exchange": watch.exchange, "run": whole, "exchanges": exchanges, "cpu": cpu}


def be_node(folder: Path, partition: int, nodes: int, phones: int) -> None:
    """`fedmoji client`, with generated phones in place of a file."""
    node = NodeFolder.open(folder / f"client-{partition + 1}")
    (own,) = Synthetic(phones).hosted(Cast(nodes, bytes(32), bytes(32)), [partition])
    host(node, Ledger.open(node.ledger_file), own, None, print)


def stock(folder: Path, nodes: int, phones: int) -> dict[str, float]:
    """This file is the bundle's ServerApp."""
    folder.mkdir()
    shutil.copy(__file__, folder / "timed.py")
    (folder / "pyproject.toml").write_text(
        f"""
        project = {{ name = "timed", version = "1.0.0" }}
        [tool.flwr.app]
        publisher = "fedmoji"
        components = {{ serverapp = "timed:server", clientapp = "fedmoji.simulations.apps:client" }}
        config = {{ nodes = {nodes}, phones = {phones}, out = {json.dumps(str(folder / "run"))} }}
        """
    )
    with stock_superlink() as link, contextlib.ExitStack() as running:
        for partition in range(nodes):
            options = ["--superlink", link.address, "--host", "127.0.0.1", "--port", str(free_port())]
            config = ["--node-config", f"partition-id={partition} num-partitions={nodes}"]
            running.enter_context(kept(["flower-supernode", "--insecure", *options, *config], **QUIET))
        link.run(folder, [])
    return {"exchange": float((folder / "run.seconds").read_text())}


server = ServerApp()


@server.main()
def first_release(grid: Grid, context: Context) -> None:
    while len(list(grid.get_node_ids())) < int(context.run_config["nodes"]):
        time.sleep(0.5)
    watch = Stopwatch(stop=True)
    with contextlib.suppress(Timed):
        apps.serve({}, grid, context, watch, print)
    Path(f"{context.run_config['out']}.seconds").write_text(str(watch.exchange))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--nodes", type=int, default=5)
    parser.add_argument("--phones", type=int, default=DEFAULT_PHONES)
    parser.add_argument("--skip-stock", action="store_true")
    parser.add_argument("--be-node", nargs=2, help=argparse.SUPPRESS)
    given = parser.parse_args()
    # The nodes share this machine's cores.
    os.environ["OMP_NUM_THREADS"] = "1"
    if given.be_node:
        be_node(Path(given.be_node[1]), int(given.be_node[0]), given.nodes, given.phones)
    with tempfile.TemporaryDirectory() as scratch:
        ours = deployed(Path(scratch, "fedmoji"), given.nodes, given.phones)
        print(f"{given.nodes} nodes, {given.phones:,} synthetic phones, load average {os.getloadavg()[0]:.1f}")
        print(f"fedmoji, a default run: {ours['run']:.1f} s, {ours['cpu']:.1f} CPU s, {ours['exchanges']} exchanges")
        print(f"fedmoji, first release: {ours['exchange']:.3f} s an exchange", flush=True)
        if not given.skip_stock:
            theirs = stock(Path(scratch, "stock"), given.nodes, given.phones)["exchange"]
            print(f"stock,   first release: {theirs:.1f} s an exchange, {theirs / ours['exchange']:.0f} times as long")
            print(f"load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
