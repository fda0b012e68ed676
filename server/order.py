"""What a user asks of a run, in a simulation or on a real federation: the settings, and where the outputs go."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Annotated, BinaryIO

from fedmoji.common.errors import UserError
from fedmoji.common.files import check_file, output_file
from fedmoji.common.options import Option
from fedmoji.common.progress import Display, Progress
from fedmoji.server import transcript
from fedmoji.server.settings import Settings

Overwrite = Annotated[bool, Option("", "Replace what fedmoji wrote earlier under the same name.")]


@dataclass(frozen=True, kw_only=True)
class Order(Settings):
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
        with (
            output_file(self.transcript, self.overwrite, transcript.is_transcript) as output,
            output.draft.open("wb") as file,
        ):
            yield file
        tell_if_moved(display, self.transcript, output.path)


def tell_if_moved(display: Display, wanted: Path, written: Path) -> None:
    if written != wanted:
        display.tell(f"Something that fedmoji did not write has come in the way of {wanted}, so it wrote {written}.")


def new_folder(parent: Path) -> Path:
    now = datetime.now().strftime("%Y-%m-%d-%H%M%S")
    folders = (parent / "runs" / (now if number == 1 else f"{now}-{number}") for number in count(1))
    return next(folder for folder in folders if not folder.exists())
