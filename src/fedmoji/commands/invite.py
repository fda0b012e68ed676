"""`fedmoji invite`: tickets for volunteers."""

from pathlib import Path
from typing import Annotated

import typer

from fedmoji.common.errors import UserError

app = typer.Typer(add_completion=False)


@app.command()
def invite(
    folder: Annotated[Path, typer.Argument(metavar="DIR/server", help="The server's folder.")],
    count: Annotated[int | None, typer.Option(metavar="N", help="How many tickets to make.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="TICKETS", help="A new folder for them.")] = None,
    revoke: Annotated[
        list[str] | None,
        typer.Option(metavar="TICKET", help="Take one back, by its file or the eight digits that end the file's name."),
    ] = None,
) -> None:
    """Make a file for each volunteer, good for one phone. The server may be running.

    Example: fedmoji invite study/server --count 600 --out tickets
    """
    from fedmoji.server.deployment import tickets
    from fedmoji.server.deployment.folder import ServerFolder

    if (count is None) != (out is None) or not (out or revoke):
        raise UserError("give `count=N` and `out=TICKETS` to make tickets, or `revoke=TICKET` to take one back")
    server = ServerFolder.open(folder)
    for each in revoke or ():
        revoked = tickets.revoke(server, each)
        report = " Its waiting report was taken out; any of earlier rounds stay." * revoked.withdrawn
        report += " Its report stays: that part of the study has closed." * revoked.stays
        print(f"Revoked ticket {revoked.name}.{report}")
    if out and count is not None:
        print(f"Made {len(tickets.invite(server, count, out)):,} tickets in {out}, for {server.invitation.address}.")
        print(
            "Send one to each volunteer, by a private route. Whoever holds it can use it, and there is no other copy."
        )
