"""A message as the word list and the encoder read it. An export of the keyboard does the same inside its graph."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from fedmoji.client.readers.scanner import find
from fedmoji.common.word_list import MARKS, word_list
from fedmoji.common.words_model import NEAREST

CONTEXT = 160  # characters on either side of an emoji
CLOSENESS = (1.0, 0.7, 0.7, 0.5, 0.5, 0.5, *[0.35] * (NEAREST - 6))  # what the nearest word counts, the next, and so on

# "not happy" is no use of "happy". These deny the next so many words, and mean nothing else in another language.
_DENIALS = (
    "not never don't dont doesn't didn't isn't aren't wasn't ain't nicht kein keine nunca não nao niet не tidak 不 没"
)
DENIALS, DENIED = frozenset(_DENIALS.split()), 2

# Instagram Engineering's (2015), with any letter or syllable repeated.
SLANG = re.compile(
    r"\b(?:(?:x+o+){2,}x*|o+m+g+|m+u+a+h+|b+a+b+e+|b+a+e+|l+(?:o+l+)+|(?:h+a+){2,}h*|(?:h+e+){2,}h*)\b", re.IGNORECASE
)

# Chinese and Japanese put no space between words, so each character of theirs is one, but for a run of katakana.
_HAN, _KANA, _KATAKANA = "\u3400-\u9fff", "\u3040-\u30ff", "\u30a1-\u30fa\u30fc"
_LETTER = f"(?:[^\\W\\d_{_HAN}{_KANA}]|[\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0981-\u0dff])"  # with vowel signs
WORD = re.compile(f"{_LETTER}+(?:'{_LETTER}+)*|[{_KATAKANA}]+|[{_HAN}{MARKS}]")
_JOINT = re.compile("(?<=[a-z])(?=[A-Z])|[#\ufe0f\ud800-\udfff]")  # #HappyBirthday is two words


@dataclass(frozen=True)
class Spot:
    emoji: int  # how many stand in it
    before: str
    after: str


def plain(text: str) -> str:
    return " ".join(_JOINT.sub(" ", text).replace("’", "'").lower().split())


def spots_in(text: str) -> list[Spot]:
    """The other emoji of the message are no part of what stands before and after."""
    stretches, counts, position = list[str](), list[int](), 0
    for start, end, _ in find(text):
        stretch, position = plain(text[position:start]), end
        if stretch or not counts:
            stretches.append(stretch)
            counts.append(0)
        counts[-1] += 1
    stretches.append(plain(text[position:]))
    whole, spots, at = " ".join(stretches), [], 0
    for stretch, count in zip(stretches, counts, strict=False):
        at += len(stretch)
        spots.append(Spot(count, whole[max(at - CONTEXT, 0) : at].lstrip(), whole[at + 1 : at + 1 + CONTEXT].rstrip()))
        at += 1
    return spots


def counts_before(text: str) -> dict[int, float]:
    """By their places in the word list, for an emoji that follows."""
    return _counts(reversed(_meant(text)))


def counts_after(text: str) -> dict[int, float]:
    return _counts(_meant(text))


def _meant(text: str) -> list[str]:
    """Its words, with a blank for each that is denied."""
    words = WORD.findall(text)
    if DENIALS.isdisjoint(words):
        return words
    return [word * DENIALS.isdisjoint(words[max(at - DENIED, 0) : at]) for at, word in enumerate(words)]


def _counts(nearest_first: Iterable[str]) -> dict[int, float]:
    index, counts = word_list().index, defaultdict[int, float](float)
    for word, closeness in zip(nearest_first, CLOSENESS, strict=False):
        if word in index:
            counts[index[word]] += closeness
    return counts
