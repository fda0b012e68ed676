"""One trial: a whole private run, or a baseline, and its exact scores."""

import os
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from fedmoji.client.batch import batches_for
from fedmoji.client.memo import Latest
from fedmoji.client.node import Node
from fedmoji.client.phones import NOT_GIVEN, Hosted
from fedmoji.common.plan import Plan, Trust
from fedmoji.common.privacy.stream import derive
from fedmoji.server.findings import Findings
from fedmoji.server.job import Job
from fedmoji.server.run import investigate
from fedmoji.server.trait.metrics import metrics
from fedmoji.simulations.baselines import DP_SGD, TEXT_MODEL, UNPROTECTED, central, dp_sgd
from fedmoji.simulations.baselines.examples import Examples
from fedmoji.simulations.engine import serve
from fedmoji.simulations.exact import ExactSums
from fedmoji.simulations.nodes import Cast
from fedmoji.simulations.populations import spread
from fedmoji.simulations.staging import DEFAULT_HELPERS
from fedmoji.simulations.tradeoff.drawn import DrawnSum
from fedmoji.simulations.tradeoff.people import People
from fedmoji.simulations.tradeoff.sweep import FEDERATED, NO_PRIVACY, Measured, Point, Sweep, Trial

BASELINE, COST = "baseline", "cost"
_SPLIT, _SCORED = Latest[tuple[Examples, Examples]](), Latest[ExactSums]()  # the same for all trials of a repeat


@dataclass(frozen=True)
class _Timed(Cast):
    """Adds up what the last node, which is no helper, sends, receives and computes."""

    costs: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))

    def handle(self, partition: int, node: Node, body: bytes) -> bytes | None:
        start = time.thread_time()
        reply = super().handle(partition, node, body)
        if partition == self.nodes - 1:
            self.costs["cpu_seconds"] += time.thread_time() - start
            self.costs["bytes_up"] += len(reply or b"")
            self.costs["bytes_down"] += len(body)
        return reply


def trials(sweep: Sweep, people: People, size: int) -> list[Trial]:
    points = sweep.federated(size)
    if people.examples is not None:
        models = [name for name in UNPROTECTED if name != TEXT_MODEL or people.examples.words is not None]
        points += [Point(name, Trust.NONE, NO_PRIVACY, size) for name in models]
        points += [Point(DP_SGD, Trust.CENTRAL, epsilon, size) for epsilon in sweep.epsilons]
    return [Trial(point, repeat) for repeat in range(sweep.repeats) for point in points]


@dataclass(frozen=True, eq=False)
class Cohort:
    """Its trials share the hosted histories, and so their features."""

    sweep: Sweep
    people: People
    size: int
    secret: bytes  # behind the splits

    def measure(self, trial: Trial) -> Measured:
        point, split = trial.point, derive(self.secret, b"split %d" % trial.repeat)
        if point.model == FEDERATED:
            return self._federated(point, split, trial.repeat)
        trainers, held_out = _SPLIT.of(self, split, lambda: self.people.split(self.size, split))
        if not len(trainers) or not len(held_out):
            return {}
        if point.model == DP_SGD:
            model = dp_sgd.dp_sgd(trainers, point.epsilon, self.people.settings.delta)
        else:
            model = central.MODELS[point.model](trainers)
        return {BASELINE: metrics(model(trainers), trainers.labels, model(held_out), held_out.labels)}

    def _federated(self, point: Point, split: bytes, repeat: int) -> Measured:
        """The first repeat goes through the whole protocol, and so shows what that costs a phone."""
        people, agenda = self.people, self.people.agenda
        settings = replace(
            people.settings,
            trust=point.trust,
            insist=True,
            epsilon=self.sweep.epsilons[-1] if point.trust is Trust.NONE else point.epsilon,
            expected_phones=people.settings.expected_phones and self.size,
        )
        cast = _Timed(len(self._hosted), os.urandom(32), split, code=agenda.code)
        job = Job(settings, agenda, cast.roster, self.sweep.phones.source, scored_only=True)
        nodes = [phones for phones in self._hosted if phones is not None]
        batches = batches_for(plan := job.plan(), [part for phones in nodes for part in phones], split, agenda.code)
        found: Mapping[str, Findings]
        if repeat:
            study, _, found = investigate(DrawnSum(plan, len(cast.roster), len(nodes), batches=batches), job)
            measured: Measured = {}
        else:
            outcome = serve(job, cast, self._hosted)
            study, found, measured = outcome.study, outcome.result.findings, {COST: dict(cast.costs)}
        for item in (item for item in agenda.items if item.key in found):
            beside_baselines = people.examples is not None and item.key == people.examples.task
            as_baselines = partial(self._as_baselines, plan, split)
            sums = _SCORED.of(self, split, as_baselines) if beside_baselines else ExactSums(batches)
            measured[item.key] = item.task.score(replace(study, sums=sums), sums, found[item.key])
        return measured

    def _as_baselines(self, plan: Plan, split: bytes) -> ExactSums:
        """The phones on which the baselines are trained and scored."""
        batches = []
        for batch in batches_for(plan, self.people.parts, split, self.people.agenda.code):
            trainers, held_out = self.people.roles(batch.ids, self.size, split)
            # A phone that is neither loses its labels, which is cheaper than taking it out of the batch.
            read = {
                name: replace(each, codes=np.where(trainers | held_out, each.codes, NOT_GIVEN))
                for name, each in batch.labels.items()
            }
            batches.append(replace(batch, labels=read, evaluates=held_out))
        return ExactSums(batches)

    @cached_property
    def _hosted(self) -> Sequence[Sequence[Hosted] | None]:
        """The last node hosts a single phone of middling activity, as a real phone would, so that it can be timed.

        The first hosts all the others: the noise is the same on any number of nodes, and each node costs time.
        """
        phones = [part for part in self.people.cohort(self.size) if len(part)]
        activity = phones[0].histories.emoji_messages
        lone = np.argsort(activity, kind="stable")[(len(activity) + np.sum(activity == 0) - 1) // 2]
        others = [phones[0].take(np.delete(np.arange(len(activity)), lone)), *phones[1:]]
        return [*spread(others, 1), *[None] * (DEFAULT_HELPERS - 1), [phones[0].take(np.array([lone]))]]
