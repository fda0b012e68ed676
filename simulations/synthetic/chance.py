"""Counter-based randomness: a draw is a function of a key and a counter, never of the draws before it.

That is what makes a phone the same in any batch. It is not cryptographic, and no privacy rests on it.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from fedmoji.common.arrays import Floats, Integers, Words
from fedmoji.common.vocabulary import INDEX


def branch(keys: Words, counters: Integers) -> Words:
    """Output number `counters` of the SplitMix64 generators (Steele et al. 2014) seeded with `keys`."""
    words = keys + (counters.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    words ^= words >> np.uint64(30)
    words *= np.uint64(0xBF58476D1CE4E5B9)
    words ^= words >> np.uint64(27)
    words *= np.uint64(0x94D049BB133111EB)
    words ^= words >> np.uint64(31)
    return words


def stream(keys: Words, purpose: str) -> Words:
    """New keys, independent of those for any other purpose."""
    return branch(keys, np.frombuffer(hashlib.sha256(purpose.encode()).digest()[:8], "<u8"))


def uniform(words: Words) -> Floats:
    """Strictly between 0 and 1."""
    return ((words >> np.uint64(12)).view(np.int64) + 0.5) * 2.0**-52


def normal(words: Words) -> Floats:
    return ndtri(uniform(words))


def quarters(words: Words) -> Floats:
    """Four rows of coarse uniforms, of 16 bits each, for the price of one draw."""
    return (np.ascontiguousarray(words.astype("<u8", copy=False).view("<u2").reshape(-1, 4).T) + 0.5) / 2**16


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
        points = urn.astype(np.int64, copy=False) << 32 | (words >> np.uint64(32)).view(np.int64)
        return self.emoji[np.searchsorted(self.ends, points, side="right")]
