"""The queries behind the population statistics.

Each states `bound`, a norm that no history can pass. With that as its clip norm, clipping biases nothing.
"""

import math
from typing import Annotated, ClassVar, Self

from pydantic import AfterValidator, Field, model_validator

from fedmoji.common.queries.base import Classes, Groups, Query
from fedmoji.common.vocabulary import EMOJI
from fedmoji.common.wire import Many, Name, ascending

MONTHS = 12 * 137  # from January 1970, past the last time that a history can hold
MAX_PERIODS = 240
MAX_CHOSEN = 320
MOST_PER_MESSAGE = 10  # a person's mean counts as at most this: no private interval can hold an unbounded mean
MOST_KINDS = 20  # a message with more kinds of emoji is a list, and has no pairs
SEASONS = 4  # of three months each, from December

PATTERNS = ("only", "single", "apart", "in_a_row", "repeated")
SENTIMENTS = ("positive", "negative", "faces", "hearts")


Fraction = Annotated[float, Field(ge=0, le=1)]
Chosen = Annotated[  # indices into the vocabulary
    Many[Annotated[int, Field(ge=0, lt=len(EMOJI))]],
    Field(min_length=1, max_length=MAX_CHOSEN),
    AfterValidator(ascending),
]
Edges = Annotated[  # the first month of each period, and the month after the last
    Many[Annotated[int, Field(ge=0, le=MONTHS)]],
    Field(min_length=2, max_length=MAX_PERIODS + 1),
    AfterValidator(ascending),
]


class Tally(Query):
    """A phone writes its `width` values into the row of everyone, the row of its class and the row of its group.

    The classes, and the groups, have a last row for the phones that are in none. Each copy is scaled by the root of
    its block's part of the budget, so the three together have the norm of one.
    """

    label: Name | None = None
    classes: Classes = ()
    group: Name | None = None
    groups: Groups = ()
    class_part: Fraction = 0
    group_part: Fraction = 0

    @property
    def width(self) -> int:
        raise NotImplementedError

    @property
    def bound(self) -> float:
        raise NotImplementedError

    @property
    def blocks(self) -> dict[str, tuple[int, float]]:
        """The rows and the scale of each block that has a part of the budget."""
        blocks = {
            "all": (1, 1 - self.class_part - self.group_part),
            "class": (len(self.classes) + 1, self.class_part),
            "group": (len(self.groups) + 1, self.group_part),
        }
        return {kind: (rows, math.sqrt(part)) for kind, (rows, part) in blocks.items() if part > 1e-9}

    @property
    def dimension(self) -> int:
        return self.width * sum(rows for rows, _ in self.blocks.values())

    @model_validator(mode="after")
    def _one_budget(self) -> Self:
        if self.class_part + self.group_part > 1:
            raise ValueError("the parts of the budget add up to more than one")
        return self


class Mean(Tally):
    """For means over people of `items` numbers from 0 to 1, in each of `periods`.

    The values are [period] whether the phone counts, then [period, item] its numbers, then [period, item] how far
    each is from 0 and 1. The last fit in the norm that the numbers leave over, so their variance costs nothing.
    """

    @property
    def items(self) -> int:
        return 1

    @property
    def periods(self) -> int:
        return 1

    @property
    def count_weight(self) -> float:
        raise NotImplementedError

    @property
    def width(self) -> int:
        return self.periods * (1 + 2 * self.items)


class Levels(Mean):
    """Numbers that are free of one another. Each x goes as y = 2x - 1 and 1 - y², which have a norm of at most 1."""

    @property
    def count_weight(self) -> float:
        return self.items**0.25  # the least error for a mean near 0 or 1

    @property
    def bound(self) -> float:
        return math.sqrt(self.periods * (self.items + self.count_weight**2))


class Shares(Mean):
    """Numbers that add up to at most 1. Each x goes as x and 2x(1 - x), whose squares add up to at most x."""

    @property
    def count_weight(self) -> float:
        return 0.3  # the least error for a share of about a tenth

    @property
    def bound(self) -> float:
        return math.sqrt(self.periods * (1 + self.count_weight**2))


class Dated(Mean):
    edges: Edges

    @property
    def periods(self) -> int:
        return len(self.edges) - 1


class Rate(Levels):
    """Of a phone with a message: the share of its messages that hold an emoji."""


class CappedRate(Tally):
    """The same share x, sent so that the usual phone takes little of the norm, and its mean is known more closely.

    The values are the count, y, e and y(1 - y). Up to the cap, y = (x - centre) / reach and e = 0. Past it, (y, e)
    turns along the unit circle so that reach * y + beyond * e is still x - centre, and the last value is 0. So the
    whole mean is there, with about the least noise that it can have. And y alone gives a lower bound with far less.
    """

    centre: Annotated[float, Field(ge=0, le=0.25)]
    count_weight: Annotated[float, Field(ge=0.01, le=0.9)]

    @property
    def reach(self) -> float:
        return max(0.225, 2 * self.centre)

    @property
    def cap(self) -> float:
        return self.centre + self.reach

    @property
    def beyond(self) -> float:
        return math.sqrt((1 - self.centre) ** 2 - self.reach**2)

    @property
    def radius(self) -> float:
        """The factor on the three values after the count."""
        return math.sqrt(1 - self.count_weight**2)

    @property
    def width(self) -> int:
        return 4

    @property
    def bound(self) -> float:
        return 1


class RateAbove(Levels):
    """Of a phone with a message: whether that share is above each threshold."""

    thresholds: Annotated[Many[Fraction], Field(min_length=1, max_length=32)]

    @property
    def items(self) -> int:
        return len(self.thresholds)


class Habits(Levels):
    """Of a phone with an emoji: its emoji per emoji message over MOST_PER_MESSAGE, then the share of each pattern."""

    @property
    def items(self) -> int:
        return 1 + len(PATTERNS)


class Sentiment(Levels):
    """Of a phone with an emoji: the share of its emoji that are of each of SENTIMENTS."""

    @property
    def items(self) -> int:
        return len(SENTIMENTS)


class EverUsed(Levels):
    """Of a phone with a message: whether it has typed each of these emoji."""

    emoji: Chosen

    @property
    def items(self) -> int:
        return len(self.emoji)


class UsedBeyond(Tally):
    """Of a phone with a message: its count, then whether it has typed each emoji, less the share expected to have.

    That leaves most phones far inside the bound. So it is asked with a smaller clip norm, under which someone who types
    many kinds of emoji counts for less.
    """

    COUNT_WEIGHT: ClassVar[float] = 1

    emoji: Chosen
    expected: Many[Fraction]

    @property
    def width(self) -> int:
        return 1 + len(self.emoji)

    @property
    def bound(self) -> float:
        return math.sqrt(self.COUNT_WEIGHT**2 + len(self.emoji))

    @model_validator(mode="after")
    def _one_each(self) -> Self:
        if len(self.expected) != len(self.emoji):
            raise ValueError("each emoji has one expected share")
        return self


class EmojiShares(Shares):
    """Of a phone with an emoji: each emoji's share of those that it typed."""

    emoji: Chosen | None = None  # None is the whole vocabulary

    @property
    def items(self) -> int:
        return len(self.emoji or EMOJI)


class RateOverTime(Dated, Levels):
    """`Rate`, within each period."""


class SharesOverTime(Dated, EmojiShares):
    """`EmojiShares`, within each period."""


class RootsOverTime(Tally):
    """[period] the count, then [period, emoji] the root of the emoji's share there, with the whole scaled to norm 1.

    So someone who wrote in many periods counts for less in each. Where most wrote in few, this has far less noise than
    `SharesOverTime`, whose bound allows for all.
    """

    COUNT_WEIGHT: ClassVar[float] = 0.25

    edges: Edges
    emoji: Chosen

    @property
    def periods(self) -> int:
        return len(self.edges) - 1

    @property
    def width(self) -> int:
        return self.periods * (1 + len(self.emoji))

    @property
    def bound(self) -> float:
        return 1


class Weekdays(Shares):
    """Of a phone with an emoji: the share of its emoji messages on each day of the week, from Monday."""

    @property
    def items(self) -> int:
        return 7


class Hours(Shares):
    """Of a phone with an emoji: the share of its emoji messages in each hour of the day."""

    @property
    def items(self) -> int:
        return 24


class Presence(Tally):
    """The same value in each period in which the phone has a message, with a norm of 1."""

    edges: Edges

    @property
    def width(self) -> int:
        return len(self.edges) - 1

    @property
    def bound(self) -> float:
        return 1


class Pairs(Tally):
    """How often two kinds of emoji share a message, in the whole history or in each season.

    For each season: the upper triangle of the chosen emoji, then for each of them the pairs that it is in, then all
    pairs. A phone's counts are scaled to a norm of 1 over the whole vocabulary, so that its weight is the same
    whichever emoji are chosen.
    """

    MARGIN_WEIGHT: ClassVar[float] = 0.35  # these sums are far larger than one pair's count, and bear more noise
    TOTAL_WEIGHT: ClassVar[float] = 0.05

    emoji: Chosen
    by_season: bool = False

    @property
    def seasons(self) -> int:
        return SEASONS if self.by_season else 1

    @property
    def width(self) -> int:
        return self.seasons * (math.comb(len(self.emoji), 2) + len(self.emoji) + 1)

    @property
    def bound(self) -> float:
        return 1
