"""`fedmoji inspect`: the consent screen."""

import json
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fedmoji.options import Options, reading_options, taking
from fedmoji.terminal import tell

if TYPE_CHECKING:
    from fedmoji.client.history import Histories
    from fedmoji.client.messages import Messages
    from fedmoji.client.readers import Reading

app = typer.Typer(add_completion=False)

_TOP = 10
_EXAMPLES = 5
_BATCH = 1 << 16
_PATTERNS = {
    "ONLY": "emoji only",
    "SINGLE": "one emoji, with text",
    "APART": "text between emoji",
    "IN_A_ROW": "emoji in a row",
    "REPEATED": "the same emoji repeated",
}
_PROMISE = """\
What is not kept
  The words of any message, who it was sent to, contact and group names, pictures, and skin tones.

What leaves this device
  Nothing now: this command only reads. If you join a study with `fedmoji client`, the history stays here, and
  only noisy, masked sums computed from it leave. They cover a label or a group only if you give it with --share
  or --share-column, and stop when your --budget is spent. The server also sees that your node takes part, its IP
  address, and how many phones it declares.
  If you hand this file to someone else who runs the node, they can read all of it."""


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

    reading = read(path, ReadOptions.of(options))
    for note in reading.notes:
        tell(note)
    lines = _json_lines(reading.messages) if as_json else _consent_screen(reading)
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


def _consent_screen(reading: "Reading") -> Iterator[str]:
    import numpy as np

    from fedmoji.client.readers.names import listed
    from fedmoji.common.vocabulary import EMOJI

    messages, histories = reading.messages, reading.phones().histories
    formats = (name if files == 1 else f"{name} ({files:,} files)" for name, files in reading.formats.items())
    yield f"Format      {', '.join(formats)}"
    if len(messages.users) == 1:
        yield f"Owner       {listed(messages.users)}"
    elif messages.users:
        yield f"People      {len(messages.users):,}: {listed(messages.users)}"
        yield "            Each counts as a phone. To see only your own messages, add --me NAME."
    yield f"Messages    {len(messages):,} typed, {len(histories.time):,} of them with emoji"
    if len(messages):
        first, last = (datetime.fromtimestamp(int(messages.time[at]), reading.zone) for at in (0, -1))
        yield f"Period      {first:%Y-%m-%d} to {last:%Y-%m-%d}, in the time zone {reading.zone}"
    counts = np.bincount(messages.emoji)
    top = [f"{EMOJI[at]} {counts[at]:,}" for at in np.argsort(-counts, kind="stable")[:_TOP] if counts[at]]
    yield f"Top emoji   {'   '.join(top) or 'none'}"

    yield "\nSkipped"
    yield from [f"  {count:>7,}  {reason}" for reason, count in reading.skipped.items()] or ["  Nothing."]
    yield "\nWhat is kept, on this device"
    yield from _kept(histories)
    yield f"\n{_PROMISE}"


def _kept(histories: "Histories") -> Iterator[str]:
    from fedmoji.client.history import DAY
    from fedmoji.client.messages import Pattern
    from fedmoji.common.vocabulary import EMOJI

    yield "  Of a message with emoji: its time, how the emoji stand in it, and the emoji. The latest:"
    for at in histories.time.argsort(kind="stable")[-_EXAMPLES:]:
        emoji = histories.emoji[histories.emoji_start[at] : histories.emoji_start[at + 1]]
        shown = " ".join(EMOJI[index] for index in emoji[:_TOP]) + " …" * (len(emoji) > _TOP)
        pattern = ", ".join(words for flag, words in _PATTERNS.items() if Pattern[flag] & int(histories.pattern[at]))
        yield f"    {datetime.fromtimestamp(int(histories.time[at]), UTC):%Y-%m-%d %H:%M:%S}  {shown}  ({pattern})"
    if not len(histories.time):
        yield "    none"
    yield "  Of the messages without emoji: only how many there were on each day. The latest:"
    for at in histories.plain_day.argsort(kind="stable")[-_EXAMPLES:]:
        day = datetime.fromtimestamp(int(histories.plain_day[at]) * DAY, UTC)
        yield f"    {day:%Y-%m-%d}  {histories.plain_count[at]:,}"
    if not len(histories.plain_day):
        yield "    none"
    yield "  Add --json to list every message that was read."
