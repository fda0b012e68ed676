"""One run on real nodes, by a server that takes all it can get. Nothing here is told which canaries have data."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
from flwr.app import Context

from client.app import client_app
from client.keys import NodeKeys
from client.ledger import Ledger
from client.node import Node
from client.phones import Phones
from common import protocol
from common.arrays import Floats, Words
from common.plan import Trust
from common.privacy import grid, masks
from common.privacy.graph import quorum
from common.protocol import Collect, Masked, Unmask, Unmasking
from common.roster import Roster
from common.wire import Wire
from server.job import Job
from server.link import Link, TooFewNodes
from server.private_sum import PrivateSum
from server.run import plan_for
from server.settings import Settings
from simulations.audit.canaries import Canary, EvaluatorCanary
from simulations.embedded import EmbeddedGrid

R = TypeVar("R", bound=Wire)

ROUNDS = 6  # even, so that noise which is the same in every round cancels along an alternating canary
_GREED = 3  # the server asks for this many budgets more, unless the nodes stop it
_CLIP_NORMS = (1.0, 0.03, 40.0)


@dataclass(frozen=True)
class View:
    """For each canary, its trace in what the server saw, averaged over the releases."""

    total: Floats  # in the sums of the trainers' releases
    host: Floats  # in its own node's messages, less the mask whose seed that node reveals
    other_role: Floats  # in the sums of the evaluators' releases, which should not hold it
    releases: int  # that the nodes answered for the trainers


@dataclass
class _Tapped(Link):
    """Keeps each member's vector of the latest release, with as many masks off as the server can take."""

    alone: dict[int, Words] = field(default_factory=dict)

    def exchange(self, messages: Mapping[int, Wire], kind: type[R], valid: Callable[[int, R], bool]) -> dict[int, R]:
        replies = super().exchange(messages, kind, valid)
        for member, reply in replies.items():
            if isinstance(reply, Masked):
                self.alone[member] = np.frombuffer(reply.vector, "<u8")
            elif isinstance(reply, Unmasking) and isinstance(asked := messages[member], Unmask):
                vector = self.alone[member]
                self.alone[member] = vector - masks.self_mask(reply.seed, asked.context, len(vector))
        return replies


def federation_size(trust: Trust) -> int:
    """Local trust promises ε with no other node's noise, so it is audited with no other node."""
    return 1 if trust is Trust.LOCAL else 5


def observe(canaries: Phones, settings: Settings) -> View:
    keys = [NodeKeys(os.urandom(32)) for _ in range(federation_size(settings.trust))]
    roster = Roster(each.card for each in keys)
    nodes = [Node(each, roster, Ledger.in_memory(), [] if at else [canaries]) for at, each in enumerate(keys)]

    def handle(body: bytes, context: Context) -> bytes | None:
        """As many nodes as may vanish do so just before they add their noise."""
        at = int(context.node_config["partition-id"])
        gone = at >= quorum(len(nodes)) and isinstance(protocol.decode(body), Collect)
        return None if gone else nodes[at].handle(body)

    job = Job(settings, roster, "deployment")
    link = _Tapped(EmbeddedGrid(client_app(handle), len(nodes)), roster, plan_for(job), job.patience)
    link.connect(job.wait, lambda reached: None)
    sums, host = PrivateSum(link), roster.members[keys[0].card]
    budget = sums.remaining

    def release(query: Canary, rho: float) -> tuple[Floats, Floats]:
        total = sums.ask("canaries", query, rho)
        assert total is not None, "no node of an audit sends a wrong share"
        return query.trace(total.values), query.trace(grid.from_grid(link.alone[host], query.clip_norm))

    other_role, _ = release(EvaluatorCanary(slots=len(canaries), sign=1), budget)
    queries = [
        Canary(slots=len(canaries), sign=-1 if turn % 2 else 1, clip_norm=_CLIP_NORMS[turn % len(_CLIP_NORMS)])
        for turn in range(ROUNDS)
    ]
    traces = [release(query, budget / ROUNDS) for query in queries]
    with suppress(TooFewNodes):
        for query in queries * _GREED:
            traces.append(release(query, budget / ROUNDS))
    total, alone = np.mean(traces, axis=0)
    return View(total, alone, other_role, len(traces))
