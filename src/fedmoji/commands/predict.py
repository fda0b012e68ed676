"""`fedmoji predict`."""

import json
import math
from pathlib import Path
from typing import Annotated

import typer

from fedmoji.options import Options, reading_options, taking
from fedmoji.terminal import printable, tell

app = typer.Typer(add_completion=False)


@app.command()
@taking(reading_options)
def predict(
    options: Options,
    run: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a run with the task `trait`.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Messages: a table, a chat export or a folder.")],
    as_json: Annotated[bool, typer.Option("--json", help="JSON Lines, one for each user.")] = False,
) -> None:
    """Apply a run's trait model on this machine. Nothing is sent. Use it only on people who agreed to it.

    Example: fedmoji predict first chat.txt --me Ana
    """
    from fedmoji.client.prediction import probabilities
    from fedmoji.client.readers import ReadOptions, read
    from fedmoji.common.trait_model import TraitModel

    model = TraitModel.load(run)
    model.function()  # refuses before the messages are read
    reading = read(file, ReadOptions.of(options), own_only=True)
    for note in filter(None, (model.remark, *reading.notes)):
        tell(note)
    phones = reading.phones()
    rows = reading.messages.users, probabilities(model, phones).tolist(), phones.histories.emoji_messages.tolist()
    for user, row, count in zip(*rows, strict=True):
        by_class = dict(zip(model.classes, row, strict=True))
        label = max(by_class, key=by_class.__getitem__)
        answered = not any(map(math.isnan, row))  # a user's own module can fail on a phone
        if as_json:
            said = {"label": label, "probabilities": by_class} if answered else {"label": None, "probabilities": None}
            print(json.dumps({"user": user, **said, "emoji_messages": count}, ensure_ascii=False))
        elif count and not answered:
            print(printable(f"{user}: the model gives no answer"))
        elif count:
            odds = ", ".join(f"{name} {share:.0%}" for name, share in by_class.items())
            print(printable(f"{user}: {label} ({odds})"))
        else:
            print(printable(f"{user}: no emoji to go on"))
