"""The shipped index from words and phrases, in every language, to emoji.

Its terms are sorted by their folded spelling and compressed in blocks, so a query unpacks only the few that it needs.
"""

import json
import lzma
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import msgpack
import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from fedmoji.client.words.spelling import fold
from fedmoji.common.arrays import Floats, Integers, offsets
from fedmoji.common.vocabulary import EMOJI, INDEX

FILE = Path(str(files("fedmoji"))) / "keywords.safetensors"  # outside the folders of the volunteers' wheel
_BLOCK_TERMS = 2000
_LEVELS = 64


class Kind(IntEnum):
    KEYWORD = 0  # a name, a keyword, or a word of one
    RELATED = 1  # an English word that describes no emoji, with those nearest in meaning
    COMMON = 2  # a keyword that says little in a sentence, such as "good"
    GRAMMAR = 3  # such as "the": it tells the language, and counts only if it is all there is


class Term(NamedTuple):
    spelling: str
    language: str
    kind: Kind
    emoji: Integers  # places in `vocabulary.EMOJI`
    fits: Floats  # from 0 to 1


class Index:
    def __init__(self, path: Path) -> None:
        with safe_open(path, "numpy") as file:
            about, self._packed, self._starts = file.metadata(), file.get_tensor("blocks"), file.get_tensor("starts")
        self._firsts: list[str] = json.loads(about["firsts"])
        self.languages: list[str] = about["languages"].split()
        self._places = np.array([INDEX.get(sequence, -1) for sequence in about["emoji"].split()])
        self._block = lru_cache(64)(self._unpacked)

    def spelt(self, key: str) -> Iterator[Term]:
        """The terms that fold to `key`."""
        return self._between(key, key)

    def starting(self, key: str) -> Iterator[Term]:
        return self._between(key, key + "\U0010ffff")

    def _between(self, low: str, high: str) -> Iterator[Term]:
        for number in range(max(bisect_left(self._firsts, low) - 1, 0), bisect_right(self._firsts, high)):
            spellings, languages, kinds, starts, emoji, fits = self._block(number)
            for row in range(bisect_left(spellings, low, key=fold), bisect_right(spellings, high, key=fold)):
                part = slice(starts[row], starts[row + 1])
                yield Term(spellings[row], self.languages[languages[row]], Kind(kinds[row]), emoji[part], fits[part])

    def _unpacked(self, number: int) -> tuple[list[str], bytes, bytes, list[int], Integers, Floats]:
        packed = self._packed[self._starts[number] : self._starts[number + 1]]
        spellings, languages, kinds, *columns = msgpack.unpackb(lzma.decompress(packed.tobytes()))
        counts, high, low, levels = (np.frombuffer(column, np.uint8).astype(int) for column in columns)
        emoji = self._places[np.cumsum(256 * high + low) % len(self._places)]
        # An emoji that this version of the vocabulary lacks fits nothing.
        fits = np.where(emoji < 0, 0, levels / _LEVELS)
        return spellings.split("\n"), languages, kinds, offsets(counts).tolist(), emoji, fits


@cache
def shipped() -> Index:
    return Index(FILE)


def pack(terms: Iterable[Term]) -> bytes:
    """The content of an index. A term has at most 255 emoji."""
    ordered = sorted(terms, key=lambda term: (fold(term.spelling), term.spelling, term.language))
    languages = sorted({term.language for term in ordered})
    blocks = [ordered[start : start + _BLOCK_TERMS] for start in range(0, len(ordered), _BLOCK_TERMS)]
    packed = [_packed(block, languages) for block in blocks]
    tensors = {"blocks": np.frombuffer(b"".join(packed), np.uint8), "starts": offsets(np.array([*map(len, packed)]))}
    firsts = json.dumps([fold(block[0].spelling) for block in blocks], ensure_ascii=False)
    return bytes(save(tensors, {"firsts": firsts, "languages": " ".join(languages), "emoji": " ".join(EMOJI)}))


def _packed(block: list[Term], languages: list[str]) -> bytes:
    # Neighbouring terms tend to have the same emoji, and a term's emoji to lie together, so steps are small.
    steps = np.diff(np.concatenate([term.emoji for term in block]), prepend=0) % len(EMOJI)
    columns: tuple[list[int], ...] = (
        [languages.index(term.language) for term in block],
        [term.kind for term in block],
        [len(term.emoji) for term in block],
        *(part.tolist() for part in np.divmod(steps, 256)),
        np.round(_LEVELS * np.concatenate([term.fits for term in block])).astype(int).tolist(),
    )
    content = msgpack.packb(["\n".join(term.spelling for term in block), *map(bytes, columns)])
    settings = {"id": lzma.FILTER_LZMA2, "dict_size": 1 << 18, "pb": 0}
    return lzma.compress(content, filters=[settings])
