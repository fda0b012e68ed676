"""The regular expressions that are data: what files look like, and the apps' own sentences."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

_LONGEST = 300


@cache
def pattern(name: str) -> re.Pattern[str]:
    """An entry of formats.toml or wordings.toml."""
    return re.compile("|".join(_sources(name)))


def alternatives(name: str) -> list[re.Pattern[str]]:
    return list(map(re.compile, _sources(name)))


@cache
def by_initial(name: str) -> dict[str, list[str]]:
    """An entry's alternatives by the characters that they can start with. Under "" are those that may with any."""
    found: dict[str, list[str]] = {}
    for alternative in _parted("|".join(_sources(name))):
        for initial in _initials(alternative):
            found.setdefault(initial, []).append(alternative)
    return found


def _parted(source: str) -> Iterator[str]:
    depth = start = 0
    for token in re.finditer(r"\\.|\[(?:\\.|[^\]])*\]|[()|]", source + "|"):
        depth += (token[0] == "(") - (token[0] == ")")
        if token[0] == "|" and not depth:
            yield source[start : token.start()]
            start = token.end()


def _initials(source: str) -> set[str]:
    if group := re.match(r"\(\?:([^()]*)\)(\??)(?![?*+{])", source):
        rest = source[group.end() :]
        return set().union(*(_initials(each + rest) for each in [*_parted(group[1]), *[""] * len(group[2])]))
    letters = re.match(r"(\w|\[\w+\])(?![?*{])", source)
    return set(letters[0].strip("[]")) if letters else {""}


def _sources(name: str) -> list[str]:
    # Groups that capture nothing are quicker, and every message is tried against hundreds of them.
    source = re.sub(r"(?<!\\)\((?!\?)", "(?:", _entries()[name].strip("\n")).replace("😀", "{emoji}")
    return re.sub(r"\{([a-z_]+)\}", lambda other: f"(?:{'|'.join(_sources(other[1]))})", source).split("\n")


def plain(text: str) -> str:
    """The text as wordings are written. Empty for what is too long to be a notice."""
    text = unicodedata.normalize("NFC", text) if len(text) <= _LONGEST else ""
    return text.replace("’", "'").replace("\u00a0", " ").lower().rstrip(" .。।۔")


@cache
def _entries() -> dict[str, str]:
    sources = ((files(__package__) / name).read_text("utf-8") for name in ("formats.toml", "exports/wordings.toml"))
    return tomllib.loads(unicodedata.normalize("NFC", "".join(sources)))
