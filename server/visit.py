"""A study of one visit, in which each phone sends one message in all.

The trainers answer one bundle of all that the tasks state in advance. Where a model is to be scored, the evaluators
come later and answer a second: the same statistics, and the scores. The tasks then run as ever, on the stored answers.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from fedmoji.common.labels import UNFOUND
from fedmoji.common.names import fold
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.queries.base import Query
from fedmoji.common.queries.bundle import EvaluatorsBundle, TrainersBundle
from fedmoji.common.queries.cohort import Size
from fedmoji.server import estimates
from fedmoji.server.agenda import Agenda
from fedmoji.server.bundling import ask_together
from fedmoji.server.estimates import Estimate
from fedmoji.server.settings import Settings
from fedmoji.server.study import Study
from fedmoji.server.sums import NoisySum, Sums
from fedmoji.server.task import Claims, Task

NAMES = ("the one visit", "the evaluators' visit")
ASSUMED_PHONES = 500  # where their number is not declared: nothing can be counted first
_SIZE_SHARE = 0.01


class Visit:
    """Stands in for the private sum. Each bundle is released when its first answer is wanted."""

    def __init__(self, sums: Sums, study: Study, rho: float) -> None:
        self._sums, self._rho = sums, rho
        self._given: set[Query] = set()
        self.study = replace(study, sums=self)
        self.for_tasks = rho * (1 - _SIZE_SHARE)
        self.tasks: list[tuple[Task[Any], float]] = []  # each with its ρ; to be filled before anything is asked

    def ask(self, name: str, query: Query, rho: float) -> NoisySum | None:
        if query.audience is Audience.EVALUATORS:
            return self._of_evaluators.get(query)
        if query not in self._claims:
            raise ValueError(f"“{name}” was not stated in advance")
        total = self._of_trainers.get(query)
        if query.audience is Audience.EVERYONE and self.study.settings.holdout:
            second = self._of_evaluators.get(query)
            if not (total and second):  # one visit was lost, so the figures describe the phones of the other
                return total or second
            total = NoisySum(total.values + second.values, math.hypot(total.sigma, second.sigma))
        if query not in self._given:  # two tasks may share one answer, which is no surer for that
            self._given.add(query)
            self.study.released.add(query, total)
        return total

    def sigma(self, rho: float) -> float:
        """Of a sum over everyone, which has the noise of both bundles."""
        return self._sums.sigma(rho) * math.sqrt(2 if self.study.settings.holdout else 1)

    def foresee(self, name: str, rho: float, audience: Audience = Audience.EVERYONE) -> None:
        """A forecast lists the two bundles, and not their parts."""

    def size(self) -> Estimate | None:
        counted = self.ask("cohort size", Size(), _SIZE_SHARE * self._rho) if self.tasks else None
        return estimates.count(counted.values[0], counted.sigma) if counted else None

    @cached_property
    def _claims(self) -> Claims:
        own = (task.in_advance(self.study, rho) for task, rho in self.tasks)
        return _pooled([{Size(): _SIZE_SHARE * self._rho}, *own])

    @cached_property
    def _of_trainers(self) -> dict[Query, NoisySum]:
        return ask_together(self._sums, NAMES[0], _filling(self._claims, self._rho), self._rho, TrainersBundle)

    @cached_property
    def _of_evaluators(self) -> dict[Query, NoisySum]:
        """The scores get all that only the trainers paid for."""
        claims = _filling(self._claims, self._rho)
        common = {query: rho for query, rho in claims.items() if query.audience is Audience.EVERYONE}
        scores = _pooled([task.scoring(self.study, rho) for task, rho in self.tasks])
        room = max(self._rho - sum(common.values()), sum(scores.values()))
        asked = _filling({**common, **_filling(scores, room)}, self._rho)
        return ask_together(self._sums, NAMES[1], asked, self._rho, EvaluatorsBundle)


def require_stated(settings: Settings, agenda: Agenda) -> None:
    """Refuses a task that cannot run in one visit, before anything is spent."""
    if settings.visits:
        classes = {fold(name): UNFOUND for name in agenda.undeclared}
        for item in agenda.items:
            item.task.in_advance(Study(_Unasked(), settings, ASSUMED_PHONES, classes, agenda.code), 1)


class _Unasked:
    def ask(self, name: str, query: Query, rho: float) -> None:
        raise ValueError("a query that is stated in advance cannot depend on an answer")

    def sigma(self, rho: float) -> float:
        return 1.0


def _pooled(claims: Sequence[Claims]) -> Claims:
    """A query that several tasks state is asked once, for all that they give it."""
    pooled: dict[Query, float] = defaultdict(float)
    for own in claims:
        for query, rho in own.items():
            pooled[query] += rho
    return {query: rho for query, rho in pooled.items() if rho}


def _filling(claims: Claims, rho: float) -> Claims:
    return {query: claim * rho / sum(claims.values()) for query, claim in claims.items()}
