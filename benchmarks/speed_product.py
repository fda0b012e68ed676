"""fedmoji's side of benchmarks/speed.py: the synthetic phones, the network, and timed rounds of the private sum."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from rivals.workload import CHECKED, ROUNDS, Workload
from scipy import sparse

from fedmoji.client.answers.trait import labels
from fedmoji.client.app import client_app
from fedmoji.client.batch import Batch, batches_for
from fedmoji.client.contribution import rounded_sum
from fedmoji.client.features import inputs
from fedmoji.common import features
from fedmoji.common.arrays import Floats, Integers
from fedmoji.common.privacy import accounting, grid
from fedmoji.common.queries.trait import CONSTANT_INPUT, Network, TraitUpdate, hidden_scale, layer_shapes
from fedmoji.common.wire import pack, unpack
from fedmoji.server.averaging import Schedule, average
from fedmoji.server.job import Job
from fedmoji.server.link import Link
from fedmoji.server.private_sum import PrivateSum
from fedmoji.server.run import plan_for
from fedmoji.server.study import Study
from fedmoji.simulations.embedded import EmbeddedGrid
from fedmoji.simulations.engine import Hosted, everyone
from fedmoji.simulations.nodes import Cast
from fedmoji.simulations.populations import Synthetic
from fedmoji.simulations.simulation import DEFAULT_NODES
from fedmoji.simulations.synthetic import CLASSES

INPUTS = 1400  # the most used ones: the study has 1,384
HIDDEN = 32
CLIP_NORM = 0.4

_READ = {"classes": CLASSES, "min_emoji_messages": 1}


@dataclass(frozen=True)
class Product:
    cast: Cast
    job: Job
    hosted: Hosted
    trainers: list[Batch]  # not held out, with a label and an emoji; the others attend, but are not counted
    centre: Floats
    scale: Floats
    weights: Floats

    @classmethod
    def of(cls, phones: int) -> "Product":
        population, cast = Synthetic(phones), Cast(DEFAULT_NODES, os.urandom(32), bytes(32))
        job = Job(population.declared(tasks="trait"), cast.roster, "synthetic")
        hosted = population.hosted(cast, range(cast.nodes))
        batches = batches_for(plan_for(job), everyone(hosted), cast.split)
        trainers = [batch.take(np.flatnonzero(~batch.evaluates & (_labels(batch) >= 0))) for batch in batches]

        # Read straight from the phones, which only a benchmark on synthetic data may do.
        centre = sparse.vstack([inputs(batch.histories) for batch in trainers]).mean(axis=0)
        scale = np.zeros(features.COUNT)
        scale[np.argsort(-centre, kind="stable")[:INPUTS]] = 1
        # Of sizes at which every layer has a gradient, and some phones are clipped and others not.
        random, (first, top) = np.random.default_rng(0), layer_shapes(INPUTS, HIDDEN, len(CLASSES))
        weights = np.append(random.normal(0, 0.5, first), random.normal(0, 10, top))
        return cls(cast, job, hosted, trainers, unpack(pack(centre)), scale, unpack(pack(weights)))

    @property
    def phones(self) -> int:
        return sum(map(len, self.trainers))

    def query(self, steps: int, weights: Floats) -> TraitUpdate:
        arrays = {"centre": pack(self.centre), "scale": pack(self.scale), "weights": pack(weights)}
        network = Network(hidden=HIDDEN, outputs=len(CLASSES), **arrays)
        return TraitUpdate(**_READ, network=network, local_steps=steps, learning_rate=1 / steps, clip_norm=CLIP_NORM)

    def clock(self, steps: int) -> list[float]:
        """The CPU time at the end of each round of a private run, on the nodes and the server together."""
        nodes = [self.cast.node(partition, phones) for partition, phones in enumerate(self.hosted)]
        client = client_app(lambda body, context: nodes[int(context.node_config["partition-id"])].handle(body))
        link = Link(EmbeddedGrid(client, len(nodes)), self.cast.roster, plan_for(self.job), self.job.patience)
        link.connect(self.job.wait, lambda reached: None)
        sums, readings = PrivateSum(link), []

        def progress(stage: str, done: int, total: int) -> None:
            if done:  # the first round computes the features, which the rivals are given ready
                readings.append(time.process_time())

        study = Study(sums, self.job.settings, self.phones, CLASSES, (), 0, "", progress)
        schedule = Schedule(1 + ROUNDS)
        average(study, "speed", self.weights, partial(self.query, steps), self.phones, schedule, link.plan.rho)
        if sums.lost:
            raise RuntimeError("a release was lost, so its round was not timed whole")
        return readings

    def kernel(self) -> Callable[[], object]:
        """One local step, clipping and the sum, for the first batch of phones, with no node around them."""
        return partial(rounded_sum, self.query(1, self.weights), self.trainers[:1])

    def change(self, steps: int) -> Floats:
        """The mean clipped change of the first phones, with no noise."""
        total = rounded_sum(self.query(steps, self.weights), [self.trainers[0].take(np.arange(CHECKED))])
        return grid.from_grid(total, CLIP_NORM) / CHECKED

    def workload(self, phones: int) -> Workload:
        """The same network and the first of the same phones, for the rivals."""
        rows = sparse.vstack([inputs(batch.histories) for batch in self.trainers], format="csr")[:phones]
        centred = (rows.toarray() - self.centre)[:, self.scale > 0]
        first, top = (layer.astype(np.float32) for layer in self.query(1, self.weights).network.layers)
        return Workload(
            np.column_stack([centred, np.full(len(centred), CONSTANT_INPUT)]).astype(np.float32, order="C"),
            np.concatenate([_labels(batch) for batch in self.trainers])[:phones],
            first,
            top[:-1],
            top[-1],
            hidden_scale(HIDDEN),
            CONSTANT_INPUT,
            CLIP_NORM,
            accounting.noise_multiplier(plan_for(self.job).rho / (1 + ROUNDS)),
        )


def _labels(batch: Batch) -> Integers:
    return labels(TraitUpdate.model_construct(**_READ), batch)
