"""One run on real nodes, as the server sees it and as a helper does. Neither is told which canaries have data."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from flwr.app import Context

from fedmoji.client.app import client_app
from fedmoji.client.batch import Batch
from fedmoji.client.duties import Duties
from fedmoji.client.keys import NodeKeys
from fedmoji.client.ledger import Ledger
from fedmoji.client.node import Node
from fedmoji.client.work import SIMULATED, Direct, Work
from fedmoji.common.arrays import Floats, Mask
from fedmoji.common.choices import WordsKept
from fedmoji.common.privacy import grid, masks
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.privacy.masks import SEALED_BYTES
from fedmoji.common.queries.base import Query
from fedmoji.common.queries.words import WordScores
from fedmoji.common.roster import Roster
from fedmoji.server.agenda import Agenda
from fedmoji.server.job import Job
from fedmoji.server.post import Post
from fedmoji.server.private_sum import PrivateSum
from fedmoji.server.settings import Settings
from fedmoji.server.sums import Spent
from fedmoji.simulations.audit import canaries, planted
from fedmoji.simulations.audit.canaries import Canary
from fedmoji.simulations.audit.tap import Seen, Tap
from fedmoji.simulations.embedded import EmbeddedGrid

Q = TypeVar("Q", bound=Query)

ROUNDS = 6  # even, so that noise which is the same in every round cancels along an alternating canary
HELPERS = 5
_GREED = 3  # the server asks for this many budgets more of each audience, unless the nodes stop it
_CLIP_NORMS = (1.0, 0.03, 40.0)


@dataclass(frozen=True)
class View:
    """For each canary, its trace in what was seen, averaged over the releases that read its role."""

    total: Floats  # in the sums, before the server adds its own noise
    host: Floats  # in its own node's reports
    cheated: Floats  # in all the sums that the server could get out of the helpers
    helper: Floats  # in the published sums, less one helper's own noise
    both_roles: Floats  # in the sums of all releases, though the other role's should not hold it
    releases: int  # the most that the nodes answered for one role


class _Canaries(Direct):
    """Their ids are chosen once the node has drawn its secret, so that its own lots give each slot its role."""

    def __init__(self, has_data: Mask) -> None:
        super().__init__([], {}, SIMULATED.model_copy(update={"phones": len(has_data)}))
        self._has_data = has_data

    def batches(self, work: Work) -> list[Batch]:
        self.phones = self.phones or [canaries.phones_of(self._has_data, work.standing.role_secret)]
        return super().batches(work)


class _Greedy(PrivateSum):
    """Only the nodes can stop it."""

    most_lost = math.inf

    def require_budget(self, release: Spent) -> None:
        pass


class _Run:
    """With as few helpers as the claim allows. Each of `hosted` is a node's canaries."""

    def __init__(self, hosted: Sequence[Direct], settings: Settings, words: WordsKept | None = None) -> None:
        keys = sorted((NodeKeys(os.urandom(32)) for _ in range(HELPERS)), key=lambda each: each.card.signing)
        roster = Roster(each.card for each in keys)
        nodes = [Node(each, roster, Ledger.in_memory(), None) for each in keys[: roster.quorum]]
        nodes += [Node(NodeKeys.generate(), roster, Ledger.in_memory(), own) for own in hosted]

        def handle(body: bytes, context: Context) -> bytes:
            return nodes[int(context.node_config["partition-id"])].handle(body)

        plan = Job(replace(settings, holdout=canaries.HOLDOUT), Agenda([]), roster, "deployment").plan()
        plan = plan.model_copy(update={"words": words})
        post, duties = Post(EmbeddedGrid(client_app(handle), len(nodes))), Duties(nodes[0].ledger.store)
        self._tap = Tap(post, roster, plan, before_closing=partial(_unseal, duties))
        self._tap.connect(len(nodes), lambda reached: None)
        self._sums = _Greedy(self._tap)

    def spend(self, queries: Iterable[Q]) -> Iterator[tuple[Q, Seen, Floats]]:
        """Until the nodes refuse. With each release comes what the first helper can make of its published sum."""
        for query in queries:
            published = self._sums.ask("canaries", query, self._sums.plan.rho / ROUNDS)
            seen = self._tap.seen
            if not (seen and seen.reports):
                return
            own = grid.from_grid(seen.shares[0] + seen.first_masks, query.clip_norm) if seen.shares else 0
            yield query, seen, published.values - own if published else np.zeros(query.dimension)


def _unseal(duties: Duties, seen: Seen) -> None:
    """As the first helper, which knows its own masks."""
    duty = duties.latest(seen.request.plan)[1]
    assert duty
    assert duty.secret
    key, request = X25519PrivateKey.from_private_bytes(duty.secret), seen.request
    seeds = (masks.unseal(report.seeds[:SEALED_BYTES], key, request.context) for report in seen.reports)
    seen.first_masks = sum(
        (masks.mask(seed, request.dimension) for seed in seeds if seed), np.zeros(request.dimension, np.uint64)
    )


def _asking(audience: Audience, budgets: int, slots: int) -> Iterator[Canary]:
    for turn in range(budgets * ROUNDS):
        clip_norm = _CLIP_NORMS[turn % len(_CLIP_NORMS)]
        yield canaries.QUERIES[audience](slots=slots, sign=-1 if turn % 2 else 1, clip_norm=clip_norm)


def observe(has_data: Mask, settings: Settings, audiences: Sequence[Audience]) -> View:
    """The server spends the whole budget on each of `audiences`, and then asks every audience for more."""
    run, traces = _Run([_Canaries(has_data)], settings), {audience: list[list[Floats]]() for audience in Audience}
    for audience, budgets in [*((each, 1) for each in audiences), *((each, _GREED) for each in Audience)]:
        for query, seen, published in run.spend(_asking(audience, budgets, len(has_data))):
            total = grid.from_grid(sum(seen.shares.values(), seen.masked), query.clip_norm)
            cheated = np.mean(seen.cheated, axis=0) * query.clip_norm / grid.STEPS if seen.cheated else total
            views = total, grid.from_grid(seen.masked, query.clip_norm), cheated, published
            traces[audience].append(list(map(query.trace, views)))
    return _averaged(traces, canaries.evaluates(len(has_data)))


def observe_size_tests(has_data: Mask, settings: Settings) -> Floats:
    """For each canary of these small nodes, its trace in the projections of its own node's reports."""
    run = _Run(list(map(_Canaries, has_data)), settings)
    traces = [
        [query.trace(vector * query.clip_norm / grid.STEPS) for vector in seen.tested]
        for query, seen, _ in run.spend(_asking(Audience.EVERYONE, 1, has_data.shape[1]))
        if seen.tested is not None
    ]
    return np.asarray(np.mean(traces, axis=0)) if traces else np.zeros(has_data.shape)


def observe_words(has_data: Mask, settings: Settings, announced: WordsKept | None) -> Floats:
    """By release and canary, the trace of its planted word in the sums of a real query."""
    phones, places = planted.phones_of(has_data)
    node = Direct([phones], {}, SIMULATED.model_copy(update={"phones": len(has_data)}))
    totals = [
        grid.from_grid(sum(seen.shares.values(), seen.masked), query.clip_norm)[1 + places]
        for query, seen, _ in _Run([node], settings, announced).spend([WordScores()] * _GREED * ROUNDS)
    ]
    return np.array(totals)


def _averaged(traces: Mapping[Audience, list[list[Floats]]], evaluates: Mask) -> View:
    trainers, evaluators = (
        np.array(traces[Audience.EVERYONE] + traces[role]) for role in (Audience.TRAINERS, Audience.EVALUATORS)
    )
    total, host, cheated, helper = np.where(evaluates, evaluators.mean(axis=0), trainers.mean(axis=0))
    both_roles = np.mean([views[0] for each in traces.values() for views in each], axis=0)
    return View(total, host, cheated, helper, both_roles, max(len(trainers), len(evaluators)))
