"""A typed text as words: its language, what each word says of each emoji, and which words are denied."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from fedmoji.client.words import matching, negation
from fedmoji.client.words.keywords import Kind, Term
from fedmoji.client.words.matching import Match, Way
from fedmoji.client.words.negation import Role
from fedmoji.client.words.prior import DELICATE
from fedmoji.client.words.spelling import is_unspaced, tokens
from fedmoji.client.words.text import words_of
from fedmoji.common.arrays import Floats
from fedmoji.common.vocabulary import EMOJI

_LAST_CHARACTERS, _LAST_WORDS, _LONGEST_PHRASE = 300, 32, 5
_CLAUSE_END = re.compile(r"[.,;:!?…\n。、，！？；،؟।]")
_WEIGHT = {Kind.KEYWORD: 1.0, Kind.RELATED: 0.7, Kind.COMMON: 0.35, Kind.GRAMMAR: 0.03}
_UNKNOWN_WEIGHT = 0.5
_CLEARLY_CLOSE = 0.7
_PHRASE_POWER = 0.5  # brings a fit nearer to 1: a whole phrase seldom matches by chance

# A language's odds are counted in words that it knows. A word of several is taken for English, then for one of these.
_WIDESPREAD = "ar bn de es fa fr hi id it ja ko nl pl pt ru th tr uk ur vi zh"
WIDESPREAD = frozenset(_WIDESPREAD.split())
_ODDS_PER_WORD = 2
_EVIDENCE = {Kind.RELATED: 0.7, Kind.GRAMMAR: 1.1}  # "tot" is typed more often as Dutch "until" than as German "dead"


@dataclass(eq=False)
class Word:
    spelling: str
    clause: int
    matches: list[Match] = field(default_factory=list)
    fits: Floats = field(default_factory=lambda: np.zeros(len(EMOJI)))
    weight: float = _UNKNOWN_WEIGHT
    best: Match | None = None
    endings: list[Term] = field(default_factory=list)  # what it may come to, if it is clearly unfinished
    role: Role | None = None
    idiom: Floats = field(default_factory=lambda: np.zeros(len(EMOJI)))  # by a phrase such as "no smoking"
    denied: bool = False

    @property
    def way(self) -> Way | None:
        return self.best.way if self.best else None


def understood(text: str) -> list[Word]:
    """The last words of a text. The very last may be unfinished."""
    words = _words(text)
    for word in words:
        word.matches = [*matching.same(word.spelling), *matching.forms(word.spelling), *matching.parts(word.spelling)]
    if words:
        words[-1].matches += matching.completions(words[-1].spelling)
    phrases = list(_phrases(words))
    odds = _languages(words, phrases)
    for word in words:
        _weigh(word, odds, alone=len(words) == 1)
    _weigh_phrases(phrases, odds)
    for clause in {word.clause for word in words}:
        _deny([word for word in words if word.clause == clause])
    return words


def _words(text: str) -> list[Word]:
    clauses = [tokens(words_of(clause)) for clause in _CLAUSE_END.split(text.rstrip()[-_LAST_CHARACTERS:])]
    pieces = [
        (piece, at) for at, clause in enumerate(clauses) for token in clause for piece in matching.segments(token)
    ]
    return [Word(*piece) for piece in pieces[-_LAST_WORDS:]]


def _phrases(words: list[Word]) -> Iterator[tuple[list[Word], Match]]:
    for start in range(len(words)):
        for end in range(start + 2, min(start + _LONGEST_PHRASE, len(words)) + 1):
            covered = words[start:end]
            if covered[0].clause != covered[-1].clause:
                break
            spellings = [word.spelling for word in covered]
            spelling = ("" if all(map(is_unspaced, spellings)) else " ").join(spellings)
            found = [*matching.same(spelling), *(matching.completions(spelling) if end == len(words) else ())]
            if len(covered) == 2 and min(map(len, spellings)) > 2:
                found += matching.same("".join(spellings))  # "good night" is listed as "goodnight"
            yield from ((covered, match) for match in found if match.term.kind == Kind.KEYWORD)


def _languages(words: list[Word], phrases: list[tuple[list[Word], Match]]) -> dict[str, float]:
    """The odds of each against the likeliest."""
    known: dict[str, float] = defaultdict(float)
    for word in words:
        best = dict.fromkeys(negation.roles(word.spelling), 1.0)
        for match in (*word.matches, *(match for covered, match in phrases if word in covered)):
            best[match.term.language] = max(best.get(match.term.language, 0), _evidence(match))
        for language, evidence in best.items():
            known[language] += evidence
    for language in known:
        known[language] -= 0 if language == "en" else 0.4 if language in WIDESPREAD else 0.65
    most = max(known.values(), default=0)
    return {language: math.exp(_ODDS_PER_WORD * (count - most)) for language, count in known.items()}


def _evidence(match: Match) -> float:
    return match.closeness * (1 if match.way is Way.SAME else 0.6) * _EVIDENCE.get(match.term.kind, 1)


def _weigh(word: Word, odds: dict[str, float], alone: bool) -> None:
    played = negation.roles(word.spelling)
    if played and odds[language := max(played, key=odds.__getitem__)] > 0.5 and not alone:
        word.role = played[language]
    if not word.matches:
        return
    best = max(word.matches, key=lambda match: odds[match.term.language] * _evidence(match))
    likeliest = odds[best.term.language]
    # A word that the text's language lacks may be borrowed, but what merely looks like a foreign word is chance.
    as_a_loan = 0.95 if (best.term.language, best.term.kind) == ("en", Kind.KEYWORD) else 0.6
    borrowed = max(likeliest, as_a_loan if best.way is Way.SAME and len(word.spelling) > 3 else 0.25)
    word.best, word.weight = best, _WEIGHT[Kind.GRAMMAR if word.role else best.term.kind]
    # Only of English are enough words known to tell a broken one.
    if best.way is not Way.SAME and best.term.language == "en":
        word.endings = [term for term, way, _ in word.matches if way is Way.COMPLETION and term.language == "en"]
    for match in word.matches:
        term = match.term
        trust = match.closeness * borrowed * min(odds[term.language] / likeliest, 1) * _beside(match, best, alone)
        sure = match.closeness >= _CLEARLY_CLOSE and match.way is not Way.PART
        sure &= alone or (trust > 0.5 and (match.way is Way.SAME or len(word.spelling) > 5))
        np.maximum.at(word.fits, term.emoji, trust * term.fits * (sure | ~DELICATE[term.emoji]))


def _beside(match: Match, best: Match, alone: bool) -> float:
    """How much another reading counts, where the word is one as it stands."""
    if best.term.kind == Kind.GRAMMAR and not alone:
        return 0
    if best.way is not Way.SAME:
        return 1 if match.way is best.way else 0.8
    same_language = match.term.language == best.term.language
    if match.way is Way.SAME:
        return 1 if match.closeness >= best.closeness or alone else 0.5
    if match.way is Way.FORM:
        # The English index has the forms of its words already.
        return 0.9 * (same_language and best.term.language != "en" and best.term.kind != Kind.GRAMMAR)
    # An English stub such as "chi" is more often the start of a word than one itself.
    stub = best.term.kind == Kind.RELATED and len(best.term.spelling) <= 3
    return (0.5 if alone else 0.8 * stub) * (same_language and match.way is Way.COMPLETION)


def _weigh_phrases(phrases: list[tuple[list[Word], Match]], odds: dict[str, float]) -> None:
    trusted = []
    for covered, (term, way, closeness) in phrases:
        finished = way is Way.COMPLETION and _is_whole(covered[-1], term.language)
        if (trust := closeness * odds[term.language] * (0.6 if finished else 1)) > 0.3:
            trusted.append((covered, term, trust))
            if way is Way.COMPLETION and not finished and trust > 0.65:
                covered[-1].endings.append(term._replace(spelling=term.spelling.split()[-1]))
    # A phrase says more than its words: "hot dog".
    for word in {word for covered, _, trust in trusted if trust > 0.65 for word in covered}:
        word.fits *= 0 if word.weight == _WEIGHT[Kind.GRAMMAR] else 0.6
        word.weight = max(word.weight, _WEIGHT[Kind.COMMON])
    for covered, term, trust in trusted:
        denies = any(word.role in (Role.BEFORE, Role.AFTER) for word in covered)
        for word in covered:
            np.maximum.at(word.idiom if denies else word.fits, term.emoji, trust * term.fits**_PHRASE_POWER)


def _is_whole(word: Word, language: str) -> bool:
    listed = (term for term, way, _ in word.matches if way is Way.SAME and term.kind != Kind.RELATED)
    return len(word.spelling) > 1 and any(term.language == language for term in listed)


def _deny(clause: list[Word]) -> None:
    telling = [word.weight > _WEIGHT[Kind.GRAMMAR] and bool(word.fits.any()) for word in clause]
    for place in negation.denied([word.role for word in clause], telling):
        clause[place].denied = True
