"""When two spellings name the same class, group or column."""

import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

MAX_NAME = 200


def tidy(name: str) -> str:
    """The name as it is shown: composed accents, single spaces, none at the ends."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def fold(name: str) -> str:
    """The name as it is compared."""
    return tidy(name).casefold()


def nearest(name: str, known: Iterable[str], otherwise: str | None = None) -> str:
    """The way out of a misspelt name, to end a message with."""
    spelled = {fold(each): each for each in known}
    near = get_close_matches(fold(name)[:MAX_NAME], spelled, 1)
    return f"did you mean “{spelled[near[0]]}”?" if near else otherwise or f"choose from {', '.join(spelled.values())}"
