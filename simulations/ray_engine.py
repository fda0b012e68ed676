"""Runs a simulation on Flower's Ray engine, in a kept process that reports back as it goes."""

import os
import pickle
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import cloudpickle

from fedmoji.client.readers.archives import READING
from fedmoji.common.errors import UserError
from fedmoji.common.processes import kept
from fedmoji.common.progress import Display, display, tell
from fedmoji.server.job import Outcome
from fedmoji.server.journal import Misfit
from fedmoji.server.report.wording import listed
from fedmoji.simulations.parts import Elsewhere, Unread
from fedmoji.simulations.resuming import Ended
from fedmoji.simulations.simulation import Simulation
from fedmoji.simulations.staging import STARTING


class Driver(ExitStack):
    """The process that has Ray, from the first order to the end of the run or of the block.

    The two processes are one user's, and exchange pickles through pipes.
    """

    _reports: Any = None

    def with_data(self, simulation: Simulation) -> Simulation:
        """Has files read that are not yet: by Ray's workers, or else here."""
        if not isinstance(table := simulation.phones, Unread):
            return simulation
        if simulation.exact:
            cause = "the figures of `exact=True` are computed from all of it"
        elif not table.divisible:
            cause = "only a table with a usual name, such as messages.csv, can be read in parts, and without `me=`"
        else:
            with display(simulation.progress) as shown:
                facts = self._answer(simulation, shown, "read", table, _encoders() if table.encodes else {})
                shown.progress(READING, 1, 1)
            if facts:
                for note in (phones := Elsewhere(facts, table.words)).notes:
                    tell(note)
                if len(facts) > 1:
                    counts = listed(f"{each.messages:,}" for each in facts)
                    tell(f"Each of Ray's workers has read its own people's messages: {counts}.")
                return replace(simulation, phones=phones)
            cause = (
                f"not every one has the same files{' and the text encoder' * table.encodes} at the same paths. On a "
                "shared disk, each would read only its own part"
            )
        tell(f"Reading all of {table.data} here, to send Ray's workers their phones: {cause}.")
        return replace(simulation, phones=table.whole())

    def run(self, simulation: Simulation, shown: Display, transcript: BinaryIO | None) -> Outcome:
        order = replace(simulation, progress=False), transcript and Path(transcript.name).resolve()
        with self:  # Ray's memory is free again before the result is saved
            outcome: Outcome = self._answer(simulation, shown, "run", *order)
        return outcome

    def _answer(self, simulation: Simulation, shown: Display, *order: object) -> Any:
        try:
            content = cloudpickle.dumps(order)
        except (pickle.PicklingError, TypeError) as error:
            raise UserError(f"a task's function or module cannot be sent to Ray's workers: {error}") from error
        shown.progress(STARTING, 0, 1)
        with suppress(BrokenPipeError):  # it has said why, or its log does
            if not self._reports:
                self._start()
                pickle.dump((simulation.nodes, simulation.helpers), self._orders)
            self._orders.write(content)
            self._orders.flush()
        del content
        while self._reports.peek(1):
            match pickle.load(self._reports):
                case ["progress", stage, done, total]:
                    shown.progress(stage, done, total)
                case ["note", note]:
                    shown.tell(note)
                case ["failed", message]:
                    raise UserError(message)
                case ["misfit", message]:
                    raise Misfit(message)
                case ["done", answer]:
                    return answer
        self._log.seek(0)
        last_words = self._log.read().strip().rpartition("\n")[2] or "nothing"
        raise Ended(
            f"Flower's simulation was ended from outside, perhaps for lack of memory; it last said: {last_words}"
        )

    def _start(self) -> None:
        # A user's own functions and modules are imported on the workers from where they were imported here.
        path = os.pathsep.join(str(Path(each).resolve()) for each in sys.path)
        theirs, ours = os.pipe()
        self._orders = os.fdopen(ours, "wb")
        self.callback(_close, self._orders)
        self._log = self.enter_context(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
        command = [sys.executable, "-P", "-m", "fedmoji.simulations.ray_driver", str(theirs)]
        options = {"env": os.environ | {"PYTHONPATH": path}, "pass_fds": [theirs], "stderr": self._log}
        with os.fdopen(theirs, "rb"):
            self._reports = self.enter_context(kept(command, stdout=subprocess.PIPE, **options)).stdout


def _close(orders: BinaryIO) -> None:
    with suppress(BrokenPipeError):
        orders.close()


def _encoders() -> dict[str, str]:
    """The environment in which a worker, whose home is another, finds this user's text encoder and fetches none."""
    from huggingface_hub.constants import HF_HUB_CACHE

    return {"HF_HUB_CACHE": str(Path(HF_HUB_CACHE).resolve()), "HF_HUB_OFFLINE": "1"}
