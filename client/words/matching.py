"""The terms of the index that a typed word may stand for: itself, its other forms, its parts or its completions."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from fedmoji.client.words.keywords import Kind, Term, shipped
from fedmoji.client.words.negation import roles
from fedmoji.client.words.spelling import fold, is_unspaced

_LEAST_STEM, _LONGEST_ENDING = 4, 3
_LONGEST_COMPOUND = 32
_LONGEST_WORD = 12  # in a script without spaces
_HIRAGANA = re.compile("[\u3041-\u309f]+")
_WITHOUT_VOWELS = re.compile("[\u0590-\u06ff]")
# Arabic and Hebrew join the article and some prepositions to the word.
_JOINED = re.compile("[وبلفك]?ال|لل|[وبل]|ו?[הבלשמ]|ו")


class Way(Enum):
    SAME = auto()
    FORM = auto()
    PART = auto()
    COMPLETION = auto()


class Match(NamedTuple):
    term: Term
    way: Way
    closeness: float  # from 0 to 1


def same(spelling: str) -> Iterator[Match]:
    """People leave accents out far more often than they put in wrong ones."""
    key = fold(spelling)
    for term in shipped().spelt(key):
        yield Match(term, Way.SAME, 1 if term.spelling == spelling else 0.9 if key == spelling else 0.7)


def completions(spelling: str) -> Iterator[Match]:
    key = fold(spelling)
    if len(key) > 1 or is_unspaced(key):
        for term in shipped().starting(key):
            if term.kind in (Kind.KEYWORD, Kind.COMMON) and len(whole := fold(term.spelling)) > len(key):
                yield Match(term, Way.COMPLETION, 0.75 + 0.2 * len(key) / len(whole))


def forms(spelling: str) -> Iterator[Match]:
    """Terms that differ in their ending alone. One rule for all languages errs more than a stemmer for each would."""
    key = fold(spelling)
    if is_unspaced(key):
        yield from _japanese_forms(key)
        return
    if joined := _JOINED.match(spelling):
        bare = spelling[joined.end() :]
        if len(bare) > 1:
            for term, _, closeness in (*same(bare), *_endings(fold(bare))):
                if term.language in ("ar", "he"):
                    yield Match(term, Way.FORM, 0.9 * closeness)
        if joined.end() > 1:
            return
    yield from _endings(key)


def _endings(key: str) -> Iterator[Match]:
    least = _LEAST_STEM - bool(_WITHOUT_VOWELS.match(key))
    if len(key) < least:
        return
    # Long words, as in Finnish or Turkish, have long endings. Short ones, such as "gato", may change their last letter.
    stem = key[: max(len(key) - max(_LONGEST_ENDING, len(key) // 2), least - (len(key) <= least + 1))]
    for term in shipped().starting(stem):
        if term.kind != Kind.GRAMMAR and " " not in term.spelling and (other := fold(term.spelling)) != key:
            shared = next(length for length in range(len(key), 0, -1) if other.startswith(key[:length]))
            typed, listed = len(key) - shared, len(other) - shared
            short = shared < least and (listed > 1 or typed + listed > 2)
            if not short and listed <= _LONGEST_ENDING and (typed <= _LONGEST_ENDING or listed <= 1):
                yield Match(term, Way.FORM, 0.95 * (2 * shared / (len(key) + len(other))) ** 1.3)


def _japanese_forms(key: str) -> Iterator[Match]:
    """A stem is written in Han characters, and its endings in hiragana."""
    stem = _HIRAGANA.split(key)[0]
    if stem >= "\u3400":
        for term in shipped().starting(stem):
            if term.language == "ja" and _HIRAGANA.fullmatch(term.spelling[len(stem) :]):
                yield Match(term, Way.FORM, 0.8)


def parts(spelling: str) -> Iterator[Match]:
    """The two words of one language that a compound is made of, with at most a letter between them."""
    for cut in range(3, 0 if is_unspaced(spelling) else min(len(spelling), _LONGEST_COMPOUND) - 3):
        firsts = {term.language: term for term, *_ in same(spelling[:cut]) if term.kind != Kind.GRAMMAR}
        for rest in (spelling[cut:], spelling[cut + 1 :]) if firsts else ():
            for last, *_ in same(rest):
                if last.language in firsts and last.kind != Kind.GRAMMAR and len(rest) >= _LEAST_STEM:
                    yield from (Match(firsts[last.language], Way.PART, 0.6), Match(last, Way.PART, 0.65))
                    both = np.isin(last.emoji, firsts[last.language].emoji)
                    yield Match(last._replace(emoji=last.emoji[both], fits=last.fits[both] ** 0.5), Way.PART, 0.9)


def segments(token: str) -> list[str]:
    """A stretch without spaces as known words, as long as can be, and what is left between them."""
    if not is_unspaced(token) or any(same(token)):
        return [token]
    best: list[tuple[int, list[tuple[str, bool]]]] = [(0, [])]
    for end in range(1, len(token) + 1):
        choices = [(best[-1][0], [*best[-1][1], (token[end - 1], False)])]
        for start in range(max(end - _LONGEST_WORD, 0), end):
            if _is_word(piece := token[start:end]):
                choices.append((best[start][0] + len(piece) ** 2, [*best[start][1], (piece, True)]))
        best.append(max(choices, key=lambda choice: choice[0]))
    marked = "".join(f" {piece} " if known else piece for piece, known in best[-1][1])
    return marked.split()


def _is_word(piece: str) -> bool:
    # Outside Han, a letter or two within a stretch spell a keyword only by chance.
    by_chance = len(piece) < 3 and max(piece) < "\u3400" and not min(piece) >= "\u30a1"
    found = (term for term in shipped().spelt(fold(piece)) if term.spelling == piece)
    return bool(roles(piece)) or any(term.kind == Kind.GRAMMAR or not by_chance for term in found)
