"""The query for the cohort's size."""

from typing import Annotated

from pydantic import Field

from fedmoji.common.queries.base import Groups, Query
from fedmoji.common.wire import Many, Name, Wire

MAX_NAMED = 64  # labels in a plan, and pieces of code


class Declared(Wire):
    label: Name
    classes: Groups  # none where a simulation is to find them


class Size(Query):
    """One for a phone with any data: a phone with none is the neighbour that it must pass for.

    Then two cells for each label, with `label_weight` in the first for a phone in the label's first class, and in the
    second for a phone in any other.
    """

    labels: Annotated[Many[Declared], Field(max_length=MAX_NAMED)] = ()
    label_weight: Annotated[float, Field(ge=0, le=1)] = 0

    @property
    def dimension(self) -> int:
        return 1 + 2 * len(self.labels)
