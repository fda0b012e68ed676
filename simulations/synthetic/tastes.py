"""Which emoji people like, and which go together.

`popularity.csv` gives the common emoji a weight for each class, and most of them a community. The weights
are fitted so that the phones reproduce the study's figures (see `study.py`). The rest is a long tail.
"""

import csv
import hashlib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from emoji import EMOJI_DATA

from fedmoji.common.arrays import Integers
from fedmoji.common.vocabulary import EMOJI, INDEX
from fedmoji.simulations.synthetic.chance import Urns, coarse
from fedmoji.simulations.synthetic.people import CLASSES, LANGUAGES, Language
from fedmoji.simulations.synthetic.year import MOMENTS, MONTH, SEASONAL, SEASONS, TRENDS

KINDS = 1356
_TAIL_VERSION = 5  # of Unicode Emoji: later releases add emoji, and must not change the population
_TAIL_WEIGHT = 4.0  # all weights are about percentages
_FLAG_WEIGHT = 0.4
_LIKED = 3.0

_ROWS = list(csv.DictReader(files(__package__).joinpath("popularity.csv").read_text("utf-8").splitlines()))
POPULARITY = tuple({row["emoji"]: float(row[name]) for row in _ROWS} for name in CLASSES)
COMMUNITIES = {
    name: frozenset(row["emoji"] for row in _ROWS if row["community"] == name)
    for name in dict.fromkeys(row["community"] for row in _ROWS)
    if name
}
# Emoji that leave their community for a season's company.
DRIFTING = tuple(emoji for emoji in SEASONAL if any(emoji in members for members in COMMUNITIES.values()))
# By falling mutual information between the class and having used the emoji.
TELLING = ("👭", "🎂", "🎉", "💃", "🎈", "🌸", "💅", "👯", "🦄", "💄")
LEANING_MALE = ("⚽", "🚬", "♂️", "🎮", "🏈")

ALONE = -1


@dataclass(frozen=True, eq=False)
class Tastes:
    urns: Urns
    everyday: Integers  # by class and language: an urn
    timely: Integers  # by hour of the year: the urn of its occasions and trends
    timely_below: Integers  # by hour of the year: the coarse draw below which a message opens from that urn
    company: Integers  # by class, month and emoji: the urn of its companions, or ALONE


@cache
def tastes() -> Tastes:
    urns: list[dict[str, float]] = []

    def add(urn: dict[str, float]) -> int:
        urns.append(urn)
        return len(urns) - 1

    tail = _tail()
    everyday = np.array(
        [[add(_spoken(common | tail, language)) for language in LANGUAGES.values()] for common in POPULARITY]
    )

    company = np.full((len(CLASSES), 13, len(EMOJI)), ALONE, np.int16)
    for gender, common in enumerate(POPULARITY):
        for members in COMMUNITIES.values():
            company[gender][:, [INDEX[emoji] for emoji in members]] = add(
                {emoji: common[emoji] for emoji in sorted(members)}
            )
    for season in SEASONS:
        guests = [INDEX[emoji] for emoji in season.weights]
        company[np.ix_(range(len(CLASSES)), list(season.months), guests)] = add(season.weights)

    occasions = SEASONS + MOMENTS
    calendar = np.column_stack([MONTH, *(occasion.lasts for occasion in occasions)])
    codes = np.ravel_multi_index(tuple(calendar.T), calendar.max(axis=0) + 1)
    _, firsts, situation_of = np.unique(codes, return_index=True, return_inverse=True)
    timely = []
    for month, *lasting in calendar[firsts].tolist():
        urn = {emoji: first + (last - first) * (month - 1) / 11 for emoji, (first, last) in TRENDS.items()}
        for occasion, lasts in zip(occasions, lasting, strict=True):
            if lasts:
                urn |= {emoji: urn.get(emoji, 0) + weight for emoji, weight in occasion.weights.items()}
        timely.append(add(urn))
    shares = np.array([sum(urns[number].values()) for number in timely])
    return Tastes(Urns.of(urns), everyday, np.array(timely)[situation_of], coarse(shares)[situation_of], company)


def _tail() -> dict[str, float]:
    """The rare emoji, the same for both classes, on a power law in an arbitrary but fixed order."""
    named = {*POPULARITY[0], *TRENDS, *(language.flag for language in LANGUAGES.values())}
    named |= {emoji for occasion in SEASONS + MOMENTS for emoji in occasion.weights}
    rare = sorted(
        (emoji for emoji in EMOJI if EMOJI_DATA[emoji]["E"] <= _TAIL_VERSION and emoji not in named),
        # Flags and joined sequences come last, or they would be half of the emoji that show up.
        key=lambda emoji: (len(emoji.rstrip("\ufe0f")) > 1, hashlib.sha256(emoji.encode()).digest()),
    )[: KINDS - len(named)]
    weights = (np.arange(len(rare)) + 120.0) ** -2
    return dict(zip(rare, (_TAIL_WEIGHT * weights / weights.sum()).tolist(), strict=True))


def _spoken(weights: dict[str, float], language: Language) -> dict[str, float]:
    liked = {emoji: _LIKED * weights[emoji] for emoji in language.likes.split()}
    return weights | liked | {language.flag: _FLAG_WEIGHT}
