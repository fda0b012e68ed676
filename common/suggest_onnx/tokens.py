"""A plain text as an encoder's tokens, as `fedmoji.client.words.tokenizer` cuts it."""

import unicodedata
from dataclasses import dataclass

import numpy as np

from fedmoji.common import characters as rules
from fedmoji.common.arrays import Integers
from fedmoji.common.encoders.pieces import LONGEST_PIECE, Pieces, Unigram, WordPiece
from fedmoji.common.onnx_graph import DOUBLE, INTEGER, Graph, Value
from fedmoji.common.suggest_onnx.lookup import (
    MISSING,
    POINTS,
    SPACE,
    Strings,
    by_character,
    every_character,
    matching,
    points_of,
    windows,
)

_ITSELF, _NOTHING = -1, -2  # in a character's spelling
_UNKNOWN, _FIRST, _LAST = -3, -2, -1  # places among the tokens kept
_IMPOSSIBLE = -1e30


@dataclass(frozen=True, eq=False)
class Tokens:
    kept: Integers  # the encoder's tokens that a plain text can give
    of_text: Value  # as places among those, of which some count from the end


def tokens_of(plain: Value, pieces: Pieces, most: int) -> Tokens:
    graph, (spellings, spelling) = plain.graph, _spellings(pieces)
    unchanged, changed = (spellings == _ITSELF).any(axis=1)[spelling], set(map(chr, spellings[spellings >= 0]))
    written = {each for each in set("".join(pieces.tokens)) if each in changed or unchanged[ord(each)]}
    usable = {piece: token for piece, token in pieces.tokens.items() if written.issuperset(piece)}
    kept = np.array([*usable.values(), pieces.unknown, pieces.first, pieces.last])

    spelled = graph.stored(spellings)[by_character(spelling, plain)].to(INTEGER)
    spelled = plain.reshape(-1, 1).where(spelled.equals(_ITSELF), spelled).only(~spelled.equals(_NOTHING))
    text = graph.joined([SPACE], spelled, [SPACE])
    text = text.only(~(text.equals(SPACE) & text.equals(SPACE).preceding(False)))

    # By start and length. The last start is the closing space, which is in no piece.
    found = Strings(list(usable), LONGEST_PIECE).of_beginnings(windows(text, text.places(), LONGEST_PIECE))
    doublings = (rules.CONTEXT * spellings.shape[1] + 2).bit_length()
    if isinstance(pieces, WordPiece):
        cut = _longest_first(pieces, text, found, doublings)
    else:
        cut = _likeliest(pieces, kept, found, doublings)
    return Tokens(kept, graph.joined([_FIRST], cut[2 - most :], [_LAST]))


def _spellings(pieces: Pieces) -> tuple[np.ndarray, np.ndarray]:
    """The different spellings, and which is each code point's. One that no plain text holds is a space."""
    rows: dict[tuple[int, ...], int] = {(SPACE,): 0}

    def row_of(character: str) -> int:
        row = tuple(_ITSELF if each == character else ord(each) for each in pieces.spelled(character))
        return rows.setdefault(row, len(rows))

    every, spelling = every_character(), np.zeros(POINTS, np.int32)
    possible = ~matching(f"[{rules.BLANK}{rules.PICTURE}]") & (points_of(rules.lowered(every)) == np.arange(POINTS))
    categories = np.array(list(map(unicodedata.category, every)), "<U2")
    for alike in (categories == each for each in ("Cn", "Co")):  # unassigned and private, which most code points are
        spelling[alike & possible] = row_of(every[alike.argmax()])
        possible &= ~alike
    spelling[possible] = [row_of(every[point]) for point in np.flatnonzero(possible).tolist()]
    width = max(map(len, rows))
    return np.array([row + (_NOTHING,) * (width - len(row)) for row in rows], np.int32), spelling


def _longest_first(pieces: WordPiece, text: Value, found: Value, doublings: int) -> Value:
    graph, places, end = text.graph, text.places(), text.size() - 1
    lengths = (~found.equals(MISSING)).to(INTEGER) * np.arange(1, LONGEST_PIECE + 1)
    extra = graph("ArgMax", lengths.to(DOUBLE), axis=1, keepdims=0)  # characters after the first, or 0 if none fits
    starts = _visited(graph("Min", places + extra + 1, end), graph.constant(0), end, doublings)
    token = found.reshape(-1)[starts * LONGEST_PIECE + extra[starts]]

    opens = text[starts].equals(SPACE)
    word = graph("CumSum", opens.to(INTEGER), 0)
    spaces = places.only(text.equals(SPACE))
    fails = token.equals(MISSING) | (spaces[word] - spaces[word - 1] > pieces.longest_word + 1)
    unknown = graph("ScatterElements", spaces * 0, word, fails.to(INTEGER), reduction="add")[word] > 0
    return token.where(~unknown, _UNKNOWN).only(opens | ~unknown)


def _likeliest(pieces: Unigram, kept: Integers, found: Value, doublings: int) -> Value:
    graph, places = found.graph, found.column(0).places()
    # By end, and from the longest piece to the shortest. Nothing ends at 0, and no score stands before it.
    lengths = np.arange(LONGEST_PIECE, 0, -1)
    starts = graph("Max", places.reshape(-1, 1) - lengths, 0)
    ending = found.reshape(-1)[starts * LONGEST_PIECE + (lengths - 1)]
    ending = ending.where(~ending.equals(MISSING), np.where(lengths == 1, _UNKNOWN, MISSING))
    scores = np.array(pieces.scores, np.float32)[kept]
    scores[MISSING] = _IMPOSSIBLE
    scored = graph.constant(scores)[ending].to(DOUBLE)

    step = Graph("viterbi")
    best, offered = (step.input(name, DOUBLE, [LONGEST_PIECE]) for name in ("best_before", "offered"))
    sums = best + offered
    step.output("best_after", step.joined(best[1:], step("ReduceMax", sums)), DOUBLE, [LONGEST_PIECE])
    step.output("sums", sums, DOUBLE, [LONGEST_PIECE])
    at_first = graph.stored(np.where(lengths == 1, 0, _IMPOSSIBLE))
    _, sums = graph.several(
        2, "Scan", at_first, graph.joined(scored[1:], scored[:1]), num_scan_inputs=1, body=step.finished()
    )
    choice = places * LONGEST_PIECE + graph("ArgMax", sums, axis=1, keepdims=0).preceding(0)

    ends = _visited(starts.reshape(-1)[choice], places.size() - 1, graph.constant(0), doublings)
    token = ending.reshape(-1)[choice[ends[ends.size() - 1 - ends.places()]]]
    return token.only(~(token.equals(_UNKNOWN) & token.equals(_UNKNOWN).preceding(False)))


def _visited(jump: Value, start: Value, end: Value, doublings: int) -> Value:
    """The places from `start` to before `end`, where each leads to its `jump`, and `end` to itself."""
    path = start.reshape(1)
    for _ in range(doublings):
        path = jump.graph.joined(path, jump[path])
        path, jump = path.only(~path.equals(end)), jump[jump]
    return path
