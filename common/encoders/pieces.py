"""An encoder's vocabulary, and how it spells each character. A piece that opens a word starts with a space.

Each character is spelled by itself, so that a graph can look it up in a table. The publisher's multilingual tokenizer
also joins a letter to an accent that is typed apart from it, and takes a typed "<s>" for its own token.
"""

import base64
import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np

MAX_TOKENS = 128  # what the models were made for
LONGEST_PIECE = 19  # characters

_IDEOGRAPHS = ("CJK UNIFIED IDEOGRAPH", "CJK COMPATIBILITY IDEOGRAPH")
_SPACE = "▁"
_UNKNOWN_PENALTY = 10  # SentencePiece's


@dataclass(frozen=True, eq=False)
class Vocabulary:
    tokens: dict[str, int]  # of each piece
    first: int
    last: int
    unknown: int


@dataclass(frozen=True, eq=False)
class WordPiece(Vocabulary):
    """A word is cut from the left, each time at the longest piece. If that fails, all of it is unknown."""

    longest_word: int

    def spelled(self, character: str) -> str:
        """As BERT does: in lower case, without accents, and with each punctuation mark and ideograph a word."""
        if unicodedata.category(character) in ("Cc", "Cf", "Co", "Cs") or character == "\ufffd":
            return " " * (character in "\t\n\r")
        bare = "".join(each for each in unicodedata.normalize("NFD", character) if unicodedata.category(each) != "Mn")
        return "".join(" " if each.isspace() else f" {each} " if _stands_alone(each) else each for each in bare.lower())


@dataclass(frozen=True, eq=False)
class Unigram(Vocabulary):
    """A word is cut so that its pieces' scores add up to the most. Unknown characters in a row are one token."""

    scores: list[float]  # of each token. They are float32, so they add up exactly and a tie is a tie in any sum
    trie: memoryview  # SentencePiece's double array, from a character's bytes to a place in `spellings`
    spellings: bytes

    def spelled(self, character: str) -> str:
        if unicodedata.category(character) == "Cs":
            return ""
        return "".join(" " if each.isspace() or each == _SPACE else each for each in self._normal(character))

    def _normal(self, character: str) -> str:
        at, unit = 0, self.trie[0]
        for byte in character.encode():
            at ^= _offset(unit) ^ byte
            if (unit := self.trie[at]) & 0x800000FF != byte:
                return character
        if not unit & 0x100:
            return character
        start = self.trie[at ^ _offset(unit)] & 0x7FFFFFFF
        return self.spellings[start : self.spellings.index(0, start)].decode()


Pieces = WordPiece | Unigram


def pieces_of(tokenizer: dict[str, Any]) -> Pieces:
    """From the content of a tokenizer.json."""
    model = tokenizer["model"]
    listed = model["vocab"]
    if model["type"] == "WordPiece":
        tokens = {piece[2:] if piece.startswith("##") else f" {piece}": token for piece, token in listed.items()}
        return WordPiece(tokens, listed["[CLS]"], listed["[SEP]"], listed["[UNK]"], model["max_input_chars_per_word"])
    tokens = {piece.replace(_SPACE, " "): token for token, (piece, _) in enumerate(listed)}
    scores = [score for _, score in listed]
    scores[model["unk_id"]] = min(scores) - _UNKNOWN_PENALTY
    table = base64.b64decode(tokenizer["normalizer"]["precompiled_charsmap"])
    end = 4 + int.from_bytes(table[:4], "little")
    trie = np.frombuffer(table[4:end], "<u4").astype(np.uint32).data
    own = {each["content"]: tokens.pop(each["content"]) for each in tokenizer["added_tokens"]}
    return Unigram(tokens, own["<s>"], own["</s>"], own["<unk>"], scores, trie, table[end:])


def _stands_alone(character: str) -> bool:
    if character.isascii():
        return not character.isalnum()
    return unicodedata.category(character)[0] == "P" or unicodedata.name(character, "").startswith(_IDEOGRAPHS)


def _offset(unit: int) -> int:
    return unit >> 10 << (8 if unit & 0x200 else 0)
