"""What an engine hands the ServerApp, and what it gets back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from fedmoji.common.plan import Plan
from fedmoji.common.progress import Progress, silent
from fedmoji.common.roster import Roster
from fedmoji.server.settings import Settings
from fedmoji.server.study import Findings, Json, Study


class NameFinder(Protocol):
    """A simulation's way to the classes or groups that it was not told, at this cost in ρ and δ."""

    def __call__(self, column: str, most: int, rho: float, delta: float) -> tuple[str, ...]: ...


@dataclass(frozen=True)
class Outcome:
    result: Json  # result.json
    findings: Mapping[str, Findings]
    study: Study
    plan: Plan


@dataclass(frozen=True)
class Job:
    settings: Settings
    roster: Roster
    source: Literal["synthetic", "table", "trial", "deployment"]
    out: Path | None = None  # the run folder; None keeps the outcome in memory
    finished: Callable[[Outcome], None] = lambda outcome: None
    checkpoint: bool = False  # keep one beside `out` until the run is whole
    resume: bool = False  # go on from that checkpoint, with its settings
    transcript: Path | None = None
    wait: float = 600  # seconds to wait for a quorum of nodes at the start
    patience: float = 60  # seconds that a node may take over one reply
    progress: Progress = silent
    find_names: NameFinder | None = None

    @property
    def simulated(self) -> bool:
        return self.source in ("synthetic", "table")
