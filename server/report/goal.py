"""A form that says what it takes to reach a target, over tables of ε against the number of phones."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import ClassVar

from markupsafe import Markup

from fedmoji.server.report.elements import Element
from fedmoji.server.report.markup import as_data


@dataclass(frozen=True)
class Step:
    """One ε with one cohort."""

    holds: float  # the worst mean at this ε or any larger one
    worst: float  # of its own repeats
    words: str


@dataclass(frozen=True)
class Ladder:
    """A metric under one trust."""

    name: str
    unit: str  # in which a reader types the target
    scale: float  # from the metric to that unit
    target: float  # to begin with, in that unit
    is_error: bool  # so that less is better
    steps: Mapping[str, Sequence[Step]]  # by cohort, and then by rising ε
    short: Mapping[str, str]  # by cohort, what to say if no step reaches the target


@dataclass(frozen=True, eq=False)
class Goal(Element):
    template: ClassVar = "blocks", "goal"

    ladders: Sequence[Ladder]

    @property
    def data(self) -> Markup:
        return as_data([asdict(each) for each in self.ladders])
