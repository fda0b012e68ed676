"""A private sum with no nodes behind it, for the product's own tasks to plan against."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from flwr.clientapp import ClientApp

from fedmoji.client.batch import Batch, batches_for
from fedmoji.client.contribution import rounded_sum
from fedmoji.client.phones import NOT_GIVEN, Attribute, Phones
from fedmoji.client.roles import lots
from fedmoji.common.arrays import Floats
from fedmoji.common.names import fold
from fedmoji.common.plan import Request, Trust
from fedmoji.common.privacy import grid
from fedmoji.common.queries.base import Query
from fedmoji.server.job import Job
from fedmoji.server.link import Link
from fedmoji.server.private_sum import PrivateSum
from fedmoji.server.run import plan_for
from fedmoji.server.settings import Settings
from fedmoji.simulations import synthetic
from fedmoji.simulations.embedded import EmbeddedGrid
from fedmoji.simulations.nodes import Cast
from fedmoji.simulations.simulation import DEFAULT_NODES

SAMPLE = 1000


@dataclass(kw_only=True)
class StandIn(PrivateSum):
    """A few synthetic phones answer for the whole cohort. The noise is stated, and not drawn."""

    phones: int
    batches: Sequence[Batch]

    def _total(self, request: Request, query: Query) -> tuple[Floats, int]:
        total = grid.from_grid(rounded_sum(query, self.batches), query.clip_norm)
        return total * self.phones / SAMPLE, len(self.link.roster)

    def _variance(self, nodes: int) -> float:
        return self.phones if self.link.plan.trust is Trust.LOCAL else super()._variance(nodes)


def stand_in(settings: Settings, phones: int) -> tuple[StandIn, Job]:
    job = Job(settings, Cast(DEFAULT_NODES, os.urandom(32), b"").roster, "deployment")
    link = Link(EmbeddedGrid(ClientApp(), 0), job.roster, plan_for(job), job.patience)
    # Exactly the share that is asked for evaluates, which lots among so few phones would miss.
    evaluates = np.arange(SAMPLE) < settings.holdout * SAMPLE
    batches = batches_for(link.plan.model_copy(update={"period": None}), [_relabelled(settings)], b"")
    return StandIn(link, phones=phones, batches=[replace(batch, evaluates=evaluates) for batch in batches]), job


def _relabelled(settings: Settings) -> Phones:
    """The synthetic classes are cut into as many as are asked for, and the groups are of one size."""
    sample, shared = _sample(), {}
    lot = lots(sample.ids, b"", b"stand-in")
    if settings.label and settings.classes:
        own = sample.shared[synthetic.LABEL].among(synthetic.CLASSES)
        cut = ((own + lot) * len(settings.classes) / len(synthetic.CLASSES)).astype(int)
        shared[fold(settings.label)] = Attribute(settings.classes, np.where(own == NOT_GIVEN, NOT_GIVEN, cut))
    if settings.group and settings.groups:
        shared[fold(settings.group)] = Attribute(settings.groups, np.arange(SAMPLE) % len(settings.groups))
    return replace(sample, shared=shared)


@cache
def _sample() -> Phones:
    return synthetic.generate(np.arange(SAMPLE))
