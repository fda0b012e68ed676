"""Which words of a clause are denied, by a model-written list of each language's negations."""

from collections import defaultdict
from collections.abc import Sequence
from enum import Enum
from functools import cache
from importlib.resources import files

from fedmoji.client.words.spelling import tokens

_REACH = 2  # telling words: "not feeling good"


class Role(Enum):
    BEFORE = "before"  # denies what follows, or what precedes if nothing does: "ich mag Katzen nicht"
    AFTER = "after"
    END = "end"  # of a denial: "not tired but happy", "can't stop laughing"


def roles(spelling: str) -> dict[str, Role]:
    """In each language where the word has one."""
    return _listed().get(spelling, {})


def denied(played: Sequence[Role | None], telling: Sequence[bool]) -> set[int]:
    """The places of the denied words, given each word's role and whether it says more than grammar."""

    def reached(places: range) -> list[int]:
        found = []
        for place in places:
            if played[place]:
                break
            if telling[place]:
                found.append(place)
        return found[:_REACH]

    places: set[int] = set()
    for place, role in enumerate(played):
        following, preceding = reached(range(place + 1, len(played))), reached(range(place - 1, -1, -1))
        if role is Role.BEFORE:
            places.update(following if place + 1 < len(played) else preceding[:1])
        elif role is Role.AFTER:
            places.update(preceding[:1])
    return places


@cache
def _listed() -> dict[str, dict[str, Role]]:
    table: dict[str, dict[str, Role]] = defaultdict(dict)
    for line in (files("fedmoji.client.words") / "negations.tsv").read_text("utf-8").splitlines()[1:]:
        language, *cells = line.split("\t")
        for role, cell in zip(Role, cells, strict=True):
            for spelling in tokens(cell):
                table[spelling][language] = role
    return dict(table)
