"""A run folder on disk: what the server learned, and nothing else."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from fedmoji.common import files
from fedmoji.common.errors import UserError
from fedmoji.server.migration import from_format_1
from fedmoji.server.record import FORMAT, Asked

RESULT = "result.json"
REPORT = "report.html"


class NoReport(UserError):
    """The figures and the models are saved, and the report is not."""


def check(folder: Path, overwrite: bool) -> None:
    """Fails now, before any work, if a run could not be saved there."""
    files.check_folder(folder, overwrite, _owned)


def write(folder: Path, overwrite: bool, result: str, others: Mapping[str, bytes], report: Callable[[], str]) -> Path:
    """The report comes last, so that a fault in it loses nothing that was paid for."""
    contents = {**others, RESULT: result.encode()}
    folder = files.write_folder(folder, contents, _owned if overwrite else lambda _: [], later=[REPORT])
    try:
        page = report()
    except Exception as error:
        raise NoReport(
            f"{folder}: the figures and models are saved, but the report could not be drawn ({error!r}); "
            f"`fedmoji report {folder}` draws it again"
        ) from error
    write_report(folder, page)
    return folder


def write_report(folder: Path, page: str) -> Path:
    return files.write_file(folder / REPORT, page.encode(), True, lambda head: b"fedmoji</title>" in head)


def read(folder: Path) -> dict[str, Any]:
    """result.json in the present format, still to be checked."""
    path = folder / RESULT
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise UserError(f"{folder}: this run is from a newer fedmoji; upgrade to open it")
        return from_format_1(stored, folder) if stored["format"] == 1 else dict(stored)
    except OSError:
        raise UserError(f"{folder}: no readable {RESULT} here; give the folder of a run") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise UserError(f"{path}: this is not a whole result of fedmoji; give the folder of a run") from None


def _owned(folder: Path) -> list[str]:
    """Other programs write a result.json too, Telegram for one, and theirs are never replaced."""
    try:
        stored = read(folder)
        tasks = [Asked.model_validate(each) for each in stored["tasks"]]
    except (UserError, KeyError, TypeError, ValueError):
        return []
    listed = [Path(asked.folder, name).as_posix() for asked in tasks for name in asked.files]
    return [RESULT, REPORT, *listed] if "remark" in stored else []
