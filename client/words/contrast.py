"""The emoji that would say the opposite of a text. Keywords and encoders alike put opposites close together."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files

import numpy as np

from fedmoji.client.words.keywords import shipped
from fedmoji.client.words.phrase import Word
from fedmoji.common.arrays import Floats, Mask
from fedmoji.common.lexicon import FACE, KEYWORDS, SENTIMENT
from fedmoji.common.vocabulary import EMOJI

_CLEAR_FEELING = 0.25
# What a denied feeling comes to, in the index's words: "not happy" is short of grief, and "not bad" of joy.
_INSTEAD = {1: ("unhappy", "disappointed"), -1: ("relieved", "okay")}


def if_denied(word: Word) -> Floats:
    """A denied feeling calls for the opposite one. A denied thing is still the subject: "no pizza left"."""
    if not (feeling := _feeling(word)):
        return word.fits
    sure = word.fits.max() * (1 - word.idiom.max() / 2)  # "don't know" is listed as a whole
    fits = np.zeros(len(EMOJI))
    for term in (term for key in _INSTEAD[feeling] for term in shipped().spelt(key) if term.language == "en"):
        np.maximum.at(fits, term.emoji, term.fits * sure)
    return fits


def contradicting(words: list[Word], fits: Floats) -> Mask:
    """Those of a feeling that the text denies, and those opposed to the ones that fit best, as night is to morning."""
    barred, sharp = np.zeros(len(EMOJI), bool), fits**4
    for one, other in _opposites():
        if sharp[one].sum() > max(sharp.sum() / 4, sharp[other].sum()):
            barred |= other
    for word in words:
        if word.denied and (feeling := _feeling(word)):
            barred |= (feeling * SENTIMENT >= _CLEAR_FEELING) | (FACE & (word.fits > word.fits.max() / 2))
    # What the text also says in so many words stays: "tired this morning".
    for word in words:
        for said in (word.idiom, *([word.fits] if word.weight > 0.5 and not word.denied else [])):
            barred &= said <= 0.8 * said.max()
    return barred


def _feeling(word: Word) -> int:
    """1 or -1 where the word's best emoji are clearly glad or sad, and else 0."""
    mean = np.average(SENTIMENT, weights=word.fits**4)
    return int(np.sign(mean)) if abs(mean) >= _CLEAR_FEELING else 0


@cache
def _opposites() -> list[tuple[Mask, Mask]]:
    """Model-written pairs of English keywords. They hold between emoji, and so in every language."""

    def tagged(keywords: Iterable[str]) -> Mask:
        return ~np.array([*map(set(keywords).isdisjoint, KEYWORDS)])

    pairs = []
    for line in (files("fedmoji.client.words") / "opposites.tsv").read_text("utf-8").splitlines()[1:]:
        one, other = (tagged(cell.split()) for cell in line.split("\t"))
        pairs += [(one & ~other, other & ~one), (other & ~one, one & ~other)]
    return pairs
