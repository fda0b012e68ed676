"""`flwr run .`, made safe to type: `python -m fedmoji.simulations.flwr_run [its options]`.

On its own, `flwr run` calls out, leaves a SuperLink with no authentication running, and exits with status 0
when the app has failed.
"""

import contextlib
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from fedmoji.common.errors import UserError
from fedmoji.common.processes import kept, terminate_as_interrupt
from fedmoji.simulations.staging import DEFAULT_HELPERS

_HOST = "127.0.0.1"


@dataclass(frozen=True)
class StockSuperLink:
    address: str
    home: Path  # of the `flwr` command, with this SuperLink as its only connection

    def run(self, app: Path, options: Sequence[str]) -> None:
        """Shows the app's log until it ends."""
        with kept(self._flwr("run", str(app), "--stream", *options)) as process:
            if process.wait():
                raise UserError("`flwr run` did not start the app; its message is above")
        while not (run := self._the_run())["status"].startswith("finished"):
            time.sleep(0.5)
        if run["status"] != "finished:completed":
            raise UserError(run["status-details"])

    def _the_run(self) -> dict[str, str]:
        with kept(self._flwr("ls", "--format", "json"), stdout=subprocess.PIPE) as process:
            assert process.stdout
            runs = json.load(process.stdout).get("runs")
        if not runs:
            raise UserError("Flower's SuperLink no longer reports the run; its log is above")
        return runs[0]

    def _flwr(self, *arguments: str) -> list[str]:
        return ["env", f"FLWR_HOME={self.home}", "flwr", *arguments]


@contextlib.contextmanager
def stock_superlink(*options: str) -> Iterator[StockSuperLink]:
    """Flower's own program, on loopback and for this process's descendants alone, as long as the block lasts."""
    port = free_port()
    command = [sys.executable, "-P", "-m", "fedmoji.simulations.superlink", str(os.getpid())]
    command += ["--insecure", "--host", _HOST, "--port", str(port), *options]
    with (
        tempfile.TemporaryDirectory(prefix="fedmoji-") as home,
        tempfile.TemporaryFile("w+") as log,
        kept(command, stdout=log, stderr=log) as process,
    ):
        link = StockSuperLink(f"{_HOST}:{port}", Path(home))
        (link.home / "config.toml").write_text(
            f'[superlink]\ndefault = "own"\n[superlink.own]\naddress = "{link.address}"\ninsecure = true\n'
        )
        while not _listening(port):
            if process.poll() is not None:
                log.seek(0)
                raise UserError(f"Flower's SuperLink did not start:\n{log.read()}")
            time.sleep(0.1)
        yield link


def free_port() -> int:
    with socket.create_server((_HOST, 0)) as listener:
        return listener.getsockname()[1]


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0


def _with_five_nodes(options: Sequence[str]) -> list[str]:
    """Flower's two would be two helpers. Of two values it takes the later, and a TOML file only by itself."""
    if re.search(r"--federation-config[=\0][^\0]*\.toml(\0|$)", "\0".join(options)):
        return list(options)
    return ["--federation-config", f"num-supernodes={DEFAULT_HELPERS}", *options]


def main() -> None:
    try:
        with terminate_as_interrupt(), stock_superlink("--simulation") as link:
            link.run(Path(), _with_five_nodes(sys.argv[1:]))
    except UserError as error:
        sys.exit(f"fedmoji: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
