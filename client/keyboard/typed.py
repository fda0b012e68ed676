"""Histories as one stream of emoji. A position is one emoji typed, and a moment at which to suggest."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fedmoji.client.history import Histories
from fedmoji.common.arrays import Integers, offsets, owners, select, spread

_PHONES_EMOJI = 2**15  # phones are worked on in groups of about this many emoji, which bounds memory
_A_PHONE = 32  # a phone's own rows of the tables count as so many emoji


@dataclass(frozen=True, eq=False)
class Typed:
    start: Integers  # per phone: offsets into the positions
    emoji: Integers
    depth: Integers  # how many emoji stand before it in its message
    time: Integers

    @classmethod
    def of(cls, histories: Histories, phones: Integers | None = None, most: int | None = None) -> "Typed":
        """Of these phones, or of all. With `most`, each one's last emoji, as if they were all that it had typed."""
        phones = np.arange(len(histories)) if phones is None else phones
        message_start, messages = select(histories.message_start, phones)
        first, end = (histories.emoji_start.take(messages + shift).astype(np.int64) for shift in (0, 1))
        if most is not None:
            earliest = histories.emoji_start[histories.message_start[phones + 1]] - most
            first = np.minimum(np.maximum(first, earliest.repeat(np.diff(message_start))), end)
        starts = offsets(end - first)
        message = owners(starts)
        depth = np.arange(len(message)) - starts.take(message)
        return cls(
            starts[message_start],
            histories.emoji.take(first.take(message) + depth).astype(np.int64),
            depth,
            histories.time.take(messages).astype(np.int64).take(message),
        )

    @property
    def lengths(self) -> Integers:
        return self.start[1:] - self.start[:-1]

    def spread(self, counts: Integers) -> Integers:
        return spread(self.start, counts)


def in_groups(histories: Histories, phones: Integers, most: int | None = None) -> Iterator[tuple[Integers, Typed]]:
    """Those of these phones that have an emoji, a few at a time, each with its latest so many emoji."""
    lengths = np.diff(histories.emoji_start[histories.message_start])[phones].clip(0, most)
    phones, group = phones[lengths > 0], np.cumsum(lengths[lengths > 0] + _A_PHONE) // _PHONES_EMOJI
    for some in np.split(phones, np.flatnonzero(np.diff(group)) + 1):
        if len(some):
            yield some, Typed.of(histories, some, most)
