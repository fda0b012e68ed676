"""One trial: a whole private run, or a baseline, and its exact scores."""

import os
import time
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from fedmoji.client.batch import batches_for
from fedmoji.client.node import Node
from fedmoji.common import suggest_model, trait_model
from fedmoji.common.plan import Trust
from fedmoji.common.privacy.stream import derive
from fedmoji.common.suggest_model import SuggestModel
from fedmoji.common.trait_model import TraitModel
from fedmoji.server.job import Outcome
from fedmoji.server.suggest.evaluation import evaluate
from fedmoji.simulations.baselines import central, dp_sgd
from fedmoji.simulations.baselines.scoring import scores
from fedmoji.simulations.engine import Hosted, everyone, run_in_memory
from fedmoji.simulations.exact import ExactSums
from fedmoji.simulations.nodes import Cast
from fedmoji.simulations.populations import Synthetic, spread
from fedmoji.simulations.simulation import DEFAULT_NODES
from fedmoji.simulations.tradeoff.people import People
from fedmoji.simulations.tradeoff.statistics import Truth
from fedmoji.simulations.tradeoff.sweep import FEDERATED, NO_PRIVACY, Measured, Point, Sweep, Trial


@dataclass(frozen=True)
class _Timed(Cast):
    """Adds up the processor time of the first node."""

    seconds: list[float] = field(default_factory=list)

    def handle(self, partition: int, node: Node, body: bytes) -> bytes | None:
        start = time.thread_time()
        reply = super().handle(partition, node, body)
        if partition == 0:
            self.seconds.append(time.thread_time() - start)
        return reply


def trials(sweep: Sweep, people: People, size: int) -> list[Trial]:
    points = sweep.federated(size)
    if people.examples is not None:
        models = [name for name in central.MODELS if name != central.TEXT_MODEL or people.examples.words is not None]
        points += [Point(name, Trust.NONE, NO_PRIVACY, size) for name in models]
        points += [Point(dp_sgd.NAME, Trust.CENTRAL, epsilon, size) for epsilon in sweep.epsilons]
    return [Trial(point, repeat) for repeat in range(sweep.repeats) for point in points]


@dataclass(frozen=True)
class Cohort:
    """Its trials share the hosted histories, and so their features."""

    sweep: Sweep
    people: People
    size: int
    secret: bytes  # behind the splits

    def measure(self, trial: Trial) -> Measured:
        point, split = trial.point, derive(self.secret, b"split %d" % trial.repeat)
        if point.model == FEDERATED:
            return self._federated(point, split)
        trainers, held_out = self.people.split(self.size, split)
        if not len(trainers):
            return {}
        if point.model == dp_sgd.NAME:
            model = dp_sgd.dp_sgd(trainers, point.epsilon, self.people.settings.delta)
        else:
            model = central.MODELS[point.model](trainers)
        return {"baseline": scores(model, trainers, held_out)}

    def _federated(self, point: Point, split: bytes) -> Measured:
        settings = self.people.settings.changed(
            trust=point.trust,
            epsilon=self.sweep.epsilons[-1] if point.trust is Trust.NONE else point.epsilon,
            expected_phones=self.people.settings.expected_phones and self.size,
        )
        cast = _Timed(DEFAULT_NODES, os.urandom(32), split)
        synthetic = isinstance(self.sweep.population, Synthetic)
        outcome = run_in_memory(settings, cast, self._hosted, "synthetic" if synthetic else "table")
        traffic = outcome.result["server_saw"]
        measured = {
            "cost": {
                "bytes_up": traffic["received"] / cast.nodes,
                "bytes_down": traffic["sent"] / cast.nodes,
                "cpu_seconds": sum(cast.seconds),
            }
        }
        if "trait" in outcome.findings:
            model = TraitModel.decode(outcome.findings["trait"].files[trait_model.FILE_NAME])
            measured["trait"] = scores(lambda each: model.log_odds(each.inputs), *self.people.split(self.size, split))
        if "stats" in outcome.findings:
            measured["stats"] = self._truth.errors(outcome.result["stats"])
        if "suggest" in outcome.findings:
            measured["suggest"] = self._suggestions(outcome, split)
        return measured

    def _suggestions(self, outcome: Outcome, split: bytes) -> dict[str, float]:
        sums = ExactSums(batches_for(outcome.plan, everyone(self._hosted), split))
        model = SuggestModel.decode_file(outcome.findings["suggest"].files[suggest_model.FILE_NAME])
        exact = evaluate(replace(outcome.study, sums=sums), model, outcome.plan.rho)
        return {
            prefix + metric: row[metric]["value"]
            for prefix, row in (("", exact), ("recent_", exact["recent"]))
            for metric in ("top_1", "top_5")
            if row[metric]
        }

    @cached_property
    def _hosted(self) -> Hosted:
        """The first node hosts a single phone of middling activity, as a real phone would, so that it can be timed."""
        phones = [part for part in self.people.cohort(self.size) if len(part)]
        activity = phones[0].histories.emoji_messages
        lone = np.argsort(activity, kind="stable")[(len(activity) + np.sum(activity == 0) - 1) // 2]
        others = [phones[0].take(np.delete(np.arange(len(activity)), lone)), *phones[1:]]
        return [[phones[0].take(np.array([lone]))], *spread(others, Cast(DEFAULT_NODES - 1, b"", self.secret))]

    @cached_property
    def _truth(self) -> Truth:
        return Truth.of(everyone(self._hosted), self.people.settings)
