"""The options by which `similar` and `export vectors` choose their vectors."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fedmoji.common.errors import UserError

if TYPE_CHECKING:
    from fedmoji.common.vectors import Vectors

Run = Annotated[Path | None, typer.Option(metavar="DIR", help="Take the vectors that this run learned from use.")]
Season = Annotated[str | None, typer.Option(metavar="NAME", help="With --run: winter, spring, summer or autumn.")]


def chosen(run: Path | None, season: str | None) -> "Vectors":
    from fedmoji.common.names import fold
    from fedmoji.common.vectors import SEASONS, Vectors, described, file_name
    from fedmoji.terminal import printable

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
    if not (run / file_name(season)).is_file():
        if season and (run / file_name()).is_file():
            raise UserError(f"{run}: this run has no vectors for {season}; leave out --season")
        raise UserError(
            f"{run}: there are no vectors from use here; give the --out folder of a run with the task "
            "`stats` and enough phones, or leave out --run for the vectors from descriptions"
        )
    vectors = Vectors.load(run / file_name(season))
    if vectors.remark:
        print(printable(vectors.remark), file=sys.stderr)
    return vectors
