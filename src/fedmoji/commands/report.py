"""`fedmoji report`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(add_completion=False)


@app.command()
def report(folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a run.")]) -> None:
    """Draw a run's report again from its folder, and print its summary. This spends nothing.

    Example: fedmoji report first
    """
    from fedmoji.api import load
    from fedmoji.server.run_folder import write_report
    from fedmoji.terminal import show_result

    result = load(folder)
    show_result(result, write_report(folder, result.to_html()))
