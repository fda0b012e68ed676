"""What a task is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from fedmoji.common.code import Code, name_in
from fedmoji.common.labels import MAX_GROUPS, Label
from fedmoji.common.names import fold
from fedmoji.common.privacy.accounting import rho_of
from fedmoji.common.progress import Progress, silent
from fedmoji.server.findings import Findings
from fedmoji.server.popularity import Popularity
from fedmoji.server.released import Released
from fedmoji.server.settings import Settings
from fedmoji.server.sums import Sums


@dataclass(frozen=True)
class Study:
    """Everything here is declared by the user or paid for, so a task may shape its queries by any of it.

    A task must be a function of this and of its sums alone, or a run could not resume.
    """

    sums: Sums
    settings: Settings
    phones: float  # about how many have data; at least 1
    found: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by folded label: its values, commonest first
    code: Code = field(default_factory=dict)
    seed: int = 0  # for public randomness, such as a network's first weights
    remark: str = ""  # what every output must say of itself, such as that it is synthetic or not private
    progress: Progress = silent
    released: Released = field(default_factory=Released)  # by the runs that this one follows
    popularity: Popularity | None = None  # if a task wanted it, and it was not lost
    findings: Mapping[str, Findings] = field(default_factory=dict)  # of this run's tasks so far, by key
    scored_only: bool = False  # in a sweep, where nothing is read of the findings but what `Task.score` reads

    @property
    def phones_a_sigma(self) -> float:
        """How large the cohort is for its ε: its phones over the noise in one sum that took the whole run's budget."""
        return self.phones / max(self.sums.sigma(rho_of(self.settings.epsilon, self.settings.delta)), 1e-9)

    def classes(self, label: Label | None, most: int = MAX_GROUPS) -> tuple[str, ...]:
        """As declared, or else the `most` commonest of those that the run found."""
        if label is None:
            return ()
        return tuple(label.classes or sorted(self.found.get(fold(label.name), ())[:most], key=fold))

    def dropped(self, label: Label | None, most: int) -> tuple[str, ...]:
        """A note, if `classes` leaves some out."""
        if label is None or len(self.classes(label)) <= most:
            return ()
        return (
            f"“{label.name}” has more than {most} values, so only the {most} commonest are classes, and the others "
            "count as not given. Choose them with `classes=`.",
        )

    def name_of(self, code: Callable[..., Any]) -> str:
        """By which a query names a function or a module of its task."""
        return name_in(self.code, code)


def key_of(name: str) -> str:
    """A class's or a group's key in the result, where "all" stands for everyone."""
    return "“all”" if name == "all" else name
