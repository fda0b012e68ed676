"""The test of a report's size, on noisy random projections of its shares (Talwar 2022).

The server projects the masked vector, and each helper its mask. Together they have the projection of the node's vector
plus noise, which is a Gaussian release like any other: one phone moves it by at most the matrix's spectral norm.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from fedmoji.common.arrays import Floats, Mask, Words
from fedmoji.common.privacy.stream import Stream, derive

ROWS = 32  # a value that wraps around passes each row at most half the time
SHARE = 0.015  # of a release's ρ

# Columns at a time, to stay in the processor's cache. So many values of 32 bits add up exactly in a float64, and so
# many entries in a float32.
_CHUNK = 2**13
_KEPT = 4  # chunks that stay floats
# An honest report passes this many variances in its sum of squares but for a chance of e^-20 (Hsu et al. 2012).
_SQUARES = ROWS + 2 * math.sqrt(20 * ROWS) + 2 * 20


def spectral_bound(dimension: int) -> float:
    """Which about 999 matrices in 1,000 keep."""
    return (math.sqrt(dimension) + math.sqrt(ROWS)) / math.sqrt(2) + 1


class Projection:
    """Its entries are -1, 0 and 1. With ±1 alone, 2**63 added to two values would always pass."""

    def __init__(self, coins: Sequence[bytes], dimension: int) -> None:
        """The first matrix from these coins that keeps the spectral bound, so privacy does not rest on the coins."""
        stream = Stream(derive(b"".join(coins), b"projection"))
        while True:
            words = stream.words(dimension).view(np.uint8).reshape(dimension, 8)
            self._chunks, gram = list[np.ndarray](), np.zeros((ROWS, ROWS))
            for start in range(0, dimension, _CHUNK):
                bits = np.unpackbits(words[start : start + _CHUNK].ravel()).view(np.int8).reshape(-1, 2 * ROWS)
                self._chunks.append(bits[:, :ROWS] - bits[:, ROWS:])
                entries = self._chunks[-1].astype(np.float32)
                gram += entries.T @ entries
            if np.linalg.eigvalsh(gram)[-1] <= (1 - 1e-9) * spectral_bound(dimension) ** 2:
                break
        self._chunks[:_KEPT] = (chunk.astype(float) for chunk in self._chunks[:_KEPT])

    @property
    def matrix(self) -> Floats:
        return np.concatenate(self._chunks, dtype=float).T

    def __call__(self, vectors: Words) -> Words:
        """Of each row, modulo 2**64. The two halves of a word go through BLAS as floats, which is exact."""
        total = np.zeros((len(vectors), ROWS), np.uint64)
        for start, chunk in zip(range(0, vectors.shape[1], _CHUNK), self._chunks, strict=True):
            part = np.ascontiguousarray(vectors[:, start : start + _CHUNK], "<u8").view("<u4")
            halves = np.concatenate([part[:, ::2], part[:, 1::2]], dtype=float)
            sums = (halves @ chunk.astype(float, copy=False)).astype(np.int64).view(np.uint64)
            total += sums[: len(vectors)] + (sums[len(vectors) :] << np.uint64(32))
        return total


projection = lru_cache(maxsize=1)(Projection)  # in a simulation, every party asks for the same


def passes(projected: Words, bounds: Floats, sigma: float) -> Mask:
    """Whether each row could come from a vector of its bound's norm, with this noise. An entry's variance is 1/2."""
    squares = np.square(projected.view(np.int64).astype(float)).sum(axis=1)
    return np.asarray(squares <= _SQUARES * (bounds**2 / 2 + sigma**2))


def largest_lies(bounds: Floats, sigma: float) -> Floats:
    """A vector of this norm next to never passes."""
    return 5 * np.hypot(bounds, 2 * sigma)
