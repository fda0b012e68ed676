"""What a sweep covers, and the trials that it is made of."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

from pydantic import SkipValidation

from fedmoji.common.errors import UserError
from fedmoji.common.plan import Trust
from fedmoji.server.agenda import Agenda, Tasks
from fedmoji.simulations.populations import Phones
from fedmoji.simulations.simulation import require_phones
from fedmoji.simulations.tradeoff.grid import Grid

FEDERATED = "fedmoji"
NO_PRIVACY = math.inf  # the ε of a trial without noise


class Point(NamedTuple):
    model: str  # FEDERATED, or a baseline
    trust: Trust
    epsilon: float
    phones: int


class Trial(NamedTuple):
    point: Point
    repeat: int  # which split into trainers and evaluators


# By task, then by metric.
Measured = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Sweep(Grid):
    """Shows what privacy costs: whole runs over ε, trust and the number of phones, each scored exactly.

    A sweep over real data is itself not private. With `out`, one that was interrupted goes on where it stopped.
    """

    phones: SkipValidation[Phones]
    tasks: SkipValidation[Tasks]
    _: KW_ONLY

    def __post_init__(self) -> None:
        super().__post_init__()
        require_phones(self.phones)
        object.__setattr__(self, "tasks", Agenda.of(self.tasks).weights)
        if not self.holdout and any(task.holds_out for task in self.tasks):  # type: ignore[union-attr]
            raise UserError("`holdout=`: 0 leaves nobody to score a model on; give a fraction such as 0.2")

    def federated(self, phones: int) -> list[Point]:
        private = [Point(FEDERATED, trust, epsilon, phones) for trust in self.trusts for epsilon in self.epsilons]
        return [Point(FEDERATED, Trust.NONE, NO_PRIVACY, phones), *private]
