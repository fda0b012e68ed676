"""What a user asks of a run, in a simulation or on a real federation: the settings, and where the outputs go."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, BinaryIO

from pydantic import BeforeValidator, InstanceOf

from fedmoji.common.errors import UserError
from fedmoji.common.files import CannotWrite, check_file, claimed, output_file
from fedmoji.common.options import Option
from fedmoji.common.progress import Display, Progress
from fedmoji.server import transcript
from fedmoji.server.earlier import Earlier
from fedmoji.server.record import About
from fedmoji.server.settings import Settings
from fedmoji.server.troubles import NoReport

Overwrite = Annotated[bool, Option("", "Replace what fedmoji wrote earlier under the same name.")]
_TAKEN = contextlib.ExitStack()


def _opened(after: Any) -> Earlier | None:
    from fedmoji.server.loading import load
    from fedmoji.server.result import Result  # which saves itself with the help of this module

    if after is None or isinstance(after, Earlier):
        return after
    if not isinstance(after, Result | str | PathLike):
        raise ValueError("give a result, or the folder of a run")
    return (after if isinstance(after, Result) else load(after)).as_earlier()


@dataclass(frozen=True, kw_only=True)
class Order(Settings):
    after: Annotated[
        InstanceOf[Earlier] | None,
        BeforeValidator(_opened),
        Option("RUN", "Reuse what this run on the same people released, and state the ε of both together.", opens=True),
    ] = None
    # The study's title, purpose and contact.
    about: Annotated[
        About | None, BeforeValidator(lambda given: About.of(given) if isinstance(given, Mapping) else given)
    ] = None
    out: Annotated[Path | None, Option("DIR", "The run folder.", "runs/DATE-TIME")] = None
    overwrite: Overwrite = False
    transcript: Annotated[Path | None, Option("FILE", "Write every byte that the server received.")] = None
    progress: bool | Progress = True  # whether to show it, or a function that is told it

    def check_transcript(self, *folders: Path | None) -> None:
        """`folders` are those that the run will fill."""
        if self.transcript:
            check_file(self.transcript, self.overwrite, transcript.is_transcript)
            if any(folder and self.transcript.resolve().is_relative_to(folder.resolve()) for folder in folders):
                raise UserError(f"{self.transcript}: the transcript does not belong in the run folder; put it beside")

    @contextlib.contextmanager
    def recording(self, display: Display) -> Iterator[BinaryIO | None]:
        """The transcript, open to write."""
        if self.transcript is None:
            yield None
            return
        unreported = None
        with (
            output_file(self.transcript, self.overwrite, transcript.is_transcript) as output,
            output.draft.open("wb") as file,
        ):
            try:
                yield file
            except NoReport as error:  # the run is whole, and so is its transcript
                unreported = error
        tell_if_moved(display, self.transcript, output.path)
        if unreported:
            raise unreported


def tell_if_moved(display: Display, wanted: Path, written: Path) -> None:
    if written != wanted:
        display.tell(f"Files that must not be replaced are in the way of {wanted}, so this is in {written}.")


def new_folder(parent: Path) -> Path:
    """Its name stays taken while this process lives, since runs that start in the same second would all choose it."""
    now = datetime.now().strftime("%Y-%m-%d-%H%M%S")
    folders = (parent / "runs" / (now if number == 1 else f"{now}-{number}") for number in count(1))
    return next(folder for folder in folders if not folder.exists() and _take(folder))


def _take(folder: Path) -> bool:
    try:
        _TAKEN.enter_context(claimed(folder, "name"))
    except CannotWrite:
        raise
    except UserError:
        return False
    return True
