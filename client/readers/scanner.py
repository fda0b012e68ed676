"""Finds the emoji in a text, in canonical form, in time linear in its length."""

import re
from collections.abc import Iterator
from functools import lru_cache

import emoji

from fedmoji.client.messages import Pattern
from fedmoji.common.vocabulary import EMOJI, INDEX, SKIN_TONES, name

_JOINER = "\u200d"
_AS_EMOJI = "\ufe0f"
_KEYCAP = "\u20e3"
_TONES = "\U0001f3fb-\U0001f3ff"
_TAGS = "\U000e0020-\U000e007f"
_TEXT_WHEN_BARE = frozenset("©®™")
_BARE = dict.fromkeys(map(ord, [_AS_EMOJI, *SKIN_TONES]))

# A few wide ranges are much faster to test than the exact set. The class stands twice because `re` skips
# ahead quickly only when a pattern starts with a class, not with a repeat.
_CANDIDATE = f"[©®{_JOINER}\u203c-\u2b55\u3030\u303d\u3297\u3299\ufe0e\ufe0f\U0001f000-\U0001faff{_TAGS}]"
_RUN = re.compile(f"{_CANDIDATE}{_CANDIDATE}*+")
_ELEMENT = re.compile(
    f"([\U0001f1e6-\U0001f1ff]{{2}}|[0-9#*]{_AS_EMOJI}?{_KEYCAP}|[^{_JOINER}{_AS_EMOJI}\ufe0e{_TONES}{_TAGS}])"
    f"([{_AS_EMOJI}{_TONES}]*+)([{_TAGS}]*+)(\ufe0e?)"
)
_VISIBLE = re.compile(f"[^\\s\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe0e\ufe0f\ufeff{_KEYCAP}{_TONES}{_TAGS}]")
_REMEMBERED_RUN = 32

_ONLY, _SINGLE, _APART, _IN_A_ROW, _REPEATED = map(
    int, (Pattern.ONLY, Pattern.SINGLE, Pattern.APART, Pattern.IN_A_ROW, Pattern.REPEATED)
)
_PLAIN = {sequence.translate(_BARE): index for sequence, index in INDEX.items()}


def _two_tone_sequences() -> dict[str, int]:
    """Sequences that exist only with tones, such as two hands for 🤝. Their names tell the plain emoji."""
    by_name = {name(sequence): index for index, sequence in enumerate(EMOJI)}
    tones = re.compile(r"( person person)?( (medium-)?(light|medium|dark) skin tone)+")
    return {
        bare: by_name[plain]
        for sequence in emoji.EMOJI_DATA
        if (bare := sequence.translate(_BARE)) not in _PLAIN and (plain := tones.sub("", name(sequence))) in by_name
    }


_TWO_TONE = _two_tone_sequences()
_STARTS = frozenset(
    sequence[: joiner.start()] for sequence in _PLAIN | _TWO_TONE for joiner in re.finditer(_JOINER, sequence)
)


def find(text: str) -> Iterator[tuple[int, int, int]]:
    """Each emoji of the text: where it starts, where it ends, and its index in the vocabulary."""
    for run in _RUN.finditer(text):
        start, end = run.span()
        if start and text[start] in (_AS_EMOJI, _KEYCAP) and text[start - 1] in "0123456789#*":
            start -= 1
        split = _split_short if end - start <= _REMEMBERED_RUN else _split
        for first, last, index in split(text[start:end]):
            yield start + first, start + last, index


def scan(text: str) -> tuple[list[int], int]:
    """The emoji of a message, as indices in the vocabulary, and its `Pattern` flags."""
    found: list[int] = []
    if text.isascii():
        return found, 0
    pattern = position = 0
    has_text = False
    for start, end, index in find(text):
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
def _split_short(run: str) -> tuple[tuple[int, int, int], ...]:
    return tuple(_split(run))


def _split(run: str) -> Iterator[tuple[int, int, int]]:
    """Takes the longest recommended sequence at each place, as a font does."""
    position = 0
    while first := _ELEMENT.search(run, position):
        position, longest, sequence = first.end(), None, ""
        element: re.Match[str] | None = first
        while element:
            base, marks, tags, as_text = element.groups()
            if as_text or (base in _TEXT_WHEN_BARE and _AS_EMOJI not in marks):
                break
            sequence += base.translate(_BARE)
            index = _PLAIN.get(sequence + tags, _PLAIN.get(sequence))
            if index is None and not SKIN_TONES.isdisjoint(marks):
                index = _TWO_TONE.get(sequence)
            if index is not None:
                position, longest = element.end(), index
            if sequence not in _STARTS or not run.startswith(_JOINER, element.end()):
                break
            sequence += _JOINER
            element = _ELEMENT.match(run, element.end() + 1)
        if longest is not None:
            yield first.start(), position, longest
