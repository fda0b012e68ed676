"""`fedmoji predict`."""

import json
from dataclasses import asdict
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
    from fedmoji.client.prediction import predictions
    from fedmoji.client.readers import ReadOptions, read
    from fedmoji.common.trait_model import TraitModel

    model = TraitModel.load(run)
    how = ReadOptions.of(options)
    reading = read(file, how, own_only=True)
    for note in filter(None, (model.remark, *reading.notes)):
        tell(note)
    for prediction in predictions(model, reading.messages.users, reading.phones()):
        if as_json:
            print(json.dumps(asdict(prediction), ensure_ascii=False))
        elif prediction.emoji_messages:
            odds = ", ".join(f"{name} {share:.0%}" for name, share in prediction.probabilities.items())
            print(printable(f"{prediction.user}: {prediction.label} ({odds})"))
        else:
            print(printable(f"{prediction.user}: no emoji to go on"))
