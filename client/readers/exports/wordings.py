"""The apps' own sentences, as patterns over `plain` text."""

import re
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files

from fedmoji.client.readers.log import Skip

WHO = "\0"  # put in place of the sender's name
PICTURES = "\u203c-\u2b55\U0001f000-\U0001faff"
ONE_EMOJI = f"[{PICTURES}][{PICTURES}\u200d\ufe0f]{{0,10}}+"
_LONGEST = 300


def plain(text: str) -> str:
    """Empty for what is too long to be a notice."""
    if len(text) > _LONGEST:
        return ""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("’", "'").replace("\u00a0", " ")
    return text.lower().rstrip(" .。।۔")


@cache
def wording(name: str) -> re.Pattern[str]:
    return re.compile(_source(name))


def notice(text: str, entries: tuple[tuple[Skip, str], ...]) -> Skip | None:
    """The reason whose entry is the whole of this plain text."""
    found = _any_of(entries).fullmatch(text)
    return Skip[found.lastgroup] if found and found.lastgroup else None


@cache
def _any_of(entries: tuple[tuple[Skip, str], ...]) -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<{reason.name}>{_source(name)})" for reason, name in entries))


def _source(name: str) -> str:
    # Groups that capture would slow every alternative down.
    source = re.sub(r"(?<!\\)\((?!\?)", "(?:", "|".join(_entries()[name].split("\n")).strip("|"))
    source = source.replace("😀", f"(?:{ONE_EMOJI})").replace("👤", WHO)
    return re.sub(r"\{([a-z_]+)\}", lambda other: f"(?:{_source(other[1])})", source)


@cache
def _entries() -> dict[str, str]:
    return tomllib.loads(unicodedata.normalize("NFC", (files(__package__) / "wordings.toml").read_text("utf-8")))
