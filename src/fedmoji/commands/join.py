"""`fedmoji join`: a node's own keys, and its card."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from fedmoji.common.errors import UserError

app = typer.Typer(add_completion=False)


@app.command()
def join(
    invitation: Annotated[Path, typer.Argument(help="The invitation.json that the operator sent.")],
    out: Annotated[Path, typer.Option(metavar="NODE", help="A new folder, for the node's keys and ledger.")],
    who: Annotated[
        str, typer.Option(metavar="TEXT", help="For a helper: who runs it. It goes on the card, and volunteers see it.")
    ] = "",
) -> None:
    """Make a node: its own keys, an empty ledger, and the public card that the operator enrols.

    Nothing is sent anywhere. Example: fedmoji join invitation.json --out my-node
    """
    from fedmoji.client.deployment.folder import NodeFolder
    from fedmoji.common.deployment.enrolment import MAX_WHO, spell
    from fedmoji.common.deployment.invitation import Invitation
    from fedmoji.common.files import claimed

    if len(who) > MAX_WHO or not who.isprintable():
        raise UserError(f"`who=`: give one line of up to {MAX_WHO} characters")
    with claimed(out), NodeFolder.create(out, Invitation.read(invitation), who) as node:
        card = node.card
    print(f"Made node {card.name} in {out}, for the server at {node.invitation.address}.")
    print(f"Certificate fingerprint, to compare with the operator's: {spell(node.invitation.fingerprint)}")
    print(f"Next, send the operator {node.card_file}, and nothing else from that folder.")
    print(f"Once it is let in: fedmoji client {shlex.quote(str(out))} --roster FINGERPRINT --data FILE")
