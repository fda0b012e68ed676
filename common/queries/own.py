"""The query that is a user's own function of each history. See `common.code`."""

import math
from typing import Annotated

from pydantic import Field

from fedmoji.common.queries.base import MAX_DIMENSION, Groups, Query
from fedmoji.common.wire import Many, Name, Wire

MAX_CROSSED = 8


class Breakdown(Wire):
    label: Name
    classes: Annotated[Groups, Field(min_length=1)]


class Vector(Query):
    """The `size` numbers that the function gives, scaled down to the clip norm if they pass it.

    A phone writes them into the row of its classes in `by`, so more cells cost no more. One with no emoji message, or
    with none of some label's classes, is left out.
    """

    function: Name
    size: Annotated[int, Field(ge=1, le=MAX_DIMENSION)]
    by: Annotated[Many[Breakdown], Field(max_length=MAX_CROSSED)] = ()

    @property
    def dimension(self) -> int:
        return math.prod(len(each.classes) for each in self.by) * self.size

    @property
    def code(self) -> tuple[str, ...]:
        return (self.function,)
