"""Tables in a graph, of characters and of strings. A text is a vector of code points."""

import re
import sys
from collections.abc import Sequence
from functools import cache

import numpy as np

from fedmoji.common.arrays import Integers, Mask
from fedmoji.common.onnx_graph import INTEGER, Value

SPACE, POINTS = ord(" "), sys.maxunicode + 1
MISSING = -1

_PAGE = 128
_PRIME = 2**31 - 1


@cache
def every_character() -> str:
    return np.arange(POINTS, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")


def points_of(characters: str) -> Integers:
    return np.frombuffer(characters.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.int64)


@cache
def matching(expression: str) -> Mask:
    """For each code point."""
    found = np.zeros(POINTS, bool)
    for run in re.finditer(f"{expression}+", every_character()):
        found[run.start() : run.end()] = True
    return found


def by_character(table: np.ndarray, text: Value) -> Value:
    """`table` has an entry for each code point. Most of its pages are alike, and are stored once."""
    pages: dict[bytes, int] = {}
    page = np.array([pages.setdefault(each.tobytes(), len(pages)) for each in table.reshape(-1, _PAGE)], np.int16)
    start = text.graph.stored(page)[text / _PAGE].to(INTEGER) * _PAGE
    return text.graph.stored(np.frombuffer(b"".join(pages), table.dtype))[start + text % _PAGE]


def windows(text: Value, starts: Value, width: int) -> Value:
    """By start, the characters from there on. Beyond the end they are spaces."""
    return text.graph.joined(text, np.full(width, SPACE))[starts.reshape(-1, 1) + np.arange(width)]


class Strings:
    """A string is known by two random linear hashes, 62 bits in all.

    So a look-up among 2¹⁸ strings mistakes another for one of them once in 2⁴⁴ times, and no sum overflows.
    """

    def __init__(self, strings: Sequence[str], width: int) -> None:
        """None is longer than `width`."""
        self._factors = np.random.default_rng(0).integers(1, _PRIME, (2, width))
        points = np.array(strings, f"<U{width}").view("<u4").reshape(-1, width)
        high, low = self._factors @ points.T % _PRIME
        keys = high * _PRIME + low
        self._places = np.argsort(keys)
        self._keys = keys[self._places]

    def of_beginnings(self, rows: Value) -> Value:
        """For each row of characters and each length from 1, the place of the string that it begins with, or MISSING.

        Zeros after a string count for nothing.
        """
        return self._found(*(rows.graph("CumSum", rows * factors, -1) % _PRIME for factors in self._factors))

    def of(self, rows: Value) -> Value:
        """For each row, which is filled up with zeros."""
        return self._found(*(rows.graph("CumSum", rows * each, -1).column(-1) % _PRIME for each in self._factors))

    def _found(self, high: Value, low: Value) -> Value:
        graph, key = high.graph, high * _PRIME + low
        keys, at, left = graph.constant(self._keys), key * 0, len(self._keys)
        while left > 1:
            middle = at + left // 2
            at, left = at.where(keys[middle] > key, middle), left - left // 2
        return graph.stored(self._places.astype(np.int32))[at].to(INTEGER).where(keys[at].equals(key), MISSING)
