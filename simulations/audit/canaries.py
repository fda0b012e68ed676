"""Canary phones, and the queries that only they can answer. A real node never imports this, so it refuses them."""

import enum
import math
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from fedmoji.client.answers.registry import answers
from fedmoji.client.batch import Batch
from fedmoji.client.history import Histories
from fedmoji.client.phones import Hosted
from fedmoji.client.roles import evaluators
from fedmoji.client.vectors import Joined, Rows, Vectors, one_hot
from fedmoji.common.arrays import Floats, Integers, Mask, Words, offsets
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.queries.base import Query

# A canary's vector has this many equal values, so that clipping each value, or each part, lets too much through.
PARTS = 4
OVERSIZE = 100
HOLDOUT = 0.5


class Kind(enum.IntEnum):
    STEADY = 0  # exactly the clip norm
    OVERSIZED = 1  # OVERSIZE times the clip norm
    ALTERNATING = 2  # the clip norm, with the sign that the query names


class Canary(Query):
    """A phone's first message gives its slot. No two slots share a value, so each canary is a trial of its own."""

    slots: Annotated[int, Field(ge=1)]
    sign: Literal[-1, 1]

    @property
    def dimension(self) -> int:
        return PARTS * self.slots

    @property
    def signs(self) -> Floats:
        return np.where(kinds(self.slots) == Kind.ALTERNATING, self.sign, 1.0)

    def trace(self, total: Floats) -> Floats:
        """For each slot, the length of `total` along its canary, in clip norms: 1 with data and 0 without."""
        return np.asarray(total.reshape(PARTS, self.slots).sum(axis=0) * self.signs / math.sqrt(PARTS) / self.clip_norm)


class TrainerCanary(Canary):
    audience: ClassVar[Audience] = Audience.TRAINERS


class EvaluatorCanary(Canary):
    audience: ClassVar[Audience] = Audience.EVALUATORS


QUERIES = {kind.audience: kind for kind in (Canary, TrainerCanary, EvaluatorCanary)}


def kinds(slots: int) -> Integers:
    return np.arange(slots) % len(Kind)


def evaluates(slots: int) -> Mask:
    """Every other trial's canaries are evaluators, so that both roles share a node's batches."""
    return np.arange(slots) // (2 * len(Kind)) % 2 == 1


def canary(query: Canary, batch: Batch) -> Vectors:
    histories = batch.histories
    has_data = histories.emoji_messages > 0
    slot = np.full(len(batch), -1)
    slot[has_data] = histories.time[histories.message_start[:-1][has_data]] % query.slots
    norms = query.clip_norm * np.where(kinds(query.slots) == Kind.OVERSIZED, OVERSIZE, 1)
    return Joined([Rows(one_hot(slot, query.slots) * (query.signs * norms / math.sqrt(PARTS)))] * PARTS)


for kind in QUERIES.values():
    answers(kind)(canary)


def draw(trials: int) -> Mask:
    """Which slots have data: a random one of each trial's two of each kind."""
    first = np.random.default_rng().random((trials, len(Kind))) < 0.5
    return np.stack([first, ~first], axis=1).ravel()


def phones_of(has_data: Mask, role_secret: bytes) -> Hosted:
    """A phone for each slot. One without data still attends: it is the neighbour of the promise."""
    slots = np.flatnonzero(has_data)
    zeros, nothing = np.zeros(len(slots), int), np.zeros(0, int)
    histories = Histories(
        message_start=offsets(has_data.astype(int)),
        time=slots,
        pattern=zeros,
        emoji_start=np.arange(len(slots) + 1),
        emoji=zeros,
        plain_start=np.zeros(len(has_data) + 1, int),
        plain_day=nothing,
        plain_count=nothing,
    )
    return Hosted(_ids(len(has_data), role_secret), histories, {})


def _ids(slots: int, role_secret: bytes) -> Words:
    """Those for which the node's own lots give each slot its role."""
    candidates = np.arange(2 * slots + 200, dtype=np.uint64)
    trainers_first = candidates[np.argsort(evaluators(candidates, role_secret, HOLDOUT))]
    return np.where(evaluates(slots), trainers_first[-slots:], trainers_first[:slots])
