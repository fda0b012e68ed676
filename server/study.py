"""What a task is given, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from fedmoji.common.progress import Progress
from fedmoji.server.private_sum import Sums
from fedmoji.server.settings import Settings

Json = dict[str, Any]


@dataclass(frozen=True)
class Findings:
    result: Json  # stands in result.json under the task's name
    files: Mapping[str, bytes] = field(default_factory=dict)  # by path within the run folder
    notes: tuple[str, ...] = ()  # what the reader must know, such as that the cohort was too small


@dataclass(frozen=True)
class Study:
    """Everything here is declared by the user or paid for, so a task may shape its queries by any of it.

    A task must be a function of this and of its sums alone, or a run could not resume.
    """

    sums: Sums
    settings: Settings
    phones: float  # about how many have data; at least 1
    classes: tuple[str, ...]
    groups: tuple[str, ...]
    seed: int  # for public randomness, such as a network's first weights
    remark: str  # what every output must say of itself, such as that it is synthetic or not private; or ""
    progress: Progress


def key_of(name: str) -> str:
    """A class's or a group's key in the result, where "all" stands for everyone."""
    return "“all”" if name == "all" else name
