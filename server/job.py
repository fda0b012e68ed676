"""What an engine hands the ServerApp, and what it gets back."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO, Protocol

from fedmoji.common import vocabulary
from fedmoji.common.errors import UserError
from fedmoji.common.names import fold
from fedmoji.common.plan import Plan
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.privacy.grid import MAX_NODE_PHONES
from fedmoji.common.progress import Progress, silent
from fedmoji.common.protocol import Ask
from fedmoji.common.queries.cohort import Declared
from fedmoji.common.roster import Roster
from fedmoji.server.agenda import Agenda
from fedmoji.server.earlier import Earlier
from fedmoji.server.inbox import Inbox
from fedmoji.server.journal import Begun, Rehearsed
from fedmoji.server.record import About, Source
from fedmoji.server.result import Result
from fedmoji.server.settings import Settings
from fedmoji.server.study import Study
from fedmoji.server.visit import require_stated

NAMES_DELTA = 0.1  # the part of δ for finding classes


class NameFinder(Protocol):
    """A simulation's way to the classes that it was not told, commonest first, at this cost in ρ and δ."""

    def __call__(self, column: str, rho: float, delta: float) -> tuple[str, ...]: ...


class Volunteers(Protocol):
    """People who come with a ticket, and send their report without waiting for a run to ask."""

    @property
    def wanted(self) -> int: ...

    @property
    def came(self) -> int: ...

    @property
    def inbox(self) -> Inbox: ...

    def begin(self, plan: Plan, job: "Job") -> None: ...

    def collect(self, ask: Ask, audience: Audience, job: "Job", fewest: float) -> None: ...


@dataclass(frozen=True)
class Limits:
    wait: float = 600  # seconds for the nodes at the start, and at most for any node's schedule
    patience: float = 60  # seconds that a node may be late, or a helper away
    phones: int = MAX_NODE_PHONES  # the largest cap that a node may declare
    holds_on: bool = False  # whether to stop, and not lose a release, where one of its helpers is away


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
    limits: Limits = field(default_factory=Limits)
    expected: int = 0  # the nodes to wait for at the start, if more than the helpers
    progress: Progress = silent
    find_names: NameFinder | None = None
    after: Earlier | None = None
    about: About | None = None
    volunteers: Volunteers | None = None
    scored_only: bool = False  # see `Study`
    rehearsed: Rehearsed | None = None  # what a simulation keeps in its checkpoint besides

    def __post_init__(self) -> None:
        tasks = [item.task for item in self.agenda.items]
        for task in tasks:
            task.check(self.settings)
        require_stated(self.settings, self.agenda)
        if tasks and not any(task.holds_out for task in tasks):
            object.__setattr__(self, "settings", replace(self.settings, holdout=0))

    @property
    def simulated(self) -> bool:
        return self.source in ("synthetic", "table")

    @property
    def earlier(self) -> Earlier | None:
        """The run before, if what it released describes the same messages."""
        return None if self.after is None or self.after.misfit(self.settings, self.source) else self.after

    @property
    def unfound(self) -> list[str]:
        """The labels whose classes this run has to find."""
        return [name for name in self.agenda.undeclared if not (self.earlier and fold(name) in self.earlier.found)]

    def begun(self) -> Begun:
        return Begun.of(self.agenda, self.settings, self.after, self.about).model_copy(
            update={"rehearsed": self.rehearsed}
        )

    def plan(self) -> Plan:
        settings, undeclared = self.settings, self.unfound
        if undeclared and self.find_names is None:
            raise UserError(
                f"a real federation must be told the values of “{undeclared[0]}”: add `classes=A,B`, or for a group "
                "`groups=A,B`; for a number, add `bins=`"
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
            packages=tuple(sorted({name for item in self.agenda.items for name in item.task.packages})),
            period=settings.days,
            one_visit=bool(settings.visits),
            words=self.agenda.words,
            title=self.about.title if self.about else "",
        )
