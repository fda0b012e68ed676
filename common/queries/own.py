"""The queries that run a user's own function on each history. See `common.code`."""

import math
from typing import Annotated, Self

from pydantic import Field, model_validator

from fedmoji.common.queries.base import MAX_DIMENSION, Groups, Query
from fedmoji.common.wire import Many, Name, Wire

MAX_CROSSED = 8


class Breakdown(Wire):
    label: Name
    classes: Annotated[Groups, Field(min_length=1)]


class InCells(Query):
    """A phone writes `width` values into the row of its classes in `by`, so more cells cost no more.

    One with no emoji message, or with none of some label's classes, is left out.
    """

    function: Name
    by: Annotated[Many[Breakdown], Field(max_length=MAX_CROSSED)] = ()

    @property
    def width(self) -> int:
        raise NotImplementedError

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(each.classes) for each in self.by)

    @property
    def dimension(self) -> int:
        return math.prod(self.shape) * self.width

    @property
    def code(self) -> tuple[str, ...]:
        return (self.function,)


class Vector(InCells):
    """The `size` numbers that the function gives, scaled down to the clip norm if they pass it."""

    size: Annotated[int, Field(ge=1, le=MAX_DIMENSION)]

    @property
    def width(self) -> int:
        return self.size


class Moments(InCells):
    """The function's number, kept within its bounds and mapped to y in -1 to 1, as 1, y and 1 - y². The norm is √2."""

    low: float
    high: float

    @property
    def width(self) -> int:
        return 3

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if not 0 < self.high - self.low < math.inf:
            raise ValueError("the bounds must rise")
        return self
