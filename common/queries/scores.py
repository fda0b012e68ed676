"""The query that the statistics, the trait model and the keyboard all start from."""

import math
from typing import Annotated, ClassVar

from pydantic import Field

from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.queries.base import Classes, Query
from fedmoji.common.vocabulary import EMOJI
from fedmoji.common.wire import Name


class EmojiScores(Query):
    """A phone's score for each emoji: its share to the power 0.25, with all scaled to a norm of 1. Then its count.

    It writes them into the row of its class, or into a last row. With a `square_weight` the squares follow, in one row.
    """

    COUNT_WEIGHT: ClassVar[float] = 0.2

    label: Name | None = None
    classes: Classes = ()
    min_emoji_messages: Annotated[int, Field(ge=1, lt=2**31)] = 1
    square_weight: Annotated[float, Field(ge=0, le=1)] = 0

    @property
    def bound(self) -> float:
        return math.hypot(1, self.COUNT_WEIGHT, self.square_weight)

    @property
    def dimension(self) -> int:
        return (len(self.classes) + 1) * (len(EMOJI) + 1) + len(EMOJI) * bool(self.square_weight)


class TrainerScores(EmojiScores):
    audience: ClassVar[Audience] = Audience.TRAINERS
