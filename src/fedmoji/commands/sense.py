"""`fedmoji sense`: what each emoji of a text means there."""

import json
from pathlib import Path
from typing import Annotated

import typer

from fedmoji.common.errors import UserError
from fedmoji.terminal import printable
from fedmoji.vector_source import nearest_words_in

app = typer.Typer(add_completion=False)

MAX_CHARACTERS = 5000
_OTHERS_SHOWN = 3


@app.command()
def sense(
    text: Annotated[list[str], typer.Argument(metavar="TEXT", help="A message with emoji, in any language.")],
    run: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Add the meanings that this run of `words` found in use.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help='Print [{"emoji", "name", "sense", "score", "others"}].')
    ] = False,
) -> None:
    """Tell the likeliest meaning of each emoji in a text, from the words around it.

    The extra `words` makes this far more accurate. The text stays on this machine.

    Example: fedmoji sense "could you feed the cat 🙏"
    """
    from fedmoji.client.words.senses import read
    from fedmoji.common.vocabulary import name

    message = " ".join(text)
    if len(message) > MAX_CHARACTERS:
        raise UserError(
            f"the text has {len(message):,} characters, and the limit is {MAX_CHARACTERS:,}; give one message at a time"
        )
    nearest = nearest_words_in(run).nearest if run else None
    readings = read(message, {emoji: [each.word for each in own] for emoji, own in (nearest or {}).items() if own})
    rows = []
    for reading in readings:
        best, *others = (
            {"sense": meaning, "score": round(score, 4) if reading.context else None}
            for meaning, score in reading.meanings
        )
        rows.append({"emoji": reading.emoji, "name": name(reading.emoji), **best, "others": others})
    if as_json:
        print(json.dumps(rows, ensure_ascii=False))
        return
    if not readings:
        print("The text holds no emoji.")
    for reading in readings:
        (meaning, score), *rest = reading.meanings
        if reading.context:
            rivals = ", ".join(f"{other} {fit:.2f}" for other, fit in rest[:_OTHERS_SHOWN])
            print(printable(f"{reading.emoji}  {meaning} {score:.2f}" + (f"  (then {rivals})" if rivals else "")))
        else:
            print(printable(f"{reading.emoji}  {meaning}  (its usual meaning: there are no words to go by)"))
