"""The options by which `similar` and `export vectors` choose their vectors."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fedmoji.common.errors import UserError
from fedmoji.terminal import printable

if TYPE_CHECKING:
    from fedmoji.common.vectors import Vectors
    from fedmoji.server.words.result import WordsResult

Run = Annotated[Path | None, typer.Option(metavar="DIR", help="Take the vectors that this run learned from use.")]
Season = Annotated[str | None, typer.Option(metavar="NAME", help="With --run: winter, spring, summer or autumn.")]


def chosen(run: Path | None, season: str | None) -> "Vectors":
    from fedmoji.common.names import fold
    from fedmoji.common.vectors import SEASONS, Vectors, described, file_name

    if season is not None:
        typed, season = season, fold(season).replace("fall", "autumn")
        if season not in SEASONS:
            raise UserError(f"--season {typed}: no such season; give one of {', '.join(SEASONS)}")
    if run is None:
        if season:
            raise UserError("--season: only vectors from use have seasons; add --run DIR")
        return described()

    if not run.is_dir():
        raise UserError(f"{run}: no such folder; give the --out folder of a run")
    if not season and not (run / file_name()).is_file() and (words := _words_in(run)) and words.words:
        return words.embedding()
    if not (run / file_name(season)).is_file():
        if season and (run / file_name()).is_file():
            raise UserError(f"{run}: this run has no vectors for {season}; leave out --season")
        raise UserError(
            f"{run}: there are no vectors from use here; give the --out folder of a run with the task "
            "`stats` or `words` and enough phones, or leave out --run for the vectors from descriptions"
        )
    vectors = Vectors.load(run / file_name(season))
    if vectors.remark:
        print(printable(vectors.remark), file=sys.stderr)
    return vectors


def nearest_words_in(run: Path) -> "WordsResult":
    if not (words := _words_in(run)):
        raise UserError(
            f"{run}: this run has no words from use; give the --out folder of a run with the task `words`, or leave "
            "out --run for the words of the emoji's descriptions"
        )
    return words


def _words_in(run: Path) -> "WordsResult | None":
    from fedmoji.server import run_folder
    from fedmoji.server.loading import load
    from fedmoji.server.words.task import Words

    if not (run / run_folder.RESULT).is_file():
        return None
    result = load(run)
    found = [each for each in result.findings.values() if isinstance(each, Words.findings) and each.nearest is not None]
    if found and result.remark:
        print(printable(result.remark), file=sys.stderr)
    return found[0] if found else None
