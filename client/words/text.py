"""A typed text as its emoji and the words between them."""

import re
import unicodedata

from fedmoji.client.readers.scanner import find
from fedmoji.common.vocabulary import EMOJI

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")


def split(text: str) -> tuple[list[str], list[str]]:
    """The emoji in canonical form, and the words before, between and after them: one stretch more."""
    emoji, stretches, position = [], [], 0
    for start, end, index in find(text):
        emoji.append(EMOJI[index])
        stretches.append(_words(text[position:start]))
        position = end
    return emoji, [*stretches, _words(text[position:])]


def words_of(text: str) -> str:
    return " ".join(filter(None, split(text)[1]))


def _words(stretch: str) -> str:
    return " ".join(_WORD.findall(unicodedata.normalize("NFC", stretch).replace("’", "'")))
