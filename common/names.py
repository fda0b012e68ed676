"""When two spellings name the same class, group or column."""

import unicodedata

MAX_NAME = 200


def tidy(name: str) -> str:
    """The name as it is shown: composed accents, single spaces, none at the ends."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def fold(name: str) -> str:
    """The name as it is compared."""
    return tidy(name).casefold()
