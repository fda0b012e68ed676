"""One simulated run, described so that any engine can carry it out."""

import contextlib
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import BinaryIO

from pydantic import SkipValidation

from fedmoji.client import packages
from fedmoji.common.errors import UserError
from fedmoji.common.files import CannotWrite, claimed
from fedmoji.common.privacy.stream import derive
from fedmoji.common.progress import Display, Progress, display
from fedmoji.common.threads import single_threaded
from fedmoji.server import run_folder
from fedmoji.server.agenda import Agenda, Tasks
from fedmoji.server.job import Job, Limits, Outcome
from fedmoji.server.result import Result
from fedmoji.simulations import exact
from fedmoji.simulations.names import find_names
from fedmoji.simulations.nodes import Cast
from fedmoji.simulations.populations import Phones
from fedmoji.simulations.staging import Staging

_LIMITS = Limits(patience=86_400)  # a simulated node is never late, only busy with its many phones


# Checks the outputs, and gives the simulation that is to run, for as long as they are being made.
Keeping = Callable[["Simulation", Display], AbstractContextManager["Simulation"]]


def _as_it_is(simulation: "Simulation", shown: Display) -> AbstractContextManager["Simulation"]:
    check_outputs(simulation)
    return contextlib.nullcontext(simulation)


@dataclass(frozen=True)
class Simulation(Staging):
    """Runs a whole federation on this machine, and gives its `Result`. `tasks` is a list, or {task: weight}.

    With `out`, one that was interrupted goes on where it stopped.
    """

    phones: SkipValidation[Phones]
    tasks: SkipValidation[Tasks]
    _: KW_ONLY
    secret: bytes = field(default_factory=lambda: os.urandom(32), repr=False)  # behind the nodes' keys and the split

    def __post_init__(self) -> None:
        super().__post_init__()
        require_phones(self.phones)
        object.__setattr__(self, "tasks", (agenda := Agenda.of(self.tasks)).weights)
        self.phones.require_words(agenda.words)

    @cached_property
    def agenda(self) -> Agenda:
        return Agenda.of(self.tasks, self.phones.known)

    @cached_property
    def cast(self) -> Cast:
        split = (self.noise_seed or self.secret) if self.split_seed is None else b"%d" % self.split_seed
        seed, code = self.noise_seed, self.agenda.code
        return Cast(self.nodes, self.secret, derive(split, b"split"), seed, self.dropout, code, self.helpers)

    def job(self, progress: Progress, transcript: BinaryIO | None) -> Job:
        return Job(
            self.phones.declaring(self.settings),
            self.agenda,
            self.cast.roster,
            self.phones.source,
            transcript=transcript,
            limits=_LIMITS,
            expected=len(self.cast),
            progress=progress,
            find_names=partial(find_names, self.phones.labelled, self.cast.seed),
            after=self.after,
            about=self.about,
        )

    def on(
        self, engine: Callable[["Simulation", Display, BinaryIO | None], Outcome], keeping: Keeping = _as_it_is
    ) -> Result:
        """Checks what can be checked before the run, and saves the result before anything else is computed."""
        packages.load(name for item in self.agenda.items for name in item.task.packages)  # for their threads
        with (
            claimed(self.out) if self.out else contextlib.nullcontext(),
            display(self.progress) as shown,
            single_threaded(),
            keeping(self, shown) as own,
        ):
            for note in (*self.phones.check(self.agenda.labels), *self._on_the_earlier_phones()):
                shown.tell(note)
            with self.recording(shown) as transcript:
                outcome = engine(own, shown, transcript)
                result = outcome.result.holding(outcome.result.findings, self.agenda.given)
                result = _saved(result, self.out, self.overwrite, shown) if self.out else result
            if self.exact:
                shown.progress("Computing the exact figures, to compare", 0, 1)
                result = result.beside(exact.figures(outcome, self.agenda, self.phones.parts(), own.cast.split))
                shown.progress("Computing the exact figures, to compare", 1, 1)
            if self.exact_out:
                result.write_exact(self.exact_out, self.overwrite, shown)
        return result

    def _on_the_earlier_phones(self) -> Iterator[str]:
        """For the person who runs it. The run itself must not depend on an exact count."""
        size = self.after.run.phones if self.after and self.after.run.source == self.phones.source == "table" else None
        if size and abs(len(self.phones) - size.value) > size.high - size.low + size.value / 4:
            yield (
                f"The earlier run counted about {size.value:,.0f} phones, and these are {len(self.phones):,}. If they "
                "are other people, what is reused does not describe them: leave out `after=`."
            )


def _saved(result: Result, out: Path, overwrite: bool, shown: Display) -> Result:
    try:
        return result.written(out, overwrite, shown)
    except CannotWrite as error:
        with contextlib.suppress(OSError, CannotWrite):
            rescued = result.written(Path(tempfile.mkdtemp(prefix="fedmoji-run-")), False, shown).folder
            raise UserError(f"{error}. The run is not lost: move it there from {rescued}") from None
        raise


def check_outputs(staging: Staging) -> None:
    for folder in filter(None, (staging.out, staging.exact_out)):
        run_folder.check(folder, staging.overwrite, exact=folder != staging.out)
    staging.check_transcript(staging.out, staging.exact_out)


def require_phones(phones: object) -> None:
    if not isinstance(phones, Phones):
        raise UserError(
            f"`phones=`: give `fedmoji.Phones`, not {type(phones).__name__}; make them with `Phones.from_frames`, "
            "`Phones.read` or `Phones.synthetic`"
        )
