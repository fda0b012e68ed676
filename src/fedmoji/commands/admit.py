"""`fedmoji admit`: data nodes, from their cards."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(add_completion=False)


@app.command()
def admit(
    folder: Annotated[Path, typer.Argument(metavar="DIR/server", help="The server's folder.")],
    cards: Annotated[
        list[Path] | None, typer.Argument(metavar="[CARD]...", help="Cards to add. With none, list the data nodes.")
    ] = None,
    remove: Annotated[list[str] | None, typer.Option(metavar="NODE", help="A data node to turn away, by name.")] = None,
) -> None:
    """Let data nodes in, or turn them away. The server may be running, and the helpers' fingerprint stays as it is.

    Example: fedmoji admit study/server cards/*.json
    """
    from fedmoji.server.deployment.folder import ServerFolder

    server = ServerFolder.open(folder)
    admitted = server.admit(cards or [], remove or []) if cards or remove else server.admitted()
    for card in admitted:
        print(f"Node {card.name}")
    print(f"Data nodes: {len(admitted):,}.")
