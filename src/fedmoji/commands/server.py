"""`fedmoji server`: the meeting point of a federation."""

from pathlib import Path
from typing import Annotated

import typer

from fedmoji.service import say, until_stopped

app = typer.Typer(add_completion=False)


@app.command()
def server(
    folder: Annotated[Path, typer.Argument(metavar="DIR/server", help="The folder that `fedmoji init` made.")],
    bind: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="Listen here, such as on 0.0.0.0 behind NAT. Default: the host given to `fedmoji init`.",
        ),
    ] = None,
) -> None:
    """Run the server until stopped. It relays messages between enrolled nodes and `fedmoji run`.

    Example: fedmoji server study/server
    """
    with until_stopped():
        from fedmoji.server.deployment.folder import ServerFolder
        from fedmoji.server.deployment.superlink import serve

        serve(ServerFolder.open(folder), bind, say)
