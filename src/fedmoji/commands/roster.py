"""`fedmoji roster`: the helpers' fingerprint, from their own cards."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(add_completion=False)


@app.command()
def roster(
    cards: Annotated[list[Path], typer.Argument(metavar="CARD...", help="Every helper's card, your own too.")],
) -> None:
    """For helpers: work out your fingerprint from cards that you got from each other, and not from the operator.

    Example: fedmoji roster my-node/card.json others/*.json
    """
    from fedmoji.common.deployment.enrolment import Enrolment, NodeCard

    enrolment = Enrolment.of(map(NodeCard.read, cards))
    for card in enrolment.cards:
        print(f"Helper {card.name}")
    print(f"Roster: {enrolment.summary}")
    print("If every helper gets this fingerprint, publish it on a page of your own, for `fedmoji client --roster`.")
