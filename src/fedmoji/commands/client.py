"""`fedmoji client`: one node of a real federation."""

import enum
import logging
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from fedmoji.common.errors import UserError
from fedmoji.options import Options, reading_options, taking
from fedmoji.service import TIME_FORMAT, say, until_stopped

app = typer.Typer(add_completion=False)


class OwnerTrust(enum.StrEnum):
    DISTRIBUTED = "distributed"
    LOCAL = "local"


@app.command()
@taking(reading_options)
def client(
    options: Options,
    folder: Annotated[Path, typer.Argument(metavar="NODE", help="The folder that `fedmoji join` made.")],
    data: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A chat export, a table of messages, or a folder of them."),
    ] = None,
    no_data: Annotated[
        bool,
        typer.Option("--no-data", help="Attend with no messages: the node adds its noise, and nothing else."),
    ] = False,
    users: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table with a row for each user, for --share-column."),
    ] = None,
    share: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A label or group that runs may use, for everyone on this node."),
    ] = None,
    share_column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A column that runs may use as each person's label or group."),
    ] = None,
    budget: Annotated[
        float | None,
        typer.Option(
            metavar="E",
            help="The ε that all runs together may cost. It is remembered, and never renews. A new node "
            "has 8, which is three runs at ε = 4.",
        ),
    ] = None,
    trust: Annotated[
        OwnerTrust | None,
        typer.Option(
            case_sensitive=False,
            help="With `local`, take only runs in which this node adds all the noise itself, and so relies on "
            "no other. It is remembered. A new node has `distributed`, which takes both kinds.",
        ),
    ] = None,
    allow: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MODULE:NAME",
            help="A function or torch module, installed here, that runs may use. It sees this node's histories "
            "and runs with your rights, so read it first.",
        ),
    ] = None,
    roster: Annotated[
        str | None,
        typer.Option(
            metavar="FINGERPRINT",
            help="Take part only with this roster, and accept it in place of the pinned one. Without it, the "
            "first roster that the server shows is pinned.",
        ),
    ] = None,
) -> None:
    """Run a node until stopped. Only masked, noisy sums leave it, and only within its budget.

    Example: fedmoji client my-node --data chat.txt --me Ana --share gender=female
    """
    if no_data == (data is not None):
        raise UserError("give either --data PATH, with this node's messages, or --no-data")
    with until_stopped():
        from fedmoji.client.deployment.folder import NodeFolder, parse_fingerprint
        from fedmoji.client.deployment.hosting import host
        from fedmoji.client.deployment.sharing import declared_values, with_values
        from fedmoji.client.ledger import Ledger
        from fedmoji.client.readers import ReadOptions, read
        from fedmoji.common.code import allowed
        from fedmoji.common.plan import Trust

        how = ReadOptions.of(options)
        values = declared_values(share or [], share_column or [])
        vouched = None if roster is None else parse_fingerprint(roster)
        node, code = NodeFolder.open(folder), allowed(allow or [])
        with closing(Ledger.open(node.ledger_file, budget, Trust(trust) if trust else None)) as ledger:
            hosted = []
            # Before connecting, so that the server sees neither a failure to read nor the time it takes.
            if data:
                reading = read(data, how, users=users, columns=share_column or [], own_only=True)
                hosted.append(with_values(reading.phones(), values))
                for note in reading.notes:
                    say(note)
                del reading
            shared = ", ".join(name for phones in hosted for name in phones.shared) or "nothing"
            say(f"Node {node.card.name}. Phones: {sum(map(len, hosted)):,}. Shared besides emoji: {shared}.")
            for name in code:
                say(f"Runs may use the code {name}.")
            _show_refusals()
            host(node, ledger, hosted, vouched, code, say)


def _show_refusals() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt=TIME_FORMAT)
    logging.getLogger("fedmoji.client").setLevel(logging.INFO)
    logging.getLogger("flwr").setLevel(logging.CRITICAL)  # it quotes the server
