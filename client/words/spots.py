"""A message as the word list and the encoder read it. `fedmoji.common.suggest_onnx.text` does the same in a graph."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from fedmoji.client.readers.scanner import find
from fedmoji.common import characters as rules
from fedmoji.common.characters import CLOSENESS, CONTEXT, DENIALS, DENIED, LETTER
from fedmoji.common.word_list import word_list

# Instagram Engineering's (2015), with any letter or syllable repeated.
SLANG = re.compile(
    r"\b(?:(?:x+o+){2,}x*|o+m+g+|m+u+a+h+|b+a+b+e+|b+a+e+|l+(?:o+l+)+|(?:h+a+){2,}h*|(?:h+e+){2,}h*)\b", re.IGNORECASE
)

WORD = re.compile(f"{LETTER}+(?:{rules.APOSTROPHE}{LETTER}+)*|[{rules.KATAKANA}]+|[{rules.ALONE}]")
_KEY = f"[{rules.KEY}](?=[{rules.KEY_MARK}])"
_JOINT = re.compile(f"(?<=[{rules.SMALL}])(?=[{rules.CAPITAL}])|{_KEY}|[{rules.PICTURE}{rules.BLANK}]")
_PICTURE_LAST = re.compile(f"(?:{_KEY}|[{rules.PICTURE}])[{rules.BLANK}]*\\Z")


@dataclass(frozen=True)
class Spot:
    emoji: int  # how many stand in it
    before: str
    after: str


def plain(text: str) -> str:
    """In lower case, without its emoji, and with one space between words."""
    return " ".join(rules.lowered(_JOINT.sub(" ", text)).split())


def words_before(text: str) -> str:
    """For an emoji that follows: the end of the plain text, or nothing if a picture comes after the last word."""
    return "" if _PICTURE_LAST.search(text) else plain(text)[-CONTEXT:].lstrip()


def spots_in(text: str) -> list[Spot]:
    """The other emoji of the message are no part of what stands before and after."""
    stretches, counts, worded, position = list[str](), list[int](), list[bool](), 0
    for start, _, _ in find(text):
        typed, position = text[position:start], start
        if (stretch := plain(typed)) or not counts:
            stretches.append(stretch)
            counts.append(0)
            worded.append(not _PICTURE_LAST.search(typed))
        counts[-1] += 1
    stretches.append(plain(text[position:]))
    whole, spots, at = " ".join(stretches), [], 0
    for stretch, count, has_words in zip(stretches, counts, worded, strict=False):
        at += len(stretch)
        before = whole[max(at - CONTEXT, 0) : at].lstrip() if has_words else ""
        spots.append(Spot(count, before, whole[at + 1 : at + 1 + CONTEXT].rstrip()))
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
