"""Text as an encoder's tokens. `fedmoji.common.suggest_onnx.tokens` does the same in a graph."""

import math
from functools import lru_cache, partial

from fedmoji.common.encoders.pieces import LONGEST_PIECE, MAX_TOKENS, Pieces, Unigram, WordPiece

_REMEMBERED = 2**16


class Tokenizer:
    def __init__(self, pieces: Pieces) -> None:
        cut = partial(_longest_first, pieces) if isinstance(pieces, WordPiece) else partial(_likeliest, pieces)
        self._pieces = pieces
        self._spelled, self._cut = lru_cache(_REMEMBERED)(pieces.spelled), lru_cache(_REMEMBERED)(cut)

    def __call__(self, text: str, most: int = MAX_TOKENS) -> list[int]:
        """Of a long text the end counts: it was typed last."""
        words = "".join(map(self._spelled, text)).split()
        tokens = [token for word in words[-most:] for token in self._cut(f" {word}")]
        return [self._pieces.first, *tokens[2 - most :], self._pieces.last]


def _longest_first(pieces: WordPiece, word: str) -> list[int]:
    if len(word) - 1 > pieces.longest_word:
        return [pieces.unknown]
    tokens = []
    while word:
        piece = word[:LONGEST_PIECE]
        while piece and piece not in pieces.tokens:
            piece = piece[:-1]
        if not piece:
            return [pieces.unknown]
        tokens.append(pieces.tokens[piece])
        word = word[len(piece) :]
    return tokens


def _likeliest(pieces: Unigram, word: str) -> list[int]:
    """By Viterbi's algorithm. A tie goes to the longer last piece."""
    best = [(0.0, 0, 0)]  # for each end: the score, and the start and the token of the last piece
    for end in range(1, len(word) + 1):
        best.append((-math.inf, 0, 0))
        for start in range(max(end - LONGEST_PIECE, 0), end):
            token = pieces.tokens.get(word[start:end], pieces.unknown if start == end - 1 else None)
            if token is not None and (score := best[start][0] + pieces.scores[token]) > best[end][0]:
                best[end] = score, start, token
    tokens, end = list[int](), len(word)
    while end:
        _, end, token = best[end]
        if token != pieces.unknown or tokens[-1:] != [token]:
            tokens.append(token)
    return tokens[::-1]
