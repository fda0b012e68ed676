"""What the page's script needs to find any emoji, and to fill its card."""

from collections.abc import Iterator, Sequence
from functools import cache

import emoji as emoji_table

from fedmoji.common import lexicon, vectors, vocabulary
from fedmoji.server.estimates import Estimate
from fedmoji.server.report.cards import CardRow, Cards
from fedmoji.server.report.markup import harmless
from fedmoji.server.report.wording import shown

_NEAR_WORDS = 6


def lookup(favourites: Sequence[str], cards: Sequence[Cards]) -> dict[str, object]:
    """The emoji stand in the order that breaks a search's ties: the run's favourites, and then the world's.

    A row that many emoji share, such as that they are below the noise, is stored once.
    """
    numbers: dict[object, int] = {}
    rows: list[object] = []

    def number(row: CardRow) -> int:
        key = id(row) if row.figures else (row.heading, row.text)
        if key not in numbers:
            numbers[key] = len(rows)
            rows.append([harmless(row.heading), harmless(row.text), list(_figures(row)), row.over_time])
        return numbers[key]

    ranked = (each for each in lexicon.RANKING if each in vocabulary.INDEX)
    every = dict.fromkeys([*favourites, *ranked, *vocabulary.EMOJI, *(emoji for each in cards for emoji in each)])
    own = {emoji: [row for each in cards for row in each.get(emoji, ())] for emoji in every}
    entries = [[emoji, *_words(emoji), list(map(number, own[emoji]))] for emoji in every if emoji]
    return {"emoji": entries, "rows": rows, "aliases": vocabulary.two_tone()}


def _figures(row: CardRow) -> Iterator[list[object]]:
    for label, each in row.figures.items():
        yield [harmless(label), shown(each, row.form), *(_short(each) if each else ())]


def _short(estimate: Estimate) -> list[float]:
    """Enough to draw it."""
    return [float(f"{end:.3g}") for end in (estimate.value, estimate.low, estimate.high)]


@cache
def _words(emoji: str) -> tuple[str, str, str, str]:
    """Its name, its keywords, the words nearest to its description, and its short codes."""
    if emoji not in vocabulary.INDEX:
        return "", "", "", ""
    keywords = lexicon.KEYWORDS[vocabulary.INDEX[emoji]]
    near = [word for word, _ in vectors.nearest_words(emoji) if word not in keywords][:_NEAR_WORDS]
    codes = (code.strip(":") for code in emoji_table.EMOJI_DATA[emoji].get("alias", ()))
    return vocabulary.name(emoji), ", ".join(keywords), ", ".join(near), " ".join(codes)
