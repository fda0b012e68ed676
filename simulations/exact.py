"""Figures computed straight from the data, to set beside a run's private ones. They are not private."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fedmoji.client.answers.registry import answer
from fedmoji.client.batch import Batch, batches_for
from fedmoji.client.phones import Hosted
from fedmoji.client.vectors import Rows
from fedmoji.common.arrays import Floats
from fedmoji.common.progress import silent
from fedmoji.common.queries.base import Query
from fedmoji.common.queries.cohort import Size
from fedmoji.server import estimates, popularity
from fedmoji.server.agenda import Agenda
from fedmoji.server.findings import together
from fedmoji.server.job import Outcome
from fedmoji.server.released import Released
from fedmoji.server.result import ExactResult
from fedmoji.server.sums import NoisySum
from fedmoji.simulations.crew import for_each

REMARK = "Not for publication: these figures are computed straight from the data, with no privacy."


@dataclass(frozen=True)
class ExactSums:
    """Stands in for the private sum, with no clipping and no noise."""

    batches: Sequence[Batch]

    def ask(self, name: str, query: Query, rho: float) -> NoisySum:
        return NoisySum(sum(for_each(query, _unclipped_sum, self._asked(query)), np.zeros(query.dimension)), 0.0)

    def sigma(self, rho: float) -> float:
        return 0.0

    def rows(self, query: Query) -> Floats:
        parts = [np.zeros((0, query.dimension))]
        for batch in self._asked(query):
            for phones, vectors in answer(query, batch):
                assert isinstance(vectors, Rows), "the other forms never write a phone's vector out"
                parts.append(vectors.dense()[batch.active[phones]])
        return np.concatenate(parts)

    def _asked(self, query: Query) -> list[Batch]:
        return [batch.asked_of(query.audience) for batch in self.batches]


def _unclipped_sum(query: Query, batch: Batch) -> Floats:
    total = np.zeros(query.dimension)
    for phones, vectors in answer(query, batch):
        total += vectors.weighted_sum(batch.active[phones].astype(float))
    return total


def figures(outcome: Outcome, agenda: Agenda, phones: Sequence[Hosted], role_secret: bytes) -> ExactResult:
    """The same statistics, and the run's models scored on the same evaluators."""
    result, sums = outcome.result, ExactSums(batches_for(outcome.plan, phones, role_secret, agenda.code))
    study = replace(outcome.study, sums=sums, code=agenda.code, progress=silent, released=Released())
    tasks = {item.key: item.task for item in agenda.items}
    exact = ExactResult(
        source=result.source,
        remark=f"{REMARK} {result.remark}".strip(),
        phones=estimates.count(sums.ask("size", Size(), 1).values[0], 0),
        tasks=[asked.model_copy(update={"files": []}) for asked in result.tasks],
    )
    settings, in_use = replace(study.settings, visits=None), popularity.ask(sums, popularity.of_everyone(), 1)
    study = replace(study, remark=exact.remark, settings=settings, popularity=in_use)
    found = {key: tasks[key].exact(study, sums, each) for key, each in result.findings.items()}
    if result.stopped:  # exact sums need no crowd
        found |= {item.key: item.task.run(study, 1) for item in agenda.in_turn(study)}
    return exact.holding(together(found, exact.remark), agenda.given)
