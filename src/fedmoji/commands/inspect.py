"""`fedmoji inspect`: the consent screen."""

import json
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fedmoji.options import Options, reading_options, taking
from fedmoji.terminal import tell

if TYPE_CHECKING:
    from fedmoji.client.messages import Messages

app = typer.Typer(add_completion=False)

_BATCH = 1 << 16
_PROMISE = """\

What leaves this device
  Nothing now: this command only reads. If you join a study with `fedmoji contribute` or `fedmoji client`, the
  history stays here, and only masked sums computed from it leave. They cover a label or a group only if you share
  it, and stop when your --budget is spent. The server also sees that you take part, your IP address, and how many
  phones a node declares.
  If you hand this file to someone else who runs the node, they can read all of it.

Add --json to list every message that was read."""


@app.command(epilog='Example: fedmoji inspect "WhatsApp Chat with Bruno.txt" --me Ana')
@taking(reading_options)
def inspect(
    options: Options,
    path: Annotated[Path, typer.Argument(metavar="FILE", help="A chat export or a table: a file, a folder or a zip.")],
    as_json: Annotated[
        bool, typer.Option("--json", help="One line for each message: its user, its time in UTC and its emoji.")
    ] = False,
) -> None:
    """Show what a phone keeps of your messages, and what it leaves out. Nothing is sent or saved.

    FILE is a table, or an export of WhatsApp, Telegram, Signal, Messenger, Instagram, X, Discord or SMS.
    """
    from fedmoji.client.readers import ReadOptions, read
    from fedmoji.consent import of_export

    reading = read(path, ReadOptions.of(options))
    for note in reading.notes:
        tell(note)
    lines = _json_lines(reading.messages) if as_json else [*of_export(reading), _PROMISE]
    sys.stdout.writelines(f"{line}\n" for line in lines)


def _json_lines(messages: "Messages") -> Iterator[str]:
    from fedmoji.common.vocabulary import EMOJI

    # An id from JSON may hold half a surrogate pair, which only an escape can carry.
    users = [json.dumps(user, ensure_ascii=not user.isprintable()) for user in messages.users]
    quoted = [f'"{sequence}"' for sequence in EMOJI]
    for first in range(0, len(messages), _BATCH):
        rows = slice(first, first + _BATCH)
        starts = messages.emoji_start[first : first + _BATCH + 1]
        emoji = [quoted[index] for index in messages.emoji[starts[0] : starts[-1]].tolist()]
        times = messages.time[rows].astype("datetime64[s]").astype(str).tolist()
        spans = pairwise((starts - starts[0]).tolist())
        for user, time, (start, end) in zip(messages.user[rows].tolist(), times, spans, strict=True):
            yield f'{{"user": {users[user]}, "time": "{time}Z", "emoji": [{", ".join(emoji[start:end])}]}}'
