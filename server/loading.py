"""Opens a run folder of any release."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, ValidationError

from fedmoji.common.errors import UserError
from fedmoji.server import run_folder
from fedmoji.server.findings import Findings
from fedmoji.server.record import FORMAT, SUMS, Asked
from fedmoji.server.report.page import Section
from fedmoji.server.result import Result
from fedmoji.server.task import KINDS


class Foreign(Findings):
    """Of a kind of task whose class has not been imported. Its fields are as result.json has them."""

    model_config = ConfigDict(extra="allow")

    def sections(self) -> list[Section]:
        lead = "These findings are in result.json. The code that draws them was not imported when this page was made."
        return [Section(self._name, self._name, lead)]


def load(folder: str | PathLike[str]) -> Result:
    """A run, from the folder that it was saved in."""
    return _opened(Path(folder), run_folder.read(Path(folder)), _content)


def from_files(origin: Path, files: Mapping[str, bytes]) -> Result:
    """A run of this release, from its files by name. `origin` is for messages, and nothing is read there."""
    stored = run_folder.parsed(files.get(run_folder.RESULT, b""), origin, oldest=FORMAT)
    return _opened(origin, stored, lambda path: files.get(path.relative_to(origin).as_posix(), b""))


def _opened(folder: Path, stored: Mapping[str, Any], content: Callable[[Path], bytes]) -> Result:
    if stored.get("exact"):
        raise UserError(f"{folder}: these are exact figures, which are not private; give the run's own folder")
    with _checking(folder):
        result, found = Result.model_validate(stored), {}
    for asked in result.tasks:
        if asked.obstacle is None:
            with _checking(folder, asked.key):
                found[asked.key] = _findings(folder, asked, stored.get(asked.key), content)
    result = result.holding(found, {}).at(folder)
    if result.keeps_sums:
        result = result.keeping(content(folder / SUMS))
        result.as_earlier()  # which checks them
    return result


@contextmanager
def _checking(folder: Path, *key: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        where, cause = ".".join(map(str, (*key, *first["loc"]))), first["msg"].removeprefix("Value error, ")
        raise UserError(f"{folder / run_folder.RESULT}: damaged at {where} ({cause}); restore it from a copy") from None


def _findings(folder: Path, asked: Asked, stored: object, content: Callable[[Path], bytes]) -> Findings:
    kind, own = KINDS[asked.kind].findings if asked.kind in KINDS else Foreign, folder / asked.folder
    files = {name: content(own / name) for name in asked.files}
    findings = kind.model_validate(stored).with_files(files, own)
    findings.check()
    return findings


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"{path}: cannot read this part of the run ({error.strerror}); restore it") from None
