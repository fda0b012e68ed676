"""The public list of words. A phone counts these and no others, so no word of anyone's text can name anything."""

import gzip
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from scipy import sparse

from fedmoji.common.arrays import Floats, Integers
from fedmoji.common.vocabulary import EMOJI, INDEX

TABLE = Path(__file__).with_name("data") / "word_list.tsv.gz"
CREDIT = (
    "The word list is from wordfreq 3.1 by Robyn Speer, under CC BY-SA 4.0. Its sources include SUBTLEX (Marc "
    "Brysbaert et al.; freely available), OpenSubtitles, Wikipedia, Google Books Ngrams, the Leeds Internet Corpus, "
    "ParaCrawl, Twitter and Reddit. The emoji that words name are by CLDR's keywords, © Unicode, Inc., under "
    "the Unicode License v3."
)
MARKS = "!?…:@$"  # they count as words, since they tell of the emoji to come
# On the Zipf scale, where 3 is once in a million words, "love" has 5.8 and "the" 7.7.
_EMPTY, _FULL = 6.9, 4.9
_LEAST_WEIGHT = 0.1


@dataclass(frozen=True, eq=False)
class WordList:
    """Those that a cohort is likeliest to use come first."""

    words: tuple[str, ...]
    zipf: Floats  # in English, if it is a word of that
    named: sparse.csr_array  # by word and emoji: how surely the word names it, from 0 to 1

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: at for at, word in enumerate(self.words)}

    @cached_property
    def weights(self) -> Floats:
        """How much each word says. Without them, "the" and "to" would take most of a phone's norm."""
        return np.clip((_EMPTY - self.zipf) / (_EMPTY - _FULL), _LEAST_WEIGHT, 1)

    def columns_of(self, words: tuple[str, ...]) -> Integers:
        """For each word of the list, its place among these, or -1."""
        columns = np.full(len(self) + 1, -1)
        columns[[self.index.get(word, -1) for word in words]] = np.arange(len(words))
        return columns[:-1]


@cache
def word_list() -> WordList:
    rows = [line.split("\t") for line in gzip.decompress(TABLE.read_bytes()).decode().splitlines() if line[0] != "#"]
    cells = [
        (at, INDEX[emoji], float(strength))
        for at, (_, _, *named) in enumerate(rows)
        for emoji, strength in map(str.split, named)
        if emoji in INDEX
    ]
    word, emoji, strength = zip(*cells, strict=True)
    named = sparse.csr_array((strength, (word, emoji)), (len(rows), len(EMOJI)))
    return WordList(tuple(row[0] for row in rows), np.array([row[1] for row in rows], float), named)
