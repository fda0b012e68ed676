"""An emoji's meaning, from the words around it: Lesk's method, with cosines in place of shared words.

The cosines are the encoder's. Without it, they are between the emoji that the keywords of two texts call for.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from fedmoji.client.words.phrase import understood
from fedmoji.client.words.search import encoded_if_possible, keyword_fits
from fedmoji.client.words.text import split
from fedmoji.common.arrays import Floats
from fedmoji.common.lexicon import KEYWORDS
from fedmoji.common.vectors import Ranking, unit
from fedmoji.common.vocabulary import INDEX, name

# Another meaning must beat the usual one by this much, and reach a cosine that unrelated words seldom do.
USUAL_LEAD = 0.02
LEAST_FIT = 0.2
_NAMING = 4  # words, of a meaning in use


@dataclass(frozen=True)
class Reading:
    """One emoji of a text."""

    emoji: str
    context: str
    meanings: Ranking  # likeliest first, each with its cosine to the context: 0 where there is none


def read(text: str, in_use: Mapping[str, Sequence[str]] | None = None) -> list[Reading]:
    """`in_use` has some emoji's nearest words in a population. They make one more meaning, which is the usual one."""
    emoji, stretches = split(text)
    meanings = {sequence: _meanings(sequence, (in_use or {}).get(sequence, ())) for sequence in emoji}
    around = contexts(stretches)
    asked = [(sequence, context) for sequence, context in zip(emoji, around, strict=True) if context]
    phrases = (phrase for sequence, _ in asked for signals in meanings[sequence].values() for phrase in signals)
    vectors = _vectors([*dict.fromkeys([*filter(None, around), *phrases])])
    return [
        Reading(sequence, context, _ranked(meanings[sequence], context, vectors))
        for sequence, context in zip(emoji, around, strict=True)
    ]


def contexts(stretches: list[str]) -> list[str]:
    """For each emoji, the words that it comments on. Emoji in a row share theirs.

    Those are the words before it, unless the text opens with an emoji and closes with words, as a list does.
    The last emoji also takes the words that follow.
    """
    spoken = [stretch for stretch in stretches if stretch]
    if not spoken:
        return [""] * (len(stretches) - 1)
    passed = np.cumsum([bool(stretch) for stretch in stretches[:-1]], dtype=int)
    if stretches[-1] and not stretches[0]:
        return [spoken[count] for count in passed]
    if stretches[-1] and len(spoken) > 1:
        spoken[-2] += f" {spoken[-1]}"
    return [spoken[max(count - 1, 0)] for count in passed]


def senses(sequence: str) -> dict[str, tuple[str, ...]]:
    """Each meaning with the phrases that signal it, the usual one first."""
    return listed().get(sequence) or keyword_senses(sequence)


def keyword_senses(sequence: str) -> dict[str, tuple[str, ...]]:
    return dict.fromkeys((name(sequence), *KEYWORDS[INDEX[sequence]]), ())


@cache
def listed() -> dict[str, dict[str, tuple[str, ...]]]:
    """The model-labelled senses of emoji that have several. CLDR's keywords are single words, and lack slang."""
    table: dict[str, dict[str, tuple[str, ...]]] = {}
    for line in (files("fedmoji.client.words") / "senses.tsv").read_text("utf-8").splitlines()[1:]:
        emoji, meaning, signals = line.split("\t")
        for sequence in emoji.split():
            table.setdefault(sequence, {})[meaning] = tuple(signals.split(", "))
    return table


def _meanings(sequence: str, in_use: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """Each with all the phrases that speak for it."""
    found = {f"in use: {', '.join(in_use[:_NAMING])}": (" ".join(in_use[:_NAMING]), *in_use)} if in_use else {}
    return found | {meaning: (meaning, *signals) for meaning, signals in senses(sequence).items()}


def _vectors(texts: list[str]) -> dict[str, Floats]:
    rows = encoded_if_possible(texts) if texts else None
    return dict(
        zip(texts, [unit(keyword_fits(understood(text))) for text in texts] if rows is None else rows, strict=True)
    )


def _ranked(signalled: dict[str, tuple[str, ...]], context: str, vectors: dict[str, Floats]) -> Ranking:
    meanings = list(signalled)
    if not context:
        return [(meaning, 0.0) for meaning in meanings]
    scores = np.array([max(vectors[one] @ vectors[context] for one in signals) for signals in signalled.values()])
    order = np.argsort(-scores, kind="stable").tolist()
    if scores.max() < max(scores[0] + USUAL_LEAD, LEAST_FIT):
        order.sort(key=lambda row: row != 0)
    return [(meanings[row], float(scores[row])) for row in order]
