"""`fedmoji enrol`: the roster, from the nodes' cards."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(add_completion=False)


@app.command()
def enrol(
    folder: Annotated[Path, typer.Argument(metavar="DIR/server", help="The server's folder.")],
    cards: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[CARD]...", help="Cards to add. With none, show the roster."),
    ] = None,
    remove: Annotated[list[str] | None, typer.Option(metavar="NODE", help="A node to take off, by name.")] = None,
) -> None:
    """Add nodes to the roster, or take them off, and print its fingerprint.

    Enrol everyone before any node connects: a node that has pinned a roster stops when it changes, until
    its owner accepts the new fingerprint.

    Example: fedmoji enrol study/server cards/*.json
    """
    from fedmoji.server.deployment.folder import ServerFolder

    server = ServerFolder.open(folder)
    enrolment = server.enrol(cards or [], remove or []) if cards or remove else server.enrolment()
    for card in enrolment.cards:
        print(f"Node {card.name}")
    print(f"Roster: {enrolment.summary}")
    print("Publish this fingerprint where all members see the same text, for `fedmoji client --roster`.")
