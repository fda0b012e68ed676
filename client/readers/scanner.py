"""Finds the emoji in a text, in canonical form, in time linear in its length."""

import re
from collections.abc import Iterator
from functools import lru_cache

from fedmoji.client.messages import Pattern
from fedmoji.common.vocabulary import BARE, INDEX, SKIN_TONES, two_tone

_JOINER = "\u200d"
_AS_EMOJI = "\ufe0f"
_KEYCAP = "\u20e3"
_TONES = "\U0001f3fb-\U0001f3ff"
_TAGS = "\U000e0020-\U000e007f"
_TEXT_WHEN_BARE = frozenset("©®™")

# A few wide ranges are much faster to test than the exact set, and `re` skips ahead only to a class that stands first.
_LETTER = "[\U0001f1e6-\U0001f1ff]"
START = "[©®\u203c-\u2b55\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]"  # every emoji has one of these
_ELEMENT = f"{START}(?:(?<={_LETTER}){_LETTER})?[{_AS_EMOJI}{_TONES}]{{0,9}}[{_TAGS}]{{0,32}}\ufe0e?"
_SEQUENCE = re.compile(f"{_ELEMENT}(?:{_JOINER}{_ELEMENT}){{0,3}}")
_KEY = re.compile(f"[0-9#*]{_AS_EMOJI}?\\Z")
_VISIBLE = re.compile(f"[^\\s\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe0e\ufe0f\ufeff{_KEYCAP}{_TONES}{_TAGS}]")

_ONLY, _SINGLE, _APART, _IN_A_ROW, _REPEATED = map(
    int, (Pattern.ONLY, Pattern.SINGLE, Pattern.APART, Pattern.IN_A_ROW, Pattern.REPEATED)
)
_PLAIN = {sequence.translate(BARE): index for sequence, index in INDEX.items()}


def find(text: str, position: int = 0) -> Iterator[tuple[int, int, int]]:
    """Each emoji of the text: where it starts, where it ends, and its index in the vocabulary."""
    while found := _SEQUENCE.search(text, position):
        start, end = found.span()
        if text[start] == _KEYCAP and (key := _KEY.search(text, max(start - 2, 0), start)):
            start = key.start()
        length, index = _longest(text[start:end])
        position = start + length
        if index is not None:
            yield start, position, index


def scan(text: str) -> tuple[list[int], int]:
    """The emoji of a message, as indices in the vocabulary, and its `Pattern` flags."""
    found: list[int] = []
    if text.isascii() or not (first := _SEQUENCE.search(text)):
        return found, 0
    pattern = position = 0
    has_text = False
    for start, end, index in find(text, first.start()):
        if start > position and _VISIBLE.search(text, position, start):
            has_text = True
            if found:
                pattern |= _APART
        elif found:
            pattern |= _IN_A_ROW | _REPEATED if index == found[-1] else _IN_A_ROW
        found.append(index)
        position = end
    if not found:
        return found, 0
    if not has_text and not _VISIBLE.search(text, position):
        return found, pattern | _ONLY
    return found, _SINGLE if len(found) == 1 else pattern


@lru_cache(maxsize=1 << 15)
def _longest(sequence: str) -> tuple[int, int | None]:
    """The length and the index of the longest recommended sequence at the start, which is what a font shows."""
    tagged = sequence.translate(BARE)
    bare = re.sub(f"[{_TAGS}]+$", "", tagged)
    index = _PLAIN.get(tagged, _PLAIN.get(bare))
    if index is None and not SKIN_TONES.isdisjoint(sequence):
        index = INDEX.get(two_tone().get(bare, ""))
    if index is None and _JOINER in sequence:
        return _longest(sequence.rpartition(_JOINER)[0])
    return len(sequence), None if sequence[0] in _TEXT_WHEN_BARE and _AS_EMOJI not in sequence else index
