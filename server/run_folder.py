"""A run folder: what the server learned, and nothing else."""

import json
from pathlib import Path

from fedmoji.common.errors import UserError
from fedmoji.common.files import atomic_folder, check_file, check_folder
from fedmoji.server import report
from fedmoji.server.job import Outcome
from fedmoji.server.study import Json

FORMAT = 1
RESULT = "result.json"
REPORT = "report.html"


def check(folder: Path, overwrite: bool, transcript: Path | None = None) -> None:
    """Before any work. Other programs write a result.json too, Telegram for one, and theirs are never replaced."""
    check_folder(folder, overwrite, RESULT, REPORT)
    if transcript:
        check_file(transcript, overwrite)
        if transcript.resolve().is_relative_to(folder.resolve()):
            raise UserError(f"{transcript}: the transcript does not belong in the run folder; put it beside")


def write(folder: Path, outcome: Outcome) -> None:
    with atomic_folder(folder) as partial:
        (partial / RESULT).write_text(as_json(outcome.result), encoding="utf-8")
        (partial / REPORT).write_text(report.render(outcome.result), encoding="utf-8")
        for findings in outcome.findings.values():
            for name, content in findings.files.items():
                (partial / name).parent.mkdir(exist_ok=True)
                (partial / name).write_bytes(content)


def as_json(result: Json) -> str:
    return json.dumps(result, ensure_ascii=False, indent=1, allow_nan=False) + "\n"


def read_result(folder: Path) -> Json:
    try:
        result = json.loads((folder / RESULT).read_bytes())
        newer = result["format"] > FORMAT
    except (OSError, ValueError, KeyError, TypeError):
        raise UserError(f"{folder}: no readable {RESULT} here; give the --out folder of a run") from None
    if newer:
        raise UserError(f"{folder}: this run is from a newer fedmoji; upgrade to open it")
    return dict(result)
