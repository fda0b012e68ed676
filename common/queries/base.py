"""What every query states: how long its vector is, the norm it is clipped to, and whose data it reads."""

from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from fedmoji.common.labels import MAX_CLASSES, MAX_GROUPS
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.wire import LARGEST, Many, Name, Wire

MAX_DIMENSION = 2**22

Classes = Annotated[Many[Name], Field(max_length=MAX_CLASSES)]
Groups = Annotated[Many[Name], Field(max_length=MAX_GROUPS)]


class Query(Wire):
    """The node clips whatever a phone answers to `clip_norm`, so no query can get its own sensitivity wrong."""

    audience: ClassVar[Audience] = Audience.EVERYONE
    travels_alone: ClassVar[bool] = False  # where many in one bundle would take a node's memory

    clip_norm: Annotated[float, Field(ge=1 / LARGEST, le=LARGEST)] = 1.0

    @property
    def dimension(self) -> int:
        raise NotImplementedError

    @property
    def code(self) -> tuple[str, ...]:
        """The names of the users' code that it runs."""
        return ()

    @property
    def reads_words(self) -> bool:
        """No other query is given them."""
        return False

    @model_validator(mode="after")
    def _fits_a_message(self) -> Self:
        if not 1 <= self.dimension <= MAX_DIMENSION:
            raise ValueError(f"a query has 1 to {MAX_DIMENSION:,} values")
        return self
