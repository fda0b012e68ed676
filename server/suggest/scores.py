"""How good the suggestions are, as result.json holds it."""

from pydantic import PositiveInt

from fedmoji.common.arrays import Floats
from fedmoji.common.choices import DateJoin
from fedmoji.server.estimates import fraction
from fedmoji.server.findings import Figure, Record


class Hits(Record):
    top_1: Figure
    top_5: Figure

    @classmethod
    def of(cls, outcomes: Floats, sigma: float) -> "Hits":
        """From the noisy sums of first, shown and missed."""
        return cls(
            top_1=fraction(outcomes, [True, False, False], sigma), top_5=fraction(outcomes, [True, True, False], sigma)
        )


class Scored(Hits):
    evaluators: Figure
    recent: Hits  # of the row of recently used emoji


class Evaluation(Scored):
    parts: dict[str, Scored]


class Shape(Record):
    date: DateJoin
    emoji: PositiveInt
    weights: PositiveInt
    rounds: PositiveInt
    local_steps: PositiveInt


class FirstRows(Record):
    """What an empty history is offered, the date aside."""

    all: list[str]
    classes: dict[str, list[str]]
    groups: dict[str, list[str]]


class Trained(Evaluation):
    holdout: float
    model: Shape
    first_row: FirstRows
