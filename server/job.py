"""What an engine hands the ServerApp, and what it gets back."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Protocol

from fedmoji.common import vocabulary
from fedmoji.common.errors import UserError
from fedmoji.common.plan import Declared, Plan
from fedmoji.common.progress import Progress, silent
from fedmoji.common.roster import Roster
from fedmoji.server.agenda import Agenda
from fedmoji.server.record import Source
from fedmoji.server.result import Result
from fedmoji.server.settings import Settings
from fedmoji.server.study import Study

NAMES_DELTA = 0.1  # the part of δ for finding classes


class NameFinder(Protocol):
    """A simulation's way to the classes that it was not told, commonest first, at this cost in ρ and δ."""

    def __call__(self, column: str, rho: float, delta: float) -> tuple[str, ...]: ...


@dataclass(frozen=True)
class Outcome:
    result: Result
    study: Study
    plan: Plan


@dataclass(frozen=True)
class Job:
    settings: Settings
    agenda: Agenda
    roster: Roster
    source: Source
    finished: Callable[[Outcome], None] = lambda outcome: None
    checkpoint: Path | None = None  # where to keep the sums so far; the run goes on from one that is there
    transcript: BinaryIO | None = None
    wait: float = 600  # seconds to wait for a quorum of nodes at the start
    patience: float = 60  # seconds that a node may take over one reply
    progress: Progress = silent
    find_names: NameFinder | None = None

    @property
    def simulated(self) -> bool:
        return self.source in ("synthetic", "table")

    def plan(self) -> Plan:
        settings, undeclared = self.settings, self.agenda.undeclared
        if undeclared and self.find_names is None:
            raise UserError(
                f"a real federation must be told the values of “{undeclared[0]}”: add `classes=A,B`, or for a group "
                "`groups=A,B`"
            )
        return Plan(
            run=os.urandom(32),
            roster=self.roster.fingerprint,
            vocabulary=vocabulary.DIGEST,
            epsilon=settings.epsilon,
            delta=settings.delta * (1 - NAMES_DELTA if undeclared else 1),
            trust=settings.trust,
            seeded=settings.seed is not None,
            holdout=settings.holdout,
            labels=tuple(Declared(label=each.name, classes=tuple(each.classes or ())) for each in self.agenda.labels),
            code=tuple(self.agenda.code),
            period=settings.days,
        )
