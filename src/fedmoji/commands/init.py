"""`fedmoji init`: a new federation's server."""

import contextlib
import shlex
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(add_completion=False)

_TRIAL_HELPERS = 5


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to make DIR/server.")],
    host: Annotated[str, typer.Option(help="The name or IP address by which nodes reach the server.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The one port that the server opens.")] = 9092,
    clients: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=1000,
            help="For a trial on this machine: also make and enrol DIR/client-1 and so on, the first five as "
            "helpers. You then hold their keys, so nothing is private from you, and results are marked as a trial.",
        ),
    ] = None,
) -> None:
    """Make a server's key, its certificate and the invitation for its nodes.

    Example: fedmoji init study --host fl.example.org
    """
    from fedmoji.client.deployment.folder import NodeFolder
    from fedmoji.common.deployment.enrolment import spell
    from fedmoji.common.deployment.invitation import INVITATION_FILE
    from fedmoji.common.files import claimed
    from fedmoji.server.deployment.folder import ServerFolder

    with claimed(folder / "server"), contextlib.ExitStack() as made:
        server = made.enter_context(ServerFolder.create(folder / "server", host, port, trial=bool(clients)))
        nodes = [
            made.enter_context(NodeFolder.create(folder / f"client-{number + 1}", server.invitation))
            for number in range(clients or 0)
        ]
        if nodes:
            cards = [node.card_file for node in nodes]
            enrolment = server.enrol(cards[:_TRIAL_HELPERS])
            server.admit(cards[_TRIAL_HELPERS:])
            for node in nodes:
                node.vouch(enrolment)
    where = shlex.quote(str(server.path))
    print(f"Made {server.path}, for {server.invitation.address}.")
    if nodes:
        print(f"This is a trial: you hold the nodes' keys. Roster: {enrolment.summary}")
        print("Next, each in a terminal of its own:")
        print(f"  fedmoji server {where}")
        print(f"  fedmoji client {shlex.quote(str(nodes[0].path))} --data FILE    (and so on, for each node)")
        print(f"  fedmoji run {where} --out RUN")
    else:
        print(f"Certificate fingerprint: {spell(server.invitation.fingerprint)}")
        print(f"Next, send {server.path / INVITATION_FILE} to each node's owner, for `fedmoji join`,")
        print(f"enrol the helpers' cards with `fedmoji enrol {where} CARD...`, and the others' with `fedmoji admit`.")
