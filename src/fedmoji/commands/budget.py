"""`fedmoji budget`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from fedmoji.common.errors import UserError
from fedmoji.common.privacy.accounting import left_as_text, spent_as_text
from fedmoji.options import HOME, Home
from fedmoji.terminal import printable

app = typer.Typer(add_completion=False)


@app.command()
def budget(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[NODE | RUN...]", help="A node's folder, or the folders of runs. With none, your home."
        ),
    ] = None,
    home: Home = HOME,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object.")] = False,
) -> None:
    """What a volunteer or a node has spent of its budget, or what several runs on the same people cost together.

    Example: fedmoji budget trial/client-1
    """
    from fedmoji.client import ledger

    if not folders and not (home / ledger.FILE_NAME).exists():
        raise UserError(
            f"{home}: it has no ledger, so nothing was spent from here; give `home=DIR`, or a node's folder"
        )
    folders = folders or [home]
    if len(folders) == 1 and (folders[0] / ledger.FILE_NAME).exists():
        node = ledger.read_statement(folders[0] / ledger.FILE_NAME)
        lines = [f"{run.time}  run {run.run}  ε = {spent_as_text(run.epsilon)}" for run in node.runs]
        lines += [
            f"{run.time}  run {run.run}  helped with {run.releases:,} releases"
            + f": {printable(run.title)}" * bool(run.title)
            for run in node.helped
        ]
        lines += [
            f"Spent ε = {spent_as_text(node.spent)} at δ = {node.delta:g}, of a limit of {node.limit:g}. "
            "The budget never renews.",
            f"What is left allows one more run of up to ε = {left_as_text(node.left)}.",
        ]
        print(json.dumps(asdict(node)) if as_json else "\n".join(lines))
        return

    import fedmoji.server.study_file  # noqa: F401 - it brings every kind of task
    from fedmoji.server.guarantee import combined
    from fedmoji.server.loading import load

    runs = combined({str(folder): load(folder) for folder in folders})
    lines = [f"{run.folder}  run {run.run}  ε = {spent_as_text(run.epsilon)}" for run in runs.runs]
    lines.append(f"Together, for a person in all of these runs: ε = {spent_as_text(runs.spent)} at δ = {runs.delta:g}.")
    print(json.dumps(asdict(runs)) if as_json else "\n".join(lines))
