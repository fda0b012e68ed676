"""Rebuilds common/data/word_list.tsv.gz. Run build_keywords.py first.

pip install wordfreq
python scripts/build_word_list.py
"""

import gzip
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import wordfreq

from fedmoji.client.words.keywords import Kind
from fedmoji.client.words.matching import same
from fedmoji.client.words.prior import PRIOR
from fedmoji.client.words.spelling import tokens
from fedmoji.client.words.spots import WORD
from fedmoji.common import lexicon
from fedmoji.common.vocabulary import EMOJI
from fedmoji.common.word_list import MARKS, TABLE

ENGLISH, OTHERS = 14_000, 1_200
LANGUAGES = "es pt fr de it nl pl ru uk tr ar fa hi bn id vi fil ko ja zh"
OTHERS_RANK = 8  # a word of another language stands where an English one so many times further down its list would
NO_PICTURE, ANY_PICTURE = 6.2, 4.6  # Zipf frequencies
ENGLISH_LEAD = 0.5
SURE_FIT, LEAST_STRENGTH = 0.8, 0.15

HEADER = """\
# A word, its Zipf frequency, and the emoji that it names. The frequencies are from wordfreq 3.1 by Robyn Speer, under
# CC BY-SA 4.0, as this file is. Its sources include SUBTLEX (Marc Brysbaert et al.; freely available), OpenSubtitles,
# Wikipedia, Google Books Ngrams, the Leeds Internet Corpus, ParaCrawl, Twitter and Reddit. The emoji are by
# Unicode's CLDR keywords.
"""


class Entry(NamedTuple):
    place: int
    language: str
    zipf: float


def entries() -> dict[str, list[Entry]]:
    """In the order of the list. A word of several languages has English first."""
    found = defaultdict(list, {mark: [Entry(0, "", 6.0)] for mark in MARKS})
    for language in ["en", *LANGUAGES.split()]:
        count, step = (ENGLISH, 1) if language == "en" else (OTHERS, OTHERS_RANK)
        frequencies = wordfreq.get_frequency_dict(language)
        for rank, entry in enumerate(wordfreq.top_n_list(language, count), 1):
            # Its words of Chinese and Japanese are several of ours.
            for word in WORD.findall(entry) if language in ("zh", "ja") else filter(WORD.fullmatch, [entry]):
                found[word].append(Entry(rank * step, language, wordfreq.freq_to_zipf(frequencies[entry])))
    for word in {word for keywords in lexicon.KEYWORDS for word in keywords if WORD.fullmatch(word) and word.islower()}:
        found.setdefault(word, [Entry(ENGLISH + 1, "en", wordfreq.zipf_frequency(word, "en"))])
    return dict(sorted(found.items(), key=lambda item: (min(item[1]).place, item[0])))


def named(word: str, own: list[Entry]) -> list[tuple[str, float]]:
    """The emoji that have it as a keyword in the language that uses it most. A very common word asks for no picture."""
    _, language, zipf = max(own, key=lambda entry: entry.zipf + ENGLISH_LEAD * (entry.language == "en"))
    fits = np.zeros(len(EMOJI))
    for term, _, closeness in same(" ".join(tokens(word))):
        if term.kind == Kind.KEYWORD and term.language.partition("_")[0] == language:
            np.maximum.at(fits, term.emoji, closeness * term.fits)
    fits *= PRIOR
    rare = min((NO_PICTURE - zipf) / (NO_PICTURE - ANY_PICTURE), 1)
    best = enumerate(np.argsort(-fits, kind="stable")[:2], 1)
    strengths = [(EMOJI[at], min(rare * (fits[at] / SURE_FIT) ** 3 / place, 1)) for place, at in best]
    return [each for each in strengths if each[1] > LEAST_STRENGTH]


def main() -> None:
    lines = (
        "\t".join([word, f"{own[0].zipf:.1f}", *(f"{emoji} {strength:.2f}" for emoji, strength in named(word, own))])
        + "\n"
        for word, own in entries().items()
    )
    TABLE.write_bytes(gzip.compress((HEADER + "".join(lines)).encode(), mtime=0))


if __name__ == "__main__":
    main()
