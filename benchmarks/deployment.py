"""A default run on real server and client processes, and an exchange there beside one on Flower's stock programs.

    python -m benchmarks.deployment [--nodes 5] [--phones 500] [--skip-stock] [-- options of `fedmoji client`]

The phones are synthetic, and everything is on loopback. The exchange is a greeting, for which no node waits. The stock
programs carry the same ClientApp, without TLS and node authentication.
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

import pandas
from flwr.app import Context
from flwr.serverapp import Grid, ServerApp

import fedmoji as fm
from fedmoji import recipe
from fedmoji.common.processes import kept
from fedmoji.common.progress import silent
from fedmoji.common.protocol import Hello
from fedmoji.server.deployment.grid import run_on
from fedmoji.server.post import Post
from fedmoji.simulations.flwr_run import free_port, stock_superlink

FEDMOJI = (sys.executable, "-P", "-m", "fedmoji")
QUIET: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def exchange(grid: Grid, nodes: int, times: int) -> float:
    """The least seconds for a message to every node and every reply."""
    while len(ids := list(grid.get_node_ids())) < nodes:
        time.sleep(0.2)
    hello = Hello(plan=recipe.simulation_of({}).job(silent, None).plan(), challenge=bytes(32))
    post, seconds = Post(grid), []
    for _ in range(times):
        time.sleep(0.05)
        start, pending = time.perf_counter(), post.push(dict.fromkeys(ids, hello), 0, None)
        while list(post.pull(pending)) or pending:
            time.sleep(0.001)
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def deployed(folder: Path, nodes: int, phones: int, options: list[str]) -> float:
    subprocess.run([*FEDMOJI, "population", f"--phones={phones}", f"--out={folder / 'all'}"], check=True, **QUIET)
    subprocess.run([*FEDMOJI, "init", folder, f"--clients={nodes}", f"--port={free_port()}"], check=True, **QUIET)
    messages = pandas.merge(
        *(pandas.read_csv(folder / "all" / name) for name in ("messages.csv", "users.csv")), on="user"
    )
    federation, seconds, app = fm.connect(folder / "server"), [], ServerApp()
    app.main()(lambda grid, context: seconds.append(exchange(grid, nodes, 20)))
    with contextlib.ExitStack() as running:
        running.enter_context(kept([*FEDMOJI, "server", folder / "server"], **QUIET))
        for node, own in messages.groupby(messages["user"].factorize()[0] % nodes + 1):
            own.to_parquet(data := folder / f"{node}.parquet")
            client = ["client", folder / f"client-{node}", "--data", data, "--share-column", "gender"]
            running.enter_context(kept([*FEDMOJI, *client, *options], **QUIET))
        run_on(federation.server.control, app, 30)
        time.sleep(0.5)  # for the server to notice that this run is over
        gender, start = fm.Label("gender", ["female", "male"]), time.perf_counter()
        saw = federation.run([fm.Atlas(gender), fm.Trait(gender)], progress=False).server_saw
    print(f"fedmoji, a default run: {time.perf_counter() - start:.0f} s for {saw.sums} releases")
    return seconds[0]


def stock(folder: Path, nodes: int) -> float:
    """This file is the bundle's ServerApp."""
    folder.mkdir()
    shutil.copy(__file__, folder / "timed.py")
    (folder / "pyproject.toml").write_text(
        f"""
        project = {{ name = "timed", version = "1.0.0" }}
        [tool.flwr.app]
        publisher = "fedmoji"
        components = {{ serverapp = "timed:server", clientapp = "fedmoji.flower:client" }}
        config = {{ nodes = {nodes}, phones = {nodes}, out = {json.dumps(str(folder / "seconds"))} }}
        """
    )
    with stock_superlink() as link, contextlib.ExitStack() as running:
        for partition in range(nodes):
            options = ["--superlink", link.address, "--host", "127.0.0.1", "--port", str(free_port())]
            config = ["--node-config", f"partition-id={partition} num-partitions={nodes}"]
            running.enter_context(kept(["flower-supernode", "--insecure", *options, *config], **QUIET))
        link.run(folder, [])
    return float((folder / "seconds").read_text())


server = ServerApp()


@server.main()
def timed(grid: Grid, context: Context) -> None:
    Path(str(context.run_config["out"])).write_text(str(exchange(grid, int(context.run_config["nodes"]), 3)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--nodes", type=int, default=5)
    parser.add_argument("--phones", type=int, default=500)
    parser.add_argument("--skip-stock", action="store_true")
    parser.add_argument("options", nargs="*")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        ours = deployed(Path(scratch, "fedmoji"), given.nodes, given.phones, given.options)
        print(f"fedmoji, an exchange: {ours:.3f} s", flush=True)
        if not given.skip_stock:
            theirs = stock(Path(scratch, "stock"), given.nodes)
            print(f"stock,   an exchange: {theirs:.1f} s, {theirs / ours:.0f} times as long")
    print(f"{given.nodes} nodes, {given.phones:,} synthetic phones, load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
