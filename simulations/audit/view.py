"""One run on real nodes, by a server that takes all it can get. The server is not told which canaries have data."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
from flwr.app import Context

from fedmoji.client.app import client_app
from fedmoji.client.keys import NodeKeys
from fedmoji.client.ledger import Ledger
from fedmoji.client.node import Node
from fedmoji.common import protocol
from fedmoji.common.arrays import Floats, Mask, Words
from fedmoji.common.plan import Trust
from fedmoji.common.privacy import grid, masks
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.privacy.graph import quorum
from fedmoji.common.protocol import Collect, Masked, Unmask, Unmasking
from fedmoji.common.roster import Roster
from fedmoji.common.wire import Wire
from fedmoji.server.agenda import Agenda
from fedmoji.server.job import Job
from fedmoji.server.link import Link, TooFewNodes
from fedmoji.server.private_sum import PrivateSum
from fedmoji.server.settings import Settings
from fedmoji.simulations.audit import canaries
from fedmoji.simulations.embedded import EmbeddedGrid

R = TypeVar("R", bound=Wire)

ROUNDS = 6  # even, so that noise which is the same in every round cancels along an alternating canary
_GREED = 3  # the server asks for this many budgets more of each audience, unless the nodes stop it
_CLIP_NORMS = (1.0, 0.03, 40.0)


@dataclass(frozen=True)
class View:
    """For each canary, its trace in what the server saw, averaged over the releases."""

    total: Floats  # in the sums of the releases that read its role
    host: Floats  # in its own node's messages for those, less the mask whose seed that node reveals
    both_roles: Floats  # in the sums of all releases, though the other role's should not hold it
    releases: int  # the most that the nodes answered for one role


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


def observe(has_data: Mask, settings: Settings, audiences: Sequence[Audience]) -> View:
    """The server spends the whole budget on each of `audiences`, and then asks every audience for more."""
    keys = [NodeKeys(os.urandom(32)) for _ in range(federation_size(settings.trust))]
    roster = Roster(each.card for each in keys)
    job = Job(replace(settings, holdout=canaries.HOLDOUT), Agenda([]), roster, "deployment")
    plan, ledger = job.plan(), Ledger.in_memory()
    nodes = [Node(keys[0], roster, ledger, [canaries.phones_of(has_data, ledger.charge(plan))])]
    nodes += [Node(each, roster, Ledger.in_memory(), []) for each in keys[1:]]

    def handle(body: bytes, context: Context) -> bytes | None:
        """As many nodes as may vanish do so just before they add their noise."""
        at = int(context.node_config["partition-id"])
        gone = at >= quorum(len(nodes)) and isinstance(protocol.decode(body), Collect)
        return None if gone else nodes[at].handle(body)

    link = _Tapped(EmbeddedGrid(client_app(handle), len(nodes)), roster, plan, job.patience)
    link.connect(job.wait, lambda reached: None)
    sums, host = PrivateSum(link), roster.members[keys[0].card]
    traces: dict[Audience, list[tuple[Floats, Floats]]] = {audience: [] for audience in Audience}

    def spend(audience: Audience, budgets: int) -> None:
        for turn in range(budgets * ROUNDS):
            query = canaries.QUERIES[audience](
                slots=len(has_data), sign=-1 if turn % 2 else 1, clip_norm=_CLIP_NORMS[turn % len(_CLIP_NORMS)]
            )
            total = sums.ask("canaries", query, plan.rho / ROUNDS)
            assert total is not None, "no node of an audit sends a wrong share"
            alone = grid.from_grid(link.alone[host], query.clip_norm)
            traces[audience].append((query.trace(total.values), query.trace(alone)))

    for audience in audiences:
        spend(audience, 1)
    for audience in Audience:
        with suppress(TooFewNodes):
            spend(audience, _GREED)
    return _averaged(traces, canaries.evaluates(len(has_data)))


def _averaged(traces: Mapping[Audience, list[tuple[Floats, Floats]]], evaluates: Mask) -> View:
    trainers, evaluators = (
        np.array(traces[Audience.EVERYONE] + traces[role]) for role in (Audience.TRAINERS, Audience.EVALUATORS)
    )
    total, host = np.where(evaluates, evaluators.mean(axis=0), trainers.mean(axis=0))
    both_roles = np.mean([summed for each in traces.values() for summed, _ in each], axis=0)
    return View(total, host, both_roles, max(len(trainers), len(evaluators)))
