"""A run folder on disk: what the server learned, and nothing else."""

import json
import math
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from fedmoji.common import files
from fedmoji.common.errors import UserError
from fedmoji.server.csv_table import is_table
from fedmoji.server.migration import from_format_1
from fedmoji.server.record import FORMAT, SUMS, Asked
from fedmoji.server.report.page import is_page
from fedmoji.server.troubles import NoReport

RESULT = "result.json"
REPORT = "report.html"


def check(folder: Path, overwrite: bool, exact: bool = False) -> None:
    """Fails now, before any work, if a run or its `exact` figures could not be saved there."""
    if exact and _owned(folder, lambda earlier: not earlier.get("exact")):
        raise UserError(f"{folder}: another run is where this one's exact figures would go; choose another `out=`")
    files.check_folder(folder, overwrite, partial(_owned, replaceable=lambda earlier: True))


def write(folder: Path, overwrite: bool, result: str, others: Mapping[str, bytes], report: Callable[[], str]) -> Path:
    """The report comes last, so that a fault in it loses nothing that was paid for."""
    new = from_json(result, allow_inf_nan=False)

    def replaceable(earlier: Mapping[str, Any]) -> bool:
        if new.get("exact"):
            return overwrite and bool(earlier.get("exact"))
        return overwrite or earlier.get("run") == new["run"]  # as when it is resumed after saving

    contents = {**others, RESULT: result.encode()}
    folder = files.write_folder(folder, contents, partial(_owned, replaceable=replaceable), later=[REPORT])
    try:
        write_report(folder, report())
    except Exception as error:
        again = "" if new.get("exact") else f"; `fedmoji report {folder}` draws it again"
        raise NoReport(
            f"{folder}: the figures and models are saved, but the report could not be made ({error!r}){again}"
        ) from error
    return folder


def write_report(folder: Path, page: str) -> Path:
    return files.write_file(folder / REPORT, page.encode(), True, is_page)


def read(folder: Path) -> dict[str, Any]:
    """result.json in the present format, still to be checked."""
    try:
        return parsed((folder / RESULT).read_bytes(), folder)
    except OSError:
        raise UserError(f"{folder}: no readable {RESULT} here; give the folder of a run") from None


def parsed(content: bytes, folder: Path, oldest: int = 1) -> dict[str, Any]:
    path = folder / RESULT
    try:
        stored = json.loads(content, parse_float=_finite, parse_constant=_finite)
        json.dumps(stored, ensure_ascii=False).encode()  # an escape can spell half a character
        if stored["format"] > FORMAT:
            raise UserError(f"{path}: this run is from a newer fedmoji; upgrade to open it")
        return from_format_1(stored, folder) if stored["format"] == oldest == 1 else dict(stored)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise UserError(
            f"{path}: this is not a whole result of fedmoji; give the folder of a run, or restore it from a copy"
        ) from None


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _owned(folder: Path, replaceable: Callable[[Mapping[str, Any]], bool]) -> list[str]:
    """Other programs write a result.json too, Telegram for one, and theirs are never replaced."""
    try:
        stored = read(folder)
        tasks = [Asked.model_validate(each) for each in stored["tasks"]]
    except (UserError, KeyError, TypeError, ValueError):
        return []
    if "remark" not in stored or not replaceable(stored):
        return []
    listed = [Path(asked.folder, name).as_posix() for asked in tasks for name in asked.files]
    listed += [SUMS] * bool(stored.get("keeps_sums"))
    return [name for name in (RESULT, REPORT, *listed) if files.is_output(folder / name, _sign_of(name))]


def _sign_of(name: str) -> files.Recognised:
    """People write pages and tables of their own, and may give them the names of a run's."""
    if name == REPORT:
        return is_page
    return is_table if Path(name).match("stats/*.csv") else lambda head: True
