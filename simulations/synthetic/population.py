"""Synthetic phones by index."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from fedmoji.client.history import Histories
from fedmoji.client.phones import NOT_GIVEN, Attribute, Hosted, phone_ids
from fedmoji.common.arrays import Integers, Words, offsets
from fedmoji.common.capacity import BATCH
from fedmoji.simulations.synthetic.people import AGES, CLASSES, GROUP, GROUPS, LABEL, NUMBER, people_at
from fedmoji.simulations.synthetic.summary import Summarised
from fedmoji.simulations.synthetic.writing import histories_of

# Emoji messages made at a time: few enough for the temporaries to stay in the processor's cache.
_PIECE = 100_000
_PHONE_COST = 100  # a phone's year of plain messages takes the room of about so many


def user_id(index: int) -> str:
    return f"synthetic-{index:06d}"


def ids(count: int) -> Words:
    """The ids of the first `count` phones, without their histories."""
    return phone_ids(map(user_id, range(count)))


def generate(indices: Integers) -> Hosted:
    """These phones, in this order. Each depends on its index alone."""
    return _generate(indices, by_day=True)


def summarised(indices: Integers) -> Hosted:
    """As `generate`, in a fifth of the memory."""
    phones = _generate(indices, by_day=False)
    return replace(phones, histories=Summarised(phones.histories, lambda: generate(indices).histories))


def _generate(indices: Integers, by_day: bool) -> Hosted:
    people = people_at(indices)
    cuts = np.flatnonzero(np.diff(np.cumsum(people.emoji_messages + _PHONE_COST) // _PIECE)) + 1
    pieces = [histories_of(people[start:end], by_day) for start, end in pairwise([0, *cuts, len(indices)])]
    shared = {
        LABEL: Attribute(CLASSES, np.where(people.gives_gender, people.gender, NOT_GIVEN)),
        GROUP: Attribute(GROUPS, np.where(people.gives_language, people.language, NOT_GIVEN)),
        NUMBER: Attribute(tuple(map(str, AGES)), np.where(people.gives_age, people.age, NOT_GIVEN)),
    }
    everyone = np.arange(len(indices))
    return Hosted(
        phone_ids(map(user_id, indices.tolist())),
        _joined(pieces),
        {name: attribute.take(everyone) for name, attribute in shared.items()},  # only values that occur
    )


def batches(count: int, size: int = BATCH) -> Iterator[Hosted]:
    """The first `count` phones, `size` at a time."""
    for start in range(0, count, size):
        yield generate(np.arange(start, min(start + size, count)))


def _joined(pieces: Sequence[Histories]) -> Histories:
    def values(name: str) -> Integers:
        return np.concatenate([getattr(piece, name) for piece in pieces])

    def starts(name: str) -> Integers:
        own = [getattr(piece, name) for piece in pieces]
        before = offsets(np.array([each[-1] for each in own])).astype(np.int32)
        return np.concatenate([*(each[:-1] + shift for each, shift in zip(own, before[:-1], strict=True)), before[-1:]])

    return Histories(
        starts("message_start"),
        values("time"),
        values("pattern"),
        starts("emoji_start"),
        values("emoji"),
        starts("plain_start"),
        values("plain_day"),
        values("plain_count"),
    )
