"""A query made of other queries, which then cost one message and one release together."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.queries.base import Query
from fedmoji.common.wire import Many, Wire

MAX_PARTS = 512


class Part(Wire):
    kind: Annotated[str, Field(max_length=200)]
    body: bytes
    weight: Annotated[float, Field(gt=0, le=1)]

    @classmethod
    def of(cls, query: Query, weight: float) -> Self:
        return cls(kind=_name(type(query)), body=query.encode(), weight=weight)

    @cached_property
    def query(self) -> Query:
        """Of a kind that is loaded already. A name never imports anything."""
        kind = next((each for each in _kinds(Query) if _name(each) == self.kind), None)
        if kind is None or kind.travels_alone:
            raise ValueError("a part is of no known kind, or of one that travels alone")
        return kind.decode(self.body)


class Bundle(Query):
    """The parts' vectors end to end, each clipped to its own norm and then scaled so that this norm is its weight.

    The squares of the weights should add up to 1: past that, the node clips the whole.

    Most phones stay well inside a norm that was set for the most extreme history. A `filler` takes what a phone has
    left of the whole norm, and is scaled down to fit. So it adds no noise and no bias to the parts.
    """

    travels_alone: ClassVar[bool] = True

    parts: Annotated[Many[Part], Field(min_length=1, max_length=MAX_PARTS)]
    filler: Part | None = None

    @property
    def members(self) -> tuple[Part, ...]:
        return (*self.parts, self.filler) if self.filler else self.parts

    @property
    def dimension(self) -> int:
        return sum(part.query.dimension for part in self.members)

    @property
    def code(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for part in self.members for name in part.query.code))

    @property
    def reads_words(self) -> bool:
        return any(part.query.reads_words for part in self.members)

    @model_validator(mode="after")
    def _one_role(self) -> Self:
        if any(part.query.audience not in (Audience.EVERYONE, self.audience) for part in self.members):
            raise ValueError("a part is for another role")
        return self


class TrainersBundle(Bundle):
    audience: ClassVar[Audience] = Audience.TRAINERS


class EvaluatorsBundle(Bundle):
    audience: ClassVar[Audience] = Audience.EVALUATORS


def _name(kind: type[Query]) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def _kinds(base: type[Query]) -> Iterator[type[Query]]:
    for kind in base.__subclasses__():
        yield kind
        yield from _kinds(kind)
