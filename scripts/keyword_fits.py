"""How well each term fits each emoji, for build_keywords.py."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, takewhile

import numpy as np
import snowballstemmer
from build_vectors import encode_english
from keyword_sources import KEYWORD, NAME, Description
from scipy import sparse

from fedmoji.client.words.spelling import is_unspaced, tokens
from fedmoji.common import vectors
from fedmoji.common.arrays import Floats
from fedmoji.common.lexicon import COUNTRY
from fedmoji.common.vocabulary import EMOJI, name

Fits = dict[str, dict[int, float]]  # for each term, its emoji

IN_PHRASE = 0.35  # for one word of a keyword
HEAD = 0.1  # more for the last word of an English name: a "love letter" is a letter
AGREEMENT = 0.2  # of its fit, from each further place that lists the term
LONGEST_PHRASE, LONGEST_ENGLISH_PHRASE = 3, 5
# An English fit also has the term's cosines with the description and with the name, and its translations' fits.
LISTED, DESCRIPTION, NAMED, TRANSLATED = 0.5, 0.4, 0.2, 0.8
OTHER_FORM, SYNONYM = 0.5, 0.4  # of the fit of "egg", for "eggs"; of "clown", for "buffoon"
LEAST_COSINE, LEAST_FOR_FLAG, MOST_RELATED = 0.3, 0.45, 6
LEAST_TRANSLATED = 0.1
LEAST_OVERLAP, BORROWED, MOST_BORROWED = 0.5, 0.35, 4


def listed_fits(described: dict[int, Description], common: set[str], english: bool) -> Fits:
    fits: Fits = defaultdict(dict)
    whole = {phrase for description in described.values() for phrase, _ in description.phrases}
    longest = LONGEST_ENGLISH_PHRASE if english else LONGEST_PHRASE
    for place, description in described.items():
        found = defaultdict(set)
        for phrase, fit in [*((one, NAME) for one in description.names), *description.phrases]:
            words = tokens(phrase)
            if 0 < len(words) <= longest:
                found[" ".join(words)].add(fit)
            parts = [part for word in words for part in (word, *inner_words(word, whole)) if part not in common]
            if COUNTRY[place]:  # "Korea" names a country, and the "Buenos" of Buenos Aires does not
                parts = [part for part in parts if fit == NAME and len(part) > 4]
            for part in parts if len(words) > 1 or len(parts) > 1 else ():
                # The shorter a name, the more each of its words says.
                in_name = KEYWORD + 0.3 / max(len(parts), 2) + HEAD * (english and part == head(words))
                found[part].add(in_name if fit == NAME else IN_PHRASE)
        for term, values in found.items():
            fits[term][place] = max(values) + english * AGREEMENT * (sum(values) - max(values))
    return fits


def head(words: list[str]) -> str:
    """Of an English name such as "smiling face with halo"."""
    before = takewhile(lambda word: word not in ("with", "of", "in", "on", "at"), words)
    return [words[0], *(word for word in before if word not in ("face", "button", "sign", "symbol"))][-1]


def inner_words(word: str, known: set[str]) -> Iterator[str]:
    """In a script without spaces, the keywords that a longer one begins or ends with."""
    if is_unspaced(word):
        shortest = 2 if word >= "\u3400" else 3
        for length in range(shortest, len(word)):
            yield from known.intersection((word[:length], word[-length:]))


def weighed_english(fits: Fits, synonyms: dict[str, list[str]]) -> Fits:
    """With the English encoder's say, which also places the words that describe no emoji."""
    terms = sorted({*fits, *synonyms})
    stem, forms, apart = snowballstemmer.stemmer("english").stemWord, defaultdict(list), defaultdict(list)
    for term in fits:
        forms[stem(term)].append(term)
        apart[term.replace(" ", "")].append(term)  # "firetruck" is a "fire truck"
    encoded = encode_english(terms)
    of_description = centred_cosines(encoded, vectors.english_texts().matrix)
    of_name = centred_cosines(encoded, encode_english([name(sequence) for sequence in EMOJI]))
    weighed = {}
    for term, cosines, named in zip(terms, of_description, of_name, strict=True):
        listed = np.zeros(len(EMOJI))
        kin = dict.fromkeys(() if term in fits else fits.keys() & synonyms[term], SYNONYM)
        kin |= {form: 1 if form == term else OTHER_FORM for form in forms.get(stem(term), ())}
        kin |= dict.fromkeys(apart.get(term, ()), 1)
        for form, share in kin.items():
            places = list(fits[form])
            listed[places] = np.maximum(listed[places], share * np.array([*fits[form].values()]))
        near = np.flatnonzero(cosines >= np.where(COUNTRY, LEAST_FOR_FLAG, LEAST_COSINE))
        kept = np.union1d(np.flatnonzero(listed), near[np.argsort(-cosines[near])[:MOST_RELATED]])
        total = LISTED * listed[kept] + DESCRIPTION * cosines[kept] + NAMED * named[kept]
        weighed[term] = dict(zip(kept.tolist(), np.maximum(total, 0), strict=True))
    return weighed


def centred_cosines(encoded: Floats, rows: Floats) -> Floats:
    """What all words, or all emoji, have in common says nothing about any of them."""
    first, second = (vectors.unit(each - each.mean(axis=0)).astype(np.float32) for each in (encoded, rows))
    return first @ second.T


def with_translations(english: Fits, others: list[Fits]) -> Fits:
    """A word's translation is the term that tags most nearly the same emoji. Each language's has a vote.

    English CLDR does not list "explosion" for 💥, but many languages name it so.
    """
    own = as_matrix(english)
    votes = sparse.csr_array(own.shape)
    for other in map(as_matrix, others):
        nearest, overlap = best_overlaps(own, other)
        votes += sparse.diags_array(overlap**2 * TRANSLATED / len(others)) @ other[nearest]
    total = own + votes.multiply((own > 0) + (votes >= LEAST_TRANSLATED))
    # So that the best fit is near to what a keyword has in another language.
    best = np.maximum(total.max(axis=1).toarray().ravel(), 0.01)
    total = sparse.diags_array(np.minimum(best / 1.3, 1) ** 0.75 / best) @ total
    rows = zip(np.split(total.indices, total.indptr[1:-1]), np.split(total.data, total.indptr[1:-1]), strict=True)
    return {term: dict(zip(*map(list, row), strict=True)) for term, row in zip(english, rows, strict=True)}


def borrow(fits: Fits, english: Fits) -> None:
    """Lifts the best emoji of each term's English translation. German CLDR does not list "Liebe" for ❤️."""
    lenders = list(english.values())
    for own, nearest, overlap in zip(fits.values(), *best_overlaps(as_matrix(fits), as_matrix(english)), strict=True):
        if len(own) > 2 and overlap >= LEAST_OVERLAP:
            lent = lenders[nearest]
            for place in sorted(lent, key=lent.__getitem__, reverse=True)[:MOST_BORROWED]:
                if place in own or not COUNTRY[place]:
                    own[place] = min(own.get(place, IN_PHRASE / 2) + BORROWED * overlap * lent[place], 1)


def as_matrix(fits: Fits) -> sparse.csr_array:
    cells = [(fit, row, place) for row, found in enumerate(fits.values()) for place, fit in found.items()]
    values, rows, places = zip(*cells, strict=True)
    return sparse.csr_array((values, (rows, places)), (len(fits), len(EMOJI)))


def best_overlaps(rows: sparse.csr_array, others: sparse.csr_array) -> tuple[np.ndarray, Floats]:
    """For each row, which of the others has the highest cosine with it, and that cosine."""
    first, second = (sparse.diags_array((1e-9 + (m * m).sum(axis=1)) ** -0.5) @ m for m in (rows, others))
    cosines = first @ second.T
    spans = list(pairwise(cosines.indptr))
    best = np.array([start + cosines.data[start:end].argmax() if end > start else -1 for start, end in spans])
    return cosines.indices[best], np.where(best < 0, 0, cosines.data[best])
