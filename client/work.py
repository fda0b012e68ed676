"""A node's work on its data. Nothing else in a node reads a history."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from fedmoji.client import packages
from fedmoji.client.answers import registry
from fedmoji.client.batch import Batch, batches_for
from fedmoji.client.contribution import rounded_sum
from fedmoji.client.ledger import Standing
from fedmoji.client.phones import Hosted
from fedmoji.common.arrays import Words
from fedmoji.common.capacity import MAX_EMOJI, Capacity
from fedmoji.common.code import Code
from fedmoji.common.plan import Plan
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.privacy.grid import MAX_NODE_PHONES
from fedmoji.common.queries.base import Query
from fedmoji.common.word_list import word_list

SIMULATED = Capacity(phones=MAX_NODE_PHONES, emoji=MAX_EMOJI, pace=0)


@dataclass(frozen=True)
class Work:
    plan: Plan
    query: Query
    standing: Standing
    role: Audience | None = None  # that every phone has, in place of its secret lot


class Hosting(Protocol):
    """A node's phones, as the node sees them."""

    capacity: Capacity
    code: Code
    ids: Words | None  # None where they cannot change during a run

    def prepare(self, plan: Plan, query: Query | None = None) -> None:
        """Does what needs no data, and raises if the plan or the query cannot be run here."""

    def begin(self) -> Callable[[Work], Words]:
        """Starts the clock of one release, and gives the function that then returns its sum."""


class Direct:
    """Does the work at once, as a simulation wants it."""

    ids: Words | None = None

    def __init__(self, phones: Sequence[Hosted], code: Code, capacity: Capacity = SIMULATED) -> None:
        self.phones, self.code, self.capacity = phones, code, capacity
        self._batches: tuple[Plan, list[Batch]] | None = None

    def prepare(self, plan: Plan, query: Query | None = None) -> None:
        packages.load(plan.packages)
        if plan.words:
            word_list()
        if query:
            registry.prepare(query, self.code)

    def begin(self) -> Callable[[Work], Words]:
        return lambda work: rounded_sum(work.query, self.batches(work))

    def batches(self, work: Work) -> list[Batch]:
        if self._batches is None or self._batches[0] != work.plan:
            phones, ids = self.phones, work.standing.ids
            if ids is not None:
                phones = [part.take(np.flatnonzero(np.isin(part.ids, ids))) for part in phones]
            self._batches = work.plan, batches_for(work.plan, phones, work.standing.role_secret, self.code)
        if work.role:
            evaluates = work.role is Audience.EVALUATORS
            return [replace(batch, evaluates=np.full(len(batch), evaluates)) for batch in self._batches[1]]
        return self._batches[1]
