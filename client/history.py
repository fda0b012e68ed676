"""Emoji histories: all that a phone keeps of its messages. Every field is an array of integers."""

from dataclasses import dataclass, fields
from datetime import UTC, datetime, tzinfo
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fedmoji.client.counting import counted_in, totals
from fedmoji.client.memo import once
from fedmoji.client.messages import Messages
from fedmoji.common.arrays import Integers, Mask, offsets, owners, select
from fedmoji.common.history import DAY, History
from fedmoji.common.vocabulary import EMOJI

_ZONE_STEP = 900  # time zones change their offset on a quarter of an hour
_STORED_AS = {"time": np.uint32, "pattern": np.uint8, "emoji": np.uint16, "plain_day": np.uint16}


class Kept(NamedTuple):
    """A part of some histories: for each phone that is kept, offsets into its emoji messages and its other days."""

    message_start: Integers
    messages: Integers
    plain_start: Integers
    days: Integers


@dataclass(frozen=True, eq=False)
class Histories:
    """The histories of some phones, end to end. Times are on the owner's clock, as seconds since 1970.

    A message with emoji is kept as its time, pattern and emoji. The others are only counted, by day.
    """

    message_start: Integers  # per phone: offsets into the emoji messages, which are in the order typed
    time: Integers
    pattern: Integers
    emoji_start: Integers  # per emoji message: offsets into `emoji`
    emoji: Integers
    plain_start: Integers  # per phone: offsets into the days with plain messages, which ascend
    plain_day: Integers
    plain_count: Integers

    def __post_init__(self) -> None:
        for field in fields(self):
            values = getattr(self, field.name)
            if values.dtype.kind not in "iu":
                raise TypeError(f"a history holds integers only, and {field.name} is {values.dtype}")
            object.__setattr__(self, field.name, values.astype(_STORED_AS.get(field.name, np.int32), copy=False))

    def __len__(self) -> int:
        return len(self.message_start) - 1

    def __eq__(self, other: object) -> bool:
        if self is other:  # each look-up in a cache keyed by histories comes here
            return True
        return isinstance(other, Histories) and all(
            np.array_equal(getattr(self, field.name), getattr(other, field.name)) for field in fields(self)
        )

    __hash__ = object.__hash__  # by identity, to key what is computed once from a batch

    @property
    def emoji_messages(self) -> Integers:
        """Per phone, the number of messages with an emoji."""
        return np.diff(self.message_start)

    @property
    @once
    def messages(self) -> Integers:
        """Per phone, the number of all messages."""
        return self.emoji_messages + totals(self.plain_count, self.plain_start)

    @property
    @once
    def emoji_counts(self) -> sparse.csr_array:
        """Phones by vocabulary: how often each emoji was typed."""
        return counted_in(self.emoji_start[self.message_start], self.emoji, len(EMOJI))

    @property
    @once
    def days(self) -> tuple[int, int]:
        """A first and a last, outside which none of the phones wrote. They cross if none ever did."""
        first = min(self.time.min(initial=2**32 - 1) // DAY, self.plain_day.min(initial=2**16 - 1))
        return int(first), int(max(self.time.max(initial=0) // DAY, self.plain_day.max(initial=0)))

    def first_days(self) -> Integers:
        """Per phone, the day of its first message of any kind. For one with none, the last day that there is."""
        first, wrote, typed = np.full(len(self), 2**16 - 1), np.diff(self.plain_start) > 0, self.emoji_messages > 0
        first[wrote] = self.plain_day[self.plain_start[:-1][wrote]]
        first[typed] = np.minimum(first[typed], np.minimum.reduceat(self.time, self.message_start[:-1][typed]) // DAY)
        return first

    def take(self, phones: Integers) -> "Histories":
        return self.keeping(self.of_phones(phones))

    def between(self, first_day: int, last_day: int) -> "Histories":
        return self.keeping(self.of_days(first_day, last_day))

    def where(self, messages: Mask, days: Mask) -> "Histories":
        """The same phones, with only these emoji messages, and the other messages of these days."""
        return self.keeping(self._marked(messages, days))

    def of_phones(self, phones: Integers) -> Kept:
        """These, in this order."""
        return Kept(*select(self.message_start, phones), *select(self.plain_start, phones))

    def of_days(self, first_day: int, last_day: int) -> Kept | None:
        """What was typed on these days, both included. None stands for all."""
        if first_day <= self.days[0] and self.days[1] <= last_day:
            return None
        day = self.time // DAY
        return self._marked(
            (first_day <= day) & (day <= last_day), (first_day <= self.plain_day) & (self.plain_day <= last_day)
        )

    def of_latest(self, most: int) -> Kept | None:
        """Each phone's last whole messages that hold at most so many emoji, and its other messages since then."""
        phone = self.phone_of_message()
        kept = self.emoji_start[self.message_start[1:]][phone] - self.emoji_start[:-1] <= most
        since = np.zeros(len(self), np.int64)
        np.maximum.at(since, phone[~kept], self.time[~kept] // DAY)
        of_day = owners(self.plain_start)
        recent = (self.plain_day >= since[of_day]) & (self.plain_start[1:][of_day] - np.arange(len(of_day)) <= most)
        return self._marked(kept, recent)

    def _marked(self, messages: Mask, days: Mask) -> Kept | None:
        if messages.all() and days.all():
            return None
        at, on = np.flatnonzero(messages), np.flatnonzero(days)
        return Kept(np.searchsorted(at, self.message_start), at, np.searchsorted(on, self.plain_start), on)

    def keeping(self, kept: Kept | None) -> "Histories":
        if kept is None:
            return self
        emoji_start, emoji = select(self.emoji_start, kept.messages)
        return Histories(
            kept.message_start,
            self.time.take(kept.messages),
            self.pattern.take(kept.messages),
            emoji_start,
            self.emoji.take(emoji),
            kept.plain_start,
            self.plain_day.take(kept.days),
            self.plain_count.take(kept.days),
        )

    def __getitem__(self, phone: int) -> History:
        """A copy, so that a user's function can neither reach nor change another phone's."""
        first, last = self.message_start[phone : phone + 2]
        starts = self.emoji_start[first : last + 1].astype(np.int64)
        times = self.time[first:last].astype("datetime64[s]")
        return History(
            times, starts[1:] - starts[:-1], int(self.messages[phone]), self.emoji[starts[0] : starts[-1]].copy()
        )

    def phone_of_message(self) -> Integers:
        """Per emoji message, the phone that typed it."""
        return owners(self.message_start)


def histories_of(messages: Messages, zone: tzinfo = UTC) -> Histories:
    """One history for each of `messages.users`, on the clock of `zone`."""
    phones = len(messages.users)
    time = wall_clock(messages.time, zone)
    has_emoji = np.diff(messages.emoji_start) > 0

    kept = np.flatnonzero(has_emoji)
    kept = kept[np.argsort(messages.user[kept], kind="stable")]
    emoji_start, emoji = select(messages.emoji_start, kept)

    phone_days, plain_count = np.unique(
        messages.user[~has_emoji].astype(np.int64) << 16 | time[~has_emoji] // DAY, return_counts=True
    )
    return Histories(
        offsets(np.bincount(messages.user[kept], minlength=phones)),
        time[kept],
        messages.pattern[kept],
        emoji_start,
        messages.emoji[emoji],
        offsets(np.bincount(phone_days >> 16, minlength=phones)),
        phone_days & 0xFFFF,
        plain_count,
    )


def wall_clock(time: Integers, zone: tzinfo) -> Integers:
    """Unix times as a clock in `zone` shows them."""
    if zone.utcoffset(None) == UTC.utcoffset(None):
        return time
    steps, step_of = np.unique(time // _ZONE_STEP, return_inverse=True)
    moments = (datetime.fromtimestamp(step * _ZONE_STEP, zone) for step in steps.tolist())
    clock = np.array([moment.replace(tzinfo=UTC).timestamp() for moment in moments], np.int64)
    return np.clip(clock[step_of] + time % _ZONE_STEP, 0, 2**32 - 1)
