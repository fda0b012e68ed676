"""A typed text as its emoji and the words between them."""

import re
import unicodedata

from fedmoji.client.words.spelling import is_part_of_word
from fedmoji.common.vocabulary import EMOJI

_WORD = re.compile(r"[^ ']+(?:'[^ ']+)*")
_OF_EMOJI = frozenset(point for sequence in EMOJI for point in sequence if not point.isascii())


def split(text: str) -> tuple[list[str], list[str]]:
    """The emoji in canonical form, and the words before, between and after them: one stretch more."""
    if _OF_EMOJI.isdisjoint(text):
        return [], [_words(text)]
    from fedmoji.client.readers.scanner import find  # the readers take longer to import than a search does

    emoji, stretches, position = [], [], 0
    for start, end, index in find(text):
        emoji.append(EMOJI[index])
        stretches.append(_words(text[position:start]))
        position = end
    return emoji, [*stretches, _words(text[position:])]


def words_of(text: str) -> str:
    return " ".join(filter(None, split(text)[1]))


def _words(stretch: str) -> str:
    composed = unicodedata.normalize("NFC", stretch).replace("’", "'")
    kept = "".join(character if character == "'" or is_part_of_word(character) else " " for character in composed)
    return " ".join(_WORD.findall(kept))
