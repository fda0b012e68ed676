"""The option by which an owner turns words on, and what they are told of it."""

import enum
from dataclasses import replace
from typing import Annotated

import typer

from fedmoji.client.read_options import ReadOptions
from fedmoji.common.errors import UserError

_KEPT = (
    "Words are on. Of every message, this device keeps whether it has slang such as lol. At up to 256 of your emoji, "
    "it keeps which words of a public list stood near, and how near{vectors}. Much of a sentence could be read from "
    "that, so it stays in this program's memory. Only masked sums of it leave, within your budget, and only in a run "
    "that says that it reads words."
)
_VECTORS = ", and a public encoder's vector, which reflects all of that text"


class Encoder(enum.StrEnum):
    ENGLISH = "english"
    MULTILINGUAL = "multilingual"
    NONE = "none"


WordsOn = Annotated[
    bool, typer.Option("--words", help="Also let runs learn from your words. Without this, none is read.")
]
WhichEncoder = Annotated[
    Encoder | None,
    typer.Option(
        case_sensitive=False,
        help="With --words: the one that the study names. With none, your words train no model.",
        show_default="english",
    ),
]


def listening(how: ReadOptions, words: bool, encoder: Encoder | None) -> ReadOptions:
    if not words:
        if encoder:
            raise UserError("--encoder is for words; add --words if you want to share them")
        return how
    from fedmoji.client.words.reduction import Reduction

    kept = "counts" if encoder is Encoder.NONE else (encoder or Encoder.ENGLISH).value
    return replace(how, listener=Reduction(kept))  # type: ignore[arg-type]


def what_is_kept(encoder: Encoder | None) -> str:
    return _KEPT.format(vectors=_VECTORS * (encoder is not Encoder.NONE))
