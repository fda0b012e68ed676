"""A message read by the rules of `fedmoji.common.characters`, as `fedmoji.client.words.spots` reads it."""

from collections.abc import Sequence

import numpy as np

from fedmoji.common import characters as rules
from fedmoji.common.onnx_graph import FLOAT, INTEGER, Value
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


def words_before(typed: Value) -> tuple[Value, Value]:
    """Whether the message ends in words, and its plain text. A number that is no code point is a space."""
    graph = typed.graph
    # As if after an emoji, so that an empty message is no special case.
    text = graph.joined([ord("😀")], typed.where((typed > -1) & (typed < POINTS), SPACE))

    def among(characters: str) -> Value:
        return by_character(matching(f"[{characters}]"), text)

    picture = among(rules.PICTURE) | (among(rules.KEY) & among(rules.KEY_MARK).following(False))
    written = ~(picture | among(rules.BLANK))
    opens = written & (~written.preceding(False) | (among(rules.SMALL).preceding(False) & among(rules.CAPITAL)))
    shifts = points_of(rules.lowered(every_character())) - np.arange(POINTS)
    lowered = text + by_character(shifts.astype(np.int32), text).to(INTEGER)
    spaced = graph.stack([text * 0 + SPACE, lowered], axis=1).only(graph.stack([opens, written], axis=1))
    return written.only(written | picture)[-1], spaced[-rules.CONTEXT :]


def nearest_words(plain: Value, known: Sequence[str]) -> tuple[Value, Value]:
    """The last words: the place of each in `known`, and what it counts. One that is unknown or denied counts 0."""
    graph, text = plain.graph, plain.graph.joined([SPACE], plain)
    letter, katakana, alone = (
        by_character(matching(each), text) for each in (rules.LETTER, f"[{rules.KATAKANA}]", f"[{rules.ALONE}]")
    )
    letter |= text.equals(ord(rules.APOSTROPHE)) & letter.preceding(False) & letter.following(False)
    goes_on = (letter & letter.preceding(False)) | (katakana & katakana.preceding(False))
    # The first space stands as a word, so that there is one.
    within = letter | katakana | alone | text.places().equals(0)
    reach = len(rules.CLOSENESS) + rules.DENIED
    first, last = (text.places().only(within & ~each)[-reach:] for each in (goes_on, goes_on.following(False)))

    listed = list(dict.fromkeys([*known, *sorted(rules.DENIALS)]))
    width = max(map(len, listed)) + 1  # so that a longer word is none of them
    spelled = windows(text, first, width).where((last - first + 1).reshape(-1, 1) > np.arange(width), 0)
    word = Strings(listed, width).of(spelled)
    counts = ~word.equals(MISSING) & (word < len(known))
    denies = graph.constant(np.array([*(each in rules.DENIALS for each in listed), False]))[word]
    for _ in range(rules.DENIED):
        denies = denies.preceding(False)
        counts &= ~denies
    closeness = graph.constant(np.pad(rules.CLOSENESS, (0, rules.DENIED))[::-1])[word.places() - word.size()]
    return word * counts.to(INTEGER), closeness * counts.to(FLOAT)
