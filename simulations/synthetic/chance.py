"""Counter-based randomness: a draw is a function of a key and a counter, never of the draws before it.

That is what makes a phone the same in any batch. It is not cryptographic, and no privacy rests on it.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from fedmoji.common.arrays import Floats, Integers, Words
from fedmoji.common.vocabulary import INDEX

COARSE = (np.arange(2**16) + 0.5) / 2**16

_ONE = np.float64(1).view(np.uint64)
_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_GUIDE_BITS = 12
_UNDECIDED = 2**16 - 1


def branch(keys: Words, counters: Integers) -> Words:
    """Output number `counters` of the SplitMix64 generators (Steele et al. 2014) seeded with `keys`."""
    steps = counters.astype(np.int64, copy=False).view(np.uint64) + np.uint64(1)
    steps *= _GAMMA
    return _mixed(keys + steps)


def stream(keys: Words, purpose: str) -> Words:
    """New keys, independent of those for any other purpose."""
    return branch(keys, np.frombuffer(hashlib.sha256(purpose.encode()).digest()[:8], "<u8"))


def _mixed(words: Words) -> Words:
    shifted = words >> np.uint64(30)
    words ^= shifted
    words *= np.uint64(0xBF58476D1CE4E5B9)
    words ^= np.right_shift(words, np.uint64(27), out=shifted)
    words *= np.uint64(0x94D049BB133111EB)
    words ^= np.right_shift(words, np.uint64(31), out=shifted)
    return words


def uniform(words: Words) -> Floats:
    """Strictly between 0 and 1. The high bits are read as a float from 1 to 2, which is quicker than to convert."""
    bits = words >> np.uint64(12)
    bits |= _ONE
    values = bits.view(np.float64)
    values -= 1 - 2.0**-53
    return values


def normal(words: Words) -> Floats:
    return ndtri(uniform(words))


def quarters(words: Words) -> Integers:
    """Four rows of coarse draws, of 16 bits each, for the price of one. Each stands for its place in `COARSE`."""
    return words.astype("<u8", copy=False).view("<u2").reshape(-1, 4).T


def coarse(chance: Floats | float) -> Integers:
    """The coarse draws below this have that chance."""
    return np.ceil(np.multiply(chance, len(COARSE)) - 0.5).astype(np.int32)


@dataclass(frozen=True, eq=False)
class Urns:
    """Many distributions over emoji, end to end, so that one search draws from a different one each time."""

    ends: Integers  # the urn's number above bit 32, and below it the cumulative probability
    emoji: Integers

    @classmethod
    def of(cls, urns: Sequence[Mapping[str, float]]) -> "Urns":
        ends = []
        for number, urn in enumerate(urns):
            cumulative = np.cumsum(list(urn.values()))
            ends.append((number << 32) + np.rint(cumulative / cumulative[-1] * 2**32).astype(np.int64))
        return cls(np.concatenate(ends), np.array([INDEX[emoji] for urn in urns for emoji in urn], np.uint16))

    def draw(self, urn: Integers, words: Words) -> Integers:
        urn = urn.astype(np.int64, copy=False)
        drawn = self._guide.take(urn << _GUIDE_BITS | (words >> np.uint64(64 - _GUIDE_BITS)).view(np.int64))
        (undecided,) = (drawn == _UNDECIDED).nonzero()
        points = urn.take(undecided) << 32 | (words.take(undecided) >> np.uint64(32)).view(np.int64)
        drawn[undecided] = self.emoji.take(np.searchsorted(self.ends, points, side="right"))
        return drawn

    @cached_property
    def _guide(self) -> Integers:
        """For each short stretch of points, its emoji if it has only one (Chen and Asau 1974)."""
        stretch, within = np.divmod(self.ends, 1 << 32 - _GUIDE_BITS)
        guide = self.emoji.repeat(np.diff(stretch, prepend=0))
        guide[stretch[within > 0]] = _UNDECIDED
        return guide
