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
_FOR_ASCII = r"(?!\(\?=\.\*😀).*[a-z]{3}"  # a line that has Latin words and demands no emoji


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
    found = _any_of(entries, text.isascii()).fullmatch(text)
    return Skip[found.lastgroup] if found and found.lastgroup else None


@cache
def _any_of(entries: tuple[tuple[Skip, str], ...], is_ascii: bool) -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<{reason.name}>{_source(name, is_ascii)})" for reason, name in entries))


def _source(name: str, is_ascii: bool = False) -> str:
    # Every message is tried against these, so there are no groups that capture, and no lines that cannot match.
    lines = (line for line in _entries()[name].split("\n") if re.match(_FOR_ASCII if is_ascii else ".", line))
    source = re.sub(r"(?<!\\)\((?!\?)", "(?:", "|".join(lines))
    source = source.replace("😀", f"(?:{ONE_EMOJI})").replace("👤", WHO)
    return re.sub(r"\{([a-z_]+)\}", lambda other: f"(?:{_source(other[1], is_ascii)})", source)


@cache
def _entries() -> dict[str, str]:
    return tomllib.loads(unicodedata.normalize("NFC", (files(__package__) / "wordings.toml").read_text("utf-8")))
