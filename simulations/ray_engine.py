"""Runs a simulation on Flower's Ray engine, in a kept process that reports back as it goes."""

import os
import pickle
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import cloudpickle

from fedmoji.common.errors import UserError
from fedmoji.common.processes import kept
from fedmoji.common.progress import Display
from fedmoji.server.job import Outcome
from fedmoji.server.journal import Misfit
from fedmoji.simulations.resuming import Ended
from fedmoji.simulations.simulation import Simulation


def run(simulation: Simulation, display: Display, transcript: BinaryIO | None) -> Outcome:
    """The two processes are one user's, and exchange pickles through a file with no name and through a pipe."""
    # A user's own functions and modules are imported on the workers from where they were imported here.
    path = os.pathsep.join(str(Path(each).resolve()) for each in sys.path)
    with tempfile.TemporaryFile() as order, tempfile.TemporaryFile("w+", errors="replace") as log:
        try:
            cloudpickle.dump(
                (replace(simulation, progress=False), transcript and Path(transcript.name).resolve()), order
            )
        except (pickle.PicklingError, TypeError) as error:
            raise UserError(f"a task's function or module cannot be sent to Ray's workers: {error}") from error
        order.seek(0)
        command = [sys.executable, "-P", "-m", "fedmoji.simulations.ray_driver", str(order.fileno())]
        options = {"env": os.environ | {"PYTHONPATH": path}, "pass_fds": [order.fileno()], "stderr": log}
        with kept(command, stdout=subprocess.PIPE, **options) as driver:
            assert driver.stdout
            while driver.stdout.peek(1):  # type: ignore[attr-defined]
                match pickle.load(driver.stdout):
                    case ["progress", stage, done, total]:
                        display.progress(stage, done, total)
                    case ["note", note]:
                        display.tell(note)
                    case ["failed", message]:
                        raise UserError(message)
                    case ["misfit", message]:
                        raise Misfit(message)
                    case ["done", Outcome() as outcome]:
                        return outcome
        log.seek(0)
        last_words = log.read().strip().rpartition("\n")[2] or "nothing"
    raise Ended(f"Flower's simulation was ended from outside, perhaps for lack of memory; it last said: {last_words}")
