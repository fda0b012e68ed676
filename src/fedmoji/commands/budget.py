"""`fedmoji budget`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from fedmoji.summary import Json

app = typer.Typer(add_completion=False)


@app.command()
def budget(
    folders: Annotated[
        list[Path], typer.Argument(metavar="NODE | RUN...", help="A node's folder, or the folders of runs.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object.")] = False,
) -> None:
    """What a node has spent of its budget, or what several runs on the same people cost together.

    Example: fedmoji budget trial/client-1
    """
    from fedmoji.client import ledger
    from fedmoji.server.guarantee import combined
    from fedmoji.server.run_folder import read_result

    is_node = len(folders) == 1 and (folders[0] / ledger.FILE_NAME).exists()
    if is_node:
        account = ledger.read_balance(folders[0] / ledger.FILE_NAME).statement()
    else:
        account = combined({str(folder): read_result(folder) for folder in folders})
    print(json.dumps(account) if as_json else _in_words(account, "time" if is_node else "folder"))


def _in_words(account: Json, named_by: str) -> str:
    lines = [f"{run[named_by]}  run {run['run']}  ε = {run['epsilon']:.3g}" for run in account["runs"]]
    spent = f"ε = {account['spent']:.3g} at δ = {account['delta']:g}"
    if account["limit"] is None:
        return "\n".join([*lines, f"Together, for a person in all of these runs: {spent}."])
    return "\n".join(
        [
            *lines,
            f"Spent {spent}, of a limit of {account['limit']:g}. The budget never renews.",
            f"What is left allows one more run of up to ε = {account['left']:.3g}.",
        ]
    )
