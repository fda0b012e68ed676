"""The emoji that fit some words, in any language: by keywords, and by the encoder where it is installed.

A name counts more than a keyword, and a phrase more than its words. The last word may be unfinished, case and accents
do not matter, and compounds come apart. One rule for endings serves all languages, so it sometimes joins unrelated
words. A denied feeling gives the opposite one, a denied thing stays, and the opposite of what fits best is left out.
The lists of negations, opposites and set phrases are model-written.
"""

import sys
from collections.abc import Sequence
from functools import cache

import numpy as np

from fedmoji.client.words import encoder
from fedmoji.client.words.contrast import contradicting, if_denied
from fedmoji.client.words.matching import Way
from fedmoji.client.words.phrase import Word, understood
from fedmoji.client.words.prior import DELICATE, PRIOR
from fedmoji.client.words.spelling import is_unspaced
from fedmoji.client.words.text import words_of
from fedmoji.common.arrays import Floats
from fedmoji.common.errors import UserError
from fedmoji.common.vectors import Ranking, described, description_texts, unit
from fedmoji.common.vocabulary import EMOJI

_LEAST_SAID = 0.7  # so that a sentence of little but grammar fits nothing well
_COMPANY_SHARE = 0.15
_ENCODER_SHARE = 0.45


def emoji_for_text(text: str, count: int, *, encoded: bool = True) -> Ranking:
    """Best first, each with its fit from 0 to 1. Empty if nothing is known of the words."""
    words = understood(text)
    if not words:
        return []
    fits = keyword_fits(words)
    if encoded and _is_more_than_a_keyword(words) and (meant := _meant(_finished(text, words))) is not None:
        # A language is no reason for its country's flag.
        meant[DELICATE & (fits < fits.max() / 2 + 1e-9)] /= 2
        fits = (1 - _ENCODER_SHARE) * fits + _ENCODER_SHARE * meant
    fits = _in_company(fits) * PRIOR
    fits[contradicting(words, fits)] = 0
    best = np.argsort(-fits, kind="stable")[:count]
    return [(EMOJI[place], float(fits[place])) for place in best if fits[place] > 0]


def keyword_fits(words: list[Word]) -> Floats:
    """For each emoji, the weighted mean of what the words say of it."""
    if not words:
        return np.zeros(len(EMOJI))
    fits = np.array([np.maximum(word.idiom, if_denied(word) if word.denied else word.fits) for word in words])
    weights = np.array([word.weight for word in words])
    return np.asarray(weights @ fits / max(weights.sum(), _LEAST_SAID * (len(words) > 1)))


def _is_more_than_a_keyword(words: list[Word]) -> bool:
    """The index knows a lone word better than the encoder does, and is ready far sooner."""
    return len(words) > 1 or words[0].way not in (Way.SAME, Way.COMPLETION) or not words[0].fits.any()


def _finished(text: str, words: list[Word]) -> str:
    """For the encoder, which takes "birt" for a bird."""
    typed, last = words_of(text).lower(), words[-1]
    if not last.endings or is_unspaced(last.spelling):
        return typed
    fits = keyword_fits(words)
    likeliest = max(last.endings, key=lambda term: (term.fits * fits[term.emoji]).max(initial=0))
    return f"{typed.rpartition(' ')[0]} {likeliest.spelling}"


def _meant(text: str) -> Floats | None:
    if (encoded := encoded_if_possible([text])) is None:
        return None
    centre, descriptions = _centred_descriptions()
    return np.asarray(np.maximum(descriptions @ unit(encoded[0] - centre), 0))


def encoded_if_possible(texts: Sequence[str]) -> Floats | None:
    """None without the extra, or where its model cannot be had. That is tried, and said, only once."""
    return encoder.encode(texts) if encoder.installed() and _can_load() else None


@cache
def _can_load() -> bool:
    try:
        encoder.loaded("multilingual")
    except UserError as error:
        print(f"Going by keywords alone. {error}", file=sys.stderr)
        return False
    return True


@cache
def _centred_descriptions() -> tuple[Floats, Floats]:
    rows = description_texts().matrix
    return rows.mean(axis=0), unit(rows - rows.mean(axis=0))


def _centre(fits: Floats) -> Floats:
    """Of the emoji that fit best."""
    return unit(fits**4 @ described().matrix)


def _in_company(fits: Floats) -> Floats:
    """Favours the emoji that are like the best ones (Rocchio 1971), which also fills a short list with kindred ones."""
    likeness = np.maximum(described().matrix @ _centre(fits), 0)
    likeness[DELICATE & (fits == 0)] = 0
    return np.asarray((1 - _COMPANY_SHARE) * fits + _COMPANY_SHARE * fits.max() * likeness**2)
