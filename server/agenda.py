"""The tasks of one run: their keys in the result, how they share its budget, and what they need of the nodes."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any, Self

import numpy as np
from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from fedmoji.common.choices import WordsKept
from fedmoji.common.code import Code, named
from fedmoji.common.errors import UserError
from fedmoji.common.labels import Label
from fedmoji.common.names import fold
from fedmoji.common.options import declared
from fedmoji.common.queries.cohort import MAX_NAMED
from fedmoji.server.record import Asked, Run
from fedmoji.server.settings import Settings
from fedmoji.server.study import Study
from fedmoji.server.task import KINDS, Task

MAX_TASKS = 200
_LEAST_PART = 1e-4  # of the budget, for a task
_KEPT = 0.1  # of the budget, for the tasks that go by weight, however much the others need

Tasks = Task[Any] | Iterable[Task[Any]] | Mapping[Task[Any], float]
# Where a label stands among the settings, its classes stand under another name.
CLASSES_OF = {"label": "classes", "group": "groups"}


@dataclass(frozen=True)
class Item:
    key: str
    task: Task[Any]
    weight: float
    given: Task[Any]  # as the user gave it, which may leave out classes that are public


@dataclass(frozen=True)
class Agenda:
    items: Sequence[Item]

    @classmethod
    def of(cls, tasks: Tasks, known: Mapping[str, Sequence[str]] | None = None) -> Self:
        """`known` has classes for the labels that declare none, by folded name."""
        listed = list(tasks) if isinstance(tasks, Iterable) and not isinstance(tasks, str) else [tasks]
        if strangers := [task for task in listed if not isinstance(task, Task)]:
            raise UserError(f"`tasks=`: {strangers[0]!r:.60} is not a task; give such as `[fedmoji.Atlas()]`")
        if not 1 <= len(listed) <= MAX_TASKS:
            raise UserError(f"`tasks=`: give 1 to {MAX_TASKS} tasks, not {len(listed):,}")
        if any(task in listed[:at] for at, task in enumerate(listed)):
            raise UserError("`tasks=`: a task stands twice; to give it more of the budget, pass {task: weight}")
        weights = list(tasks.values()) if isinstance(tasks, Mapping) else [task.weight for task in listed]
        if not all(isinstance(weight, int | float | np.number) and 0 < weight < math.inf for weight in weights):
            raise UserError("`tasks=`: each weight is a number above 0")
        if min(weights) < _LEAST_PART * sum(weights):
            raise UserError(f"`tasks=`: a weight under {_LEAST_PART:.2%} of their sum buys nothing; leave it out")
        parts = zip(_keys(listed), listed, weights, strict=True)
        agenda = cls([Item(key, task.knowing(known or {}), float(weight), task) for key, task, weight in parts])
        if len({task.words for task in listed} - {None, "counts"}) > 1:
            raise UserError("`encoder=`: a phone keeps the vectors of one encoder; give every task the same")
        if max(len(agenda.labels), len(agenda.code)) > MAX_NAMED:
            raise UserError(f"`tasks=`: a run takes at most {MAX_NAMED} labels, and as many functions and modules")
        return agenda

    @property
    def weights(self) -> dict[Task[Any], float]:
        return {item.given: item.weight for item in self.items}

    @property
    def given(self) -> dict[str, Task[Any]]:
        return {item.key: item.given for item in self.items}

    @cached_property
    def labels(self) -> list[Label]:
        return list(dict.fromkeys(label for item in self.items for label in item.task.labels))

    @cached_property
    def code(self) -> Code:
        return named(piece for item in self.items for piece in item.task.code)

    @property
    def words(self) -> WordsKept | None:
        """An encoder's vectors come with the counts."""
        return max(filter(None, (item.task.words for item in self.items)), key="counts".__ne__, default=None)

    @property
    def undeclared(self) -> list[str]:
        """The labels whose classes a run has to find."""
        return list({fold(label.name): label.name for label in self.labels if not label.classes}.values())

    def in_turn(self, study: Study) -> list[Item]:
        """The tasks that can run. Those that spend only what they need come first, and leave the rest to the others."""
        able = sorted(
            (item for item in self.items if not item.task.obstacle(study)), key=lambda item: item.task.follows
        )
        needs = [(item, item.task.need(study)) for item in able]
        sized = [replace(item, weight=need) for item, need in needs if need is not None]
        others = [item for item, need in needs if need is None]
        if not others and not any(item.weight for item in sized):
            return able
        scale = _KEPT * sum(item.weight for item in sized) / (1 - _KEPT) / (sum(item.weight for item in others) or 1)
        return [*sized, *(replace(item, weight=item.weight * (scale or 1)) for item in others)]

    @property
    def asked(self) -> list[Asked]:
        return [
            Asked(key=item.key, kind=item.task.kind, weight=item.weight, options=item.task.description)
            for item in self.items
        ]

    def first(self, option: str) -> Any:
        """The value of the first task that has one for this option."""
        values = (item.task.options().get(option) for item in self.items)
        return next((value for value in values if value is not None), None)

    def settings(self, settings: Settings) -> dict[str, JsonValue]:
        """The run's and its tasks' options in one table."""
        flat: dict[str, Any] = {name: self.first(name) for item in self.items for name in item.task.options()}
        flat["tasks"] = [item.task.kind for item in self.items]
        for name, classes in CLASSES_OF.items():
            label = flat.get(name)
            flat |= {name: label and label.name, classes: label and label.classes}
        own = {each.name: getattr(settings, each.field) for each in declared(Settings)}
        return dict(to_jsonable_python(flat | own))


def _keys(tasks: Sequence[Task[Any]]) -> list[str]:
    """Keys also name folders, which some systems tell apart by no case."""
    names = [fold(task.name) for task in tasks if task.name]
    for task in tasks:
        name = fold(task.name or "")
        if name and (names.count(name) > 1 or name in Run.model_fields or name in KINDS.keys() - {task.kind}):
            raise UserError(f"`name={task.name}`: another part of the result has this name; choose another")
    taken, keys = {*names, *Run.model_fields}, []
    for task in tasks:
        numbered = (task.kind if number == 1 else f"{task.kind}-{number}" for number in count(1))
        keys.append(task.name or next(key for key in numbered if key not in taken))
        taken.add(fold(keys[-1]))
    return keys
