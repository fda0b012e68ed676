"""`fedmoji suggest`."""

import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fedmoji.common.errors import UserError
from fedmoji.common.progress import display
from fedmoji.options import Options, reading_options, taking
from fedmoji.terminal import printable, tell

if TYPE_CHECKING:
    from fedmoji.client.keyboard.keyboard import Keyboard
    from fedmoji.client.keyboard.owners import Owners
    from fedmoji.client.words.row import Reweighing

app = typer.Typer(add_completion=False)

_LAST_WORDS = 12  # of a long text, the emoji should fit what is being typed now
_LAST_SECOND = 2**32 - 1


@app.command()
@taking(reading_options)
def suggest(
    options: Options,
    run: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a run with the task `suggest` or `words`.")],
    data: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="One person's messages: what to offer them now.", show_default="none yet"),
    ] = None,
    text: Annotated[
        str | None, typer.Option(metavar="T", help="The message so far. Its emoji and its words both count.")
    ] = None,
    at: Annotated[
        str | None,
        typer.Option(
            metavar="TIME", help="Suggest as at 2024-12-24T18:30, from what was typed before.", show_default="now"
        ),
    ] = None,
    replay: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Messages: for each emoji in them, show what was offered just before."),
    ] = None,
    share: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="The owner's class or group, such as language=es. It is not sent."),
    ] = None,
    share_column: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A column with each person's class or group.")
    ] = None,
    users: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table with a row for each user, for --share-column.")
    ] = None,
    no_words: Annotated[
        bool, typer.Option("--no-words", help="Leave out the run's model of words, to compare.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="JSON; with --replay, one line for each emoji.")] = False,
) -> None:
    """Suggest the next emoji, from the model in the run folder DIR and the person's own history. Nothing is sent.

    Example: fedmoji suggest first --data chat.txt --me Ana --text "happy birthday 🎂"
    """
    import numpy as np

    from fedmoji.client.deployment.sharing import declared_values
    from fedmoji.client.keyboard.keyboard import Keyboard
    from fedmoji.client.keyboard.owners import Owners, no_messages, unused
    from fedmoji.client.phones import Attribute
    from fedmoji.client.readers import NoRows, ReadOptions, read
    from fedmoji.client.readers.names import listed
    from fedmoji.common.suggest_model import SuggestModel
    from fedmoji.common.words_model import WordsModel

    path, how = replay or data, ReadOptions.of(options)
    if replay and (data, text, at) != (None, None, None):
        raise UserError("--replay goes through a whole history; leave out --data, --text and --at, or --replay")
    if path is None and (how.me or users or share_column):
        raise UserError("--me, --users and --share-column are about a file of messages; give it with --data")
    moment = None if at is None else _moment(at, how.zone)
    values = declared_values(share or [], share_column or [])
    of_words, words = WordsModel.within(run), None
    model = of_words.keyboard if of_words else SuggestModel.load(run)
    if of_words and not no_words:
        from fedmoji.client.words.row import Reweighing

        words = Reweighing(of_words)
        how = replace(how, listener=words.reduction) if replay else how

    messages, shared, notes = no_messages(how.me or ""), {}, [model.remark]
    if path:
        try:
            reading = read(path, how, users=users, columns=share_column or [], own_only=True)
        except NoRows:
            if replay or users:
                raise
            notes.append(f"{path} holds no messages, so this is the row for a new phone.")
        else:
            notes += reading.notes
            if reading.messages.users:
                messages, shared = reading.messages, dict(reading.shared)
    if data and len(messages.users) > 1:
        raise UserError(f"{data}: it holds several people ({listed(messages.users)}); choose one with --me")
    shared |= {name: Attribute((value,), np.zeros(len(messages.users), int)) for name, value in values.items()}
    for note in filter(None, (*notes, *unused(shared, model.tables.layout))):
        tell(note)

    keyboard, owners = Keyboard(model), Owners.of(messages, how.zone, shared, model.tables.layout)
    if replay:
        _replay(keyboard, words, owners, as_json)
    else:
        # A clock that is behind the file's must not hide the latest messages.
        now = max(int(time.time()), int(messages.time.max(initial=0)) + 1)
        print(*_offer(keyboard, words, owners, now if moment is None else moment, text or "", as_json), sep="\n")


def _replay(keyboard: "Keyboard", words: "Reweighing | None", owners: "Owners", as_json: bool) -> None:
    from fedmoji import replay_lines

    # On a terminal the lines are the progress, and a bar would be drawn over them.
    with display(not sys.stdout.isatty()) as shown:
        lines = replay_lines.as_json if as_json else replay_lines.for_reading
        replayed = owners.replay(keyboard, shown.progress, words.rows if words else None)
        for text in lines(replayed, owners.messages.users, keyboard.emoji):
            print(text, end="", flush=True)


def _moment(typed: str, zone: tzinfo) -> int:
    try:
        moment = datetime.fromisoformat(typed.strip())
        seconds = int(moment.replace(tzinfo=moment.tzinfo or zone).timestamp())
    except (ValueError, OverflowError):
        raise UserError(f"--at {printable(typed)}: not a time; write it like 2024-12-24 or 2024-12-24T18:30") from None
    if not 0 <= seconds <= _LAST_SECOND:
        raise UserError(f"--at {typed}: give a time from 1970 to 2105")
    return seconds


def _offer(
    keyboard: "Keyboard", words: "Reweighing | None", owners: "Owners", moment: int, text: str, as_json: bool
) -> Iterator[str]:
    from fedmoji.client.readers.scanner import scan
    from fedmoji.common import vocabulary
    from fedmoji.replay_lines import json_of

    row = owners.row(keyboard, moment, scan(text)[0], partial(words.after, text) if words else None)
    # The search's encoder is the multilingual one, and is not worth fetching and loading beside another.
    for_words = _for_words(text, len(row), encoded=not words or words.encoder == "multilingual")
    if as_json:
        offer = {
            "user": owners.messages.users[0] or None,
            "time": f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%SZ}",
            "suggested": [emoji for emoji, _ in row],
            "probabilities": [round(chance, 4) for _, chance in row],
            "for_words": for_words,
        }
        yield json_of(offer, owners.messages.users[0])
        return

    def named(emoji: str) -> str:
        return f"{emoji}  {vocabulary.name(emoji)}" if emoji in vocabulary.INDEX else printable(emoji)

    yield from (f"{chance:>5.0%}  {named(emoji)}" for emoji, chance in row)
    yield from (f"words  {named(emoji)}" for emoji in for_words)


def _for_words(text: str, count: int, encoded: bool) -> list[str]:
    if not any(map(str.isalpha, text)):
        return []
    from fedmoji.client.words import emoji_for_text

    return [emoji for emoji, _ in emoji_for_text(" ".join(text.split()[-_LAST_WORDS:]), count, encoded=encoded)]
