"""`fedmoji report`."""

from pathlib import Path
from typing import Annotated

import typer

from fedmoji.common.errors import UserError

app = typer.Typer(add_completion=False)


@app.command()
def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a run.")],
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="Head the page and its charts with this.")] = None,
    purpose: Annotated[str | None, typer.Option(metavar="TEXT", help="Describe the study with this.")] = None,
    charts: Annotated[Path | None, typer.Option(metavar="DIR", help="Also save every chart in this folder.")] = None,
    kind: Annotated[
        str | None, typer.Option("--format", metavar="KIND", help="Of the charts: svg (the default), pdf, png or csv.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace charts that were saved before.")] = False,
) -> None:
    """Draw a run's report again from its folder, and print its summary. This spends nothing.

    Example: fedmoji report first --title "Emoji in Congress" --charts figures --format pdf
    """
    from fedmoji.api import load
    from fedmoji.server.run_folder import write_report
    from fedmoji.terminal import show_result

    if kind and not charts:
        raise UserError("`format=` is for saved charts; give their folder with `charts=DIR`")
    result = load(folder).titled(title, purpose)
    page = result.to_html()
    saved = result.charts().save(charts, kind or "svg", overwrite=overwrite) if charts else []
    show_result(result, write_report(folder, page))
    if charts:
        print(f"{'Charts':<12} {len(saved):,} in {charts}")
