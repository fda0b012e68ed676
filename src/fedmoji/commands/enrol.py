"""`fedmoji enrol`: the roster, from the helpers' cards."""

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
    remove: Annotated[list[str] | None, typer.Option(metavar="NODE", help="A helper to take off, by name.")] = None,
    helper: Annotated[list[str] | None, typer.Option(metavar="NODE", help="A data node to make a helper.")] = None,
) -> None:
    """Add helpers to the roster, or take them off, and print its fingerprint.

    Helpers add the noise, and must stay online. Two to five are enough, run by people other than the operator; they
    may host data too. When the roster changes, every node's owner needs the new fingerprint.

    Example: fedmoji enrol study/server helpers/*.json
    """
    from fedmoji.server.deployment.folder import ServerFolder

    server = ServerFolder.open(folder)
    enrolment = (
        server.enrol(cards or [], remove or [], helper or []) if cards or remove or helper else server.enrolment()
    )
    for card in enrolment.cards:
        print(f"Node {card.name}")
    print(f"Roster: {enrolment.summary}")
    print("The helpers confirm this fingerprint with `fedmoji roster`, and publish it for `fedmoji client --roster`.")
