"""Histories as one stream of emoji. A position is one emoji typed, and a moment at which to suggest."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fedmoji.client.history import Histories
from fedmoji.common.arrays import Integers, offsets, owners, spread

_PHONES_EMOJI = 2**15  # phones are worked on in groups of about this many emoji, which bounds memory
_A_PHONE = 32  # a phone's own rows of the tables count as so many emoji


@dataclass(frozen=True, eq=False)
class Typed:
    start: Integers  # per phone: offsets into the positions
    emoji: Integers
    depth: Integers  # how many emoji stand before it in its message
    time: Integers

    @classmethod
    def of(cls, histories: Histories) -> "Typed":
        message = owners(histories.emoji_start)
        return cls(
            histories.emoji_start[histories.message_start].astype(np.int64),
            histories.emoji.astype(np.int64),
            np.arange(len(message)) - histories.emoji_start[message],
            histories.time[message].astype(np.int64),
        )

    @property
    def lengths(self) -> Integers:
        return self.start[1:] - self.start[:-1]

    def latest(self, most: int) -> "Typed":
        """Each phone's last emoji, as if they were all that it had typed."""
        start = offsets(np.minimum(self.lengths, most))
        phone = owners(start)
        number = np.arange(len(phone)) - start[phone]
        kept = np.arange(len(phone)) + (self.start - start)[phone + 1]
        return Typed(start, self.emoji[kept], np.minimum(self.depth[kept], number), self.time[kept])

    def spread(self, counts: Integers) -> Integers:
        return spread(self.start, counts)


def in_groups(histories: Histories, phones: Integers) -> Iterator[tuple[Integers, Typed]]:
    """Those of these phones that have an emoji, a few at a time."""
    lengths = np.diff(histories.emoji_start[histories.message_start])[phones]
    phones, group = phones[lengths > 0], np.cumsum(lengths[lengths > 0] + _A_PHONE) // _PHONES_EMOJI
    for some in np.split(phones, np.flatnonzero(np.diff(group)) + 1):
        if len(some):
            yield some, Typed.of(histories.take(some))
