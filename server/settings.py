"""What the user chose for a run. All of it is public, and is written into the result."""

import calendar
import re
from datetime import date
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator, model_validator

from fedmoji.common.errors import UserError
from fedmoji.common.names import fold, tidy
from fedmoji.common.plan import MAX_DELTA, MAX_EPSILON, MIN_DELTA, MIN_EPSILON, Trust
from fedmoji.common.privacy.grid import MAX_PHONES
from fedmoji.common.queries.base import MAX_CLASSES, MAX_GROUPS
from fedmoji.common.queries.trait import MAX_HIDDEN, MAX_LOCAL_STEPS
from fedmoji.common.wire import MAX_NAME

TASKS = ("stats", "trait", "suggest")  # in the order that they run
ANALYSES = ("popularity", "preference", "sentiment", "differences", "co-use", "time", "model")
EPOCH = date(1970, 1, 1)
_LAST_DAY = date(2105, 12, 31)

_RANGES = {
    "epsilon": (MIN_EPSILON, MAX_EPSILON),
    "delta": (MIN_DELTA, MAX_DELTA),
    "holdout": (0, 0.95),
    "expected_phones": (1, MAX_PHONES),
    "rounds": (1, 1000),
    "local_steps": (1, MAX_LOCAL_STEPS),
    "hidden": (0, MAX_HIDDEN),
    "min_emoji_messages": (1, 10**6),
    "seed": (0, 2**63 - 1),
}


class Settings(BaseModel):
    """None leaves a choice to the run, which makes it from ε and from what it has paid to learn."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    label: str | None = None
    group: str | None = None
    classes: tuple[str, ...] | None = None
    groups: tuple[str, ...] | None = None
    period: tuple[date, date] | None = None
    expected_phones: int | None = None
    tasks: tuple[str, ...] | None = None
    stats: tuple[str, ...] | None = None
    epsilon: float = 4.0
    delta: float = 1e-6
    trust: Trust = Trust.DISTRIBUTED
    rounds: int | None = None
    local_steps: int | None = None
    hidden: int | None = None
    holdout: float = 0.2
    min_emoji_messages: int = 1
    suggest_date: Literal["none", "early", "late"] = "early"
    seed: int | None = None

    @classmethod
    def of(cls, **options: Any) -> Self:
        """From options as a user types them: lists with commas, the period as FROM:TO, None for "not given"."""
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            cause = first["msg"].removeprefix("Value error, ")
            option = f"--{first['loc'][0]}: ".replace("_", "-") if first["loc"] else ""
            raise UserError(option + cause) from None

    def changed(self, **options: Any) -> Self:
        return self.of(**self.model_dump() | options)

    @property
    def chosen_tasks(self) -> tuple[str, ...]:
        wanted = self.tasks or (("trait", "stats") if self.label else ("stats",))
        return tuple(task for task in TASKS if task in wanted)

    @property
    def noise_seed(self) -> bytes | None:
        return None if self.seed is None else b"%d" % self.seed

    @property
    def days(self) -> tuple[int, int] | None:
        return self.period and ((self.period[0] - EPOCH).days, (self.period[1] - EPOCH).days)

    @field_validator(*_RANGES)
    @classmethod
    def _in_range(cls, value: float | None, info: ValidationInfo) -> float | None:
        low, high = _RANGES[str(info.field_name)]
        if value is not None and not low <= value <= high:
            raise ValueError(f"must be from {low:,} to {high:,}, not {value:g}")
        return value

    @field_validator("trust", "suggest_date", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return fold(value) if isinstance(value, str) else value

    @field_validator("label", "group")
    @classmethod
    def _column(cls, name: str | None) -> str | None:
        return name if name is None else _name(name)

    @field_validator("classes", "groups", "tasks", "stats", mode="before")
    @classmethod
    def _listed(cls, value: Any) -> Any:
        if value is None:
            return None
        names = [_name(name) for name in (value.split(",") if isinstance(value, str) else value) if tidy(name)]
        if not names:
            raise ValueError("give one name or more, with commas between")
        if len({fold(name) for name in names}) < len(names):
            raise ValueError("a name stands twice; case and spaces do not tell names apart")
        return names

    @field_validator("classes")
    @classmethod
    def _two_classes(cls, classes: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if classes is not None and not 2 <= len(classes) <= MAX_CLASSES:
            raise ValueError(f"give 2 to {MAX_CLASSES} classes with commas between, not {len(classes)}")
        return classes

    @field_validator("groups")
    @classmethod
    def _few_groups(cls, groups: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if groups is not None and len(groups) > MAX_GROUPS:
            raise ValueError(f"give at most {MAX_GROUPS} groups, not {len(groups)}")
        return groups

    @field_validator("tasks", "stats")
    @classmethod
    def _known(cls, names: tuple[str, ...] | None, info: ValidationInfo) -> tuple[str, ...] | None:
        known = TASKS if info.field_name == "tasks" else ANALYSES
        for name in names or ():
            if fold(name) not in known:
                raise ValueError(f"there is no {name!r}; choose from {', '.join(known)}")
        return names and tuple(map(fold, names))

    @field_validator("period", mode="before")
    @classmethod
    def _from_to(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        try:
            first, last = value.split(":")
            return _span(first)[0], _span(last)[1]
        except ValueError:
            raise ValueError("give FROM:TO as days, months or years, such as 2024-01-15:2024-12") from None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.period and not EPOCH <= self.period[0] <= self.period[1] <= _LAST_DAY:
            raise ValueError("--period: FROM must not be after TO, and both lie in 1970 to 2105")
        if self.label is None and (self.classes or "trait" in self.chosen_tasks):
            wanted = "--classes" if self.classes else "the task `trait`"
            raise ValueError(f"{wanted} needs --label, the column that holds each person's class")
        if self.group is None and self.groups:
            raise ValueError("--groups needs --group, the column that holds each person's group")
        if self.stats and "stats" not in self.chosen_tasks:
            raise ValueError("--stats picks analyses of the task `stats`; add that to --tasks")
        return self


def _name(name: str) -> str:
    if not 1 <= len(tidy(name)) <= MAX_NAME:
        raise ValueError(f"a name has 1 to {MAX_NAME} characters")
    return tidy(name)


def _span(text: str) -> tuple[date, date]:
    """The first and the last day of a year, a month or a day."""
    if not (match := re.fullmatch(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?", text.strip())):
        raise ValueError(text)
    year, month, day = match.groups()
    last_month = int(month or 12)
    last_day = int(day or calendar.monthrange(int(year), last_month)[1])
    return date(int(year), int(month or 1), int(day or 1)), date(int(year), last_month, last_day)
