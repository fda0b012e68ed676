"""What the words in a written time mean. scripts/build_time_words.py takes them from Unicode's CLDR."""

import json
import unicodedata
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

_LONGEST_PHRASE = 5
_FILLERS = "t at of st nd rd th h hrs uhr um à a às as las alle ore om o kl klo er г ч в น พศ"  # in any language

# The months that the words may name, and the hours that a word such as "pm" or "evening" allows.
Meaning = tuple[set[int], set[int]]


@lru_cache(maxsize=4096)
def meaning(words: tuple[str, ...], needs_month: bool) -> Meaning | None:
    """None unless one language knows all the words. English needs no look at the others."""
    if not words:
        return set(), set()
    english, *others = (_read(language, words, needs_month) for language in _languages().values())
    if not (readings := [english] if english else list(filter(None, others))):
        return None
    months, periods = zip(*readings, strict=True)
    # Turkish "ÖÖ" is AM, and Estonian "öö" is night. Clocks mostly use the halves.
    halves = [hours for hours in periods if hours in (set(range(12)), set(range(12, 24)))]
    return set().union(*months), set().union(*(halves or periods))


@lru_cache(maxsize=4096)
def words_of(text: str) -> tuple[str, ...]:
    """The runs of letters. Marks count as letters, since Indic scripts write vowels with them."""
    letters = (character if unicodedata.category(character)[0] in "LM" else " " for character in text)
    return tuple(unicodedata.normalize("NFC", "".join(letters)).casefold().replace("i̇", "i").split())


def _read(language: dict[str, Any], words: tuple[str, ...], needs_month: bool) -> Meaning | None:
    months, hours = set[int](), set[int]()
    while words:
        for length in range(min(len(words), _LONGEST_PHRASE), 0, -1):
            phrase = "".join(words[:length])
            if needs_month and phrase in language["months"]:
                months = {language["months"][phrase]}  # the last one: in "mar, 5 nov", the first is a weekday
                break
            if phrase in language["hours"] or phrase in _FILLERS.split():
                hours = set(language["hours"].get(phrase) or hours)  # a weekday, or a word such as "at", has none
                break
        else:
            return None
        words = words[length:]
    return (months, hours) if bool(months) == needs_month else None


@cache
def _languages() -> dict[str, Any]:
    return json.loads((files(__package__) / "time_words.json").read_bytes())
