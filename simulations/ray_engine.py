"""Runs a simulation on Flower's Ray engine, in a kept process that reports back a line of JSON at a time."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from fedmoji.common.errors import UserError
from fedmoji.common.files import atomic_file
from fedmoji.common.processes import kept, terminate_as_interrupt
from fedmoji.common.progress import bars
from fedmoji.simulations.simulation import Simulation

# The run config holds the nodes' secret, and other users can read a command line.
CONFIG_VARIABLE = "FEDMOJI_RUN_CONFIG"


def run(simulation: Simulation) -> None:
    with terminate_as_interrupt(), _staged(simulation.transcript) as transcript, bars() as progress:
        config = replace(simulation, transcript=transcript).to_run_config()
        with (
            tempfile.TemporaryFile("w+", errors="replace") as log,
            kept(
                [sys.executable, "-P", "-m", "fedmoji.simulations.ray_driver"],
                env={**os.environ, CONFIG_VARIABLE: json.dumps(config)},
                stdout=subprocess.PIPE,
                stderr=log,
            ) as driver,
        ):
            for line in driver.stdout or ():
                match json.loads(line):
                    case ["progress", stage, done, total]:
                        progress(stage, done, total)
                    case ["note", note]:
                        print(note, file=sys.stderr)
                    case ["failed", message]:
                        raise UserError(message)
                    case ["done"]:
                        return
            log.seek(0)
            last_words = log.read().strip().rpartition("\n")[2] or "nothing"
            raise UserError(
                f"Flower's simulation was ended from outside, perhaps for lack of memory; it last said: {last_words}"
            )


@contextlib.contextmanager
def _staged(transcript: Path | None) -> Iterator[Path | None]:
    """A place where the driver can write: it is killed on Ctrl-C, and cannot clear a partial file away."""
    if transcript is None:
        yield None
        return
    with atomic_file(transcript) as partial, tempfile.TemporaryDirectory(prefix=".", dir=partial.parent) as folder:
        yield Path(folder, "transcript")
        Path(folder, "transcript").rename(partial)
