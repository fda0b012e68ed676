"""The keyboard for the people in a file: the row to show one of them now, and a replay of everyone's history."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import tzinfo

import numpy as np

from fedmoji.client.history import histories_of, wall_clock
from fedmoji.client.keyboard.keyboard import Keyboard
from fedmoji.client.messages import Messages
from fedmoji.client.phones import NOT_GIVEN, Attribute, among
from fedmoji.common.arrays import Integers, owners
from fedmoji.common.names import fold
from fedmoji.common.suggest_model import Layout
from fedmoji.common.vocabulary import EMOJI

_AT_ONCE = 2**16


@dataclass(frozen=True)
class Replayed:
    user: str
    time: str  # ISO 8601, UTC
    typed: str
    suggested: list[str]


@dataclass(frozen=True, eq=False)
class Owners:
    """Some people's messages, their time zone, and each one's class and group in a model."""

    messages: Messages
    zone: tzinfo
    label: Integers
    group: Integers

    @classmethod
    def of(cls, messages: Messages, zone: tzinfo, shared: Mapping[str, Attribute], layout: Layout) -> "Owners":
        columns = (layout.label, layout.classes), (layout.group, layout.groups)
        return cls(messages, zone, *(among(shared, name, classes, len(messages.users)) for name, classes in columns))

    def row(self, keyboard: Keyboard, time: int, begun: Sequence[int]) -> list[tuple[str, float]]:
        """For the only owner, at a Unix time, from the messages before it."""
        history = histories_of(_first(self.messages, int(np.count_nonzero(self.messages.time < time))), self.zone)
        clock = int(wall_clock(np.array([time]), self.zone)[0])
        return keyboard.suggest(history, clock, begun, int(self.label[0]), int(self.group[0]))

    def replay(self, keyboard: Keyboard) -> Iterator[Replayed]:
        """Every emoji typed, in time order."""
        messages = self.messages
        message = owners(messages.emoji_start)
        by_phone = keyboard.replay(histories_of(messages, self.zone), self.label, self.group)
        shown = np.empty_like(by_phone)
        shown[np.argsort(messages.user[message], kind="stable")] = by_phone
        for first in range(0, len(message), _AT_ONCE):
            some = slice(first, first + _AT_ONCE)
            times = messages.time[message[some]].astype("datetime64[s]").astype(str)
            columns = messages.user[message[some]], times, messages.emoji[some], shown[some]
            for user, time, typed, row in zip(*(column.tolist() for column in columns), strict=True):
                yield Replayed(messages.users[user], f"{time}Z", EMOJI[typed], [keyboard.emoji[at] for at in row])


def no_messages(user: str) -> Messages:
    nothing = np.zeros(0, np.int64)
    return Messages((user,), nothing, nothing, nothing, np.zeros(1, np.int64), nothing)


def unused(shared: Mapping[str, Attribute], layout: Layout) -> Iterator[str]:
    """A note for each thing that the owners gave and the model cannot use, which is most often mistyped."""
    columns = (layout.label, layout.classes), (layout.group, layout.groups)
    known = {fold(column): names for column, names in columns if column and names}
    for name, attribute in shared.items():
        if name not in known:
            yield f"The model has no order by “{name}”" + (f", only by {' and '.join(known)}." if known else ".")
        elif (attribute.among(known[name]) == NOT_GIVEN).all():
            yield f"The model knows {name} as {', '.join(known[name])}; any other value counts as not given."


def _first(messages: Messages, count: int) -> Messages:
    starts = messages.emoji_start[: count + 1]
    user, time, pattern = messages.user[:count], messages.time[:count], messages.pattern[:count]
    return Messages(messages.users, user, time, pattern, starts, messages.emoji[: starts[-1]])
