"""`fedmoji client`: one node of a real federation."""

import enum
import time
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from fedmoji.client.deployment.size import NodeSize, within_capacity
from fedmoji.common.errors import UserError
from fedmoji.options import Allow, Budget, Options, declared_by, reading_options, taking
from fedmoji.service import say, show_log, until_stopped
from fedmoji.sharing_words import WhichEncoder, WordsOn, listening, what_is_kept

app = typer.Typer(add_completion=False)


class OwnerTrust(enum.StrEnum):
    DISTRIBUTED = "distributed"
    LOCAL = "local"


@app.command()
@taking(declared_by("Its declared size, which sets its reply times", NodeSize), reading_options)
def client(
    options: Options,
    folder: Annotated[Path, typer.Argument(metavar="NODE", help="The folder that `fedmoji join` made.")],
    data: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A chat export, a table of messages, or a folder of them."),
    ] = None,
    no_data: Annotated[
        bool,
        typer.Option("--no-data", help="Attend with no messages, as a helper that hosts no data does."),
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
    words: WordsOn = False,
    encoder: WhichEncoder = None,
    budget: Budget = None,
    trust: Annotated[
        OwnerTrust | None,
        typer.Option(
            case_sensitive=False,
            help="With `local`, take only runs in which this node adds all the noise itself, and so relies on "
            "no helper. It is remembered. A new node has `distributed`, which takes both kinds.",
        ),
    ] = None,
    allow: Allow = None,
    roster: Annotated[
        str | None,
        typer.Option(
            metavar="FINGERPRINT",
            help="The helpers' fingerprint, from the helpers themselves. It is remembered. Without one, the node "
            "takes only runs with --trust local.",
        ),
    ] = None,
    cards: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="For a helper, in place of --roster: a folder with the cards that the other helpers sent you. The "
            "node then shows the fingerprint to publish.",
        ),
    ] = None,
) -> None:
    """Run a node until stopped. Only masked sums leave it, and only within its budget.

    Example: fedmoji client my-node --roster FINGERPRINT --data chat.txt --me Ana --share gender=female
    """
    if no_data == (data is not None):
        raise UserError("give either --data PATH, with this node's messages, or --no-data")
    if no_data and words:
        raise UserError("--words is about messages; give --data PATH, or leave it out")
    if cards and roster:
        raise UserError("give either --roster or --cards")
    with until_stopped():
        from fedmoji.client.deployment.folder import NodeFolder, parse_fingerprint
        from fedmoji.client.deployment.hosting import host
        from fedmoji.client.deployment.sharing import declared_values, with_values
        from fedmoji.client.deployment.worker import Worker
        from fedmoji.client.ledger import Ledger
        from fedmoji.client.phones import Hosted
        from fedmoji.client.readers import ReadOptions, read
        from fedmoji.common.plan import Trust

        started = time.monotonic()
        how, size = listening(ReadOptions.of(options), words, encoder), NodeSize.of(options)
        values = declared_values(share or [], share_column or [])
        fingerprint = None if roster is None else parse_fingerprint(roster)
        node = NodeFolder.open(folder)
        if cards:
            helpers = node.among(cards)
            fingerprint = helpers.roster.fingerprint
            say(f"By these cards: {helpers.summary}. If every helper gets the same, publish it on a page of your own.")
        with closing(Ledger.open(node.ledger_file, budget, Trust(trust) if trust else None)) as ledger:
            hosted, capacity = list[Hosted](), size.capacity(is_table=False)
            # Before connecting, so that the server sees neither a failure to read nor the time it takes.
            if data:
                reading = read(data, how, users=users, columns=share_column or [], own_only=True)
                for note in reading.notes:
                    say(note)
                capacity = size.capacity(is_table=reading.only_tables and not how.me)
                hosted += within_capacity(with_values(reading.phones(how.listener), values), capacity, say)
                del reading, how
            shared = ", ".join([*(hosted[0].shared if hosted else ()), *["words"] * words]) or "nothing"
            count = f"{sum(map(len, hosted)):,}, of a declared {capacity.phones:,}"
            say(f"Node {node.card.name}. Phones: {count}. Shared besides emoji: {shared}.")
            if words:
                say(what_is_kept(encoder))
            show_log()
            with closing(Worker(hosted, allow or [], capacity, show_log)) as worker:
                for name in worker.code:
                    say(f"Runs may use the code {name}.")
                host(node, ledger, worker, fingerprint, started, say)
