"""The queries for a question: what to measure, of whom and when. Each vector has a norm of 1 at most by its build."""

import math
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from fedmoji.common import ranks
from fedmoji.common.choices import MAX_PERIODS
from fedmoji.common.labels import MAX_GROUPS, Bins
from fedmoji.common.moments import Layout
from fedmoji.common.plan import Day
from fedmoji.common.queries.base import Query
from fedmoji.common.queries.own import MAX_CROSSED, Breakdown
from fedmoji.common.vocabulary import EMOJI
from fedmoji.common.wire import Many, Name, Wire, ascending

MAX_PAIRS = 2 * MAX_PERIODS


def _in_turn(spans: tuple[tuple[int, int], ...]) -> tuple[tuple[int, int], ...]:
    if any(first > last for first, last in spans) or any(one[1] >= later[0] for one, later in pairwise(spans)):
        raise ValueError("give the periods in order, and let none overlap")
    return spans


Spans = Annotated[Many[tuple[Day, Day]], Field(max_length=MAX_PERIODS), AfterValidator(_in_turn)]  # both days included
Labels = Annotated[Many[Breakdown], Field(max_length=MAX_CROSSED)]


class Measure(Wire):
    """A number for one person and one period, kept within its bounds."""

    kind: Literal["share", "rate", "used", "slang", "function"]
    emoji: Annotated[Many[Annotated[int, Field(ge=0, lt=len(EMOJI))]], AfterValidator(ascending)] = ()  # or any
    function: Name | None = None
    plain: bool = True  # whether messages without emoji count
    of_sharers: bool = False  # whether only the phones that share their words have a value
    low: float = 0
    high: float = 1

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not 0 < self.high - self.low < math.inf:
            raise ValueError("the bounds must rise")
        if (self.kind == "function") != bool(self.function):
            raise ValueError("a function is named if it is the measure, and only then")
        return self


class Selection(Wire):
    """Which phones and which of their messages are measured, and in which cells. What is empty leaves out nothing."""

    by: Labels = ()
    joined: Spans = ()  # further cells, by the day of a phone's first message
    where: Labels = ()  # a phone must be in one of the classes of each
    periods: Spans = ()
    hours: Annotated[Many[Annotated[int, Field(ge=0, lt=24)]], AfterValidator(ascending)] = ()
    weekdays: Annotated[Many[Annotated[int, Field(ge=0, lt=7)]], AfterValidator(ascending)] = ()

    @property
    def shape(self) -> tuple[int, ...]:
        """Of the cells, of which a phone is in one at most."""
        return (*(len(each.classes) for each in self.by), *([len(self.joined)] if self.joined else []))

    @property
    def period_count(self) -> int:
        return len(self.periods) or 1


class Question(Query):
    """A phone writes `width` values into the row of its cell, so more cells cost no more."""

    measure: Measure
    selection: Selection = Selection()

    @property
    def width(self) -> int:
        raise NotImplementedError

    @property
    def dimension(self) -> int:
        return math.prod(self.selection.shape) * self.width

    @property
    def code(self) -> tuple[str, ...]:
        return (self.measure.function,) if self.measure.function else ()

    @property
    def reads_words(self) -> bool:
        return self.measure.kind == "slang" or self.measure.of_sharers


class QuestionMoments(Question):
    """See `common.moments`. `numbers` are the places in `by` of the labels that have a slope."""

    pairs: Annotated[Many[tuple[int, int]], Field(max_length=MAX_PAIRS)] = ()
    numbers: Annotated[Many[Annotated[int, Field(ge=0)]], AfterValidator(ascending)] = ()

    @property
    def layout(self) -> Layout:
        return Layout(self.selection.period_count, self.pairs, len(self.numbers))

    @property
    def width(self) -> int:
        return self.layout.width

    @model_validator(mode="after")
    def _possible(self) -> Self:
        by = self.selection.by
        if not all(0 <= first < second < self.selection.period_count for first, second in self.pairs):
            raise ValueError("a pair is of two periods, in order")
        if not all(at < len(by) and Bins.among(by[at].classes).finite for at in self.numbers):
            raise ValueError("a slope needs a label whose bins all have two ends")
        return self


class QuestionBins(Question):
    """In each period, a one in the bin of the phone's value. `cuts` are where the second and the later bins begin."""

    cuts: Annotated[Many[float], Field(max_length=MAX_GROUPS), AfterValidator(ascending)]

    @property
    def width(self) -> int:
        return self.selection.period_count * (len(self.cuts) + 1)


class QuestionRanks(Question):
    """In each period, the step of the phone's value. See `common.ranks`."""

    @property
    def width(self) -> int:
        return self.selection.period_count * ranks.STEPS
