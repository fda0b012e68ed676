"""The keyboard for the people in a file: the row to show one of them now, and a replay of everyone's history."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo

import numpy as np

from fedmoji.client.history import histories_of, wall_clock
from fedmoji.client.keyboard.keyboard import Chances, Keyboard
from fedmoji.client.messages import Messages
from fedmoji.client.phones import NOT_GIVEN, Attribute, among
from fedmoji.common.arrays import Integers, owners
from fedmoji.common.names import fold
from fedmoji.common.progress import Progress, silent
from fedmoji.common.suggest_model import SHOWN, Layout

# From the keyboard's offers, their places in `Messages.emoji` and their times on the clock, to the rows.
RowsOf = Callable[[Chances, Integers, Integers], Integers]

_FIRST_STRETCH = 1024  # emoji
_AT_ONCE = 2**13
_TO_COME = -1


@dataclass(frozen=True, eq=False)
class Replayed:
    """Some emoji, in time order."""

    user: Integers  # indices into `Messages.users`
    time: Integers  # Unix seconds
    typed: Integers  # indices into the vocabulary
    suggested: Integers  # by emoji and place: indices into `Keyboard.emoji`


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

    def row(
        self,
        keyboard: Keyboard,
        time: int,
        begun: Sequence[int],
        reweigh: Callable[[Chances, int], Chances] | None = None,
    ) -> list[tuple[str, float]]:
        """For the only owner, at a Unix time, from the messages before it."""
        history = histories_of(_first(self.messages, int(np.count_nonzero(self.messages.time < time))), self.zone)
        clock = int(wall_clock(np.array([time]), self.zone)[0])
        chances = keyboard.now(history, clock, begun, int(self.label[0]), int(self.group[0]))
        return keyboard.row(reweigh(chances, clock) if reweigh else chances)

    def replay(
        self, keyboard: Keyboard, progress: Progress = silent, rows_of: RowsOf | None = None
    ) -> Iterator[Replayed]:
        """Every emoji typed, in time order, as soon as all before it are known.

        Phones are worked on one after the other, so the time is cut into stretches. Each goes over its phones' pasts
        again, and so each is as long as all before it: the first rows come at once, and the pasts cost little.
        """
        messages = _with_emoji(self.messages)
        on_clock, message = replace(messages, time=wall_clock(messages.time, self.zone)), owners(messages.emoji_start)
        total = len(messages.emoji)
        done = given = 0
        while (start := done) < total:
            end = min(max(2 * start, _FIRST_STRETCH), total)
            past = _first(on_clock, int(np.searchsorted(messages.emoji_start, end)))
            # For each emoji of the histories, its index in `Messages.emoji`.
            index = np.argsort(past.user[message[: len(past.emoji)]], kind="stable")
            shown = np.full((len(index) - start, SHOWN), _TO_COME, np.int16)
            for chances in keyboard.chances(histories_of(past), self.label, self.group, index >= start):
                at = index[chances.place]
                shown[at - start] = rows_of(chances, at, on_clock.time[message[at]]) if rows_of else chances.rows()
                done += len(chances.place)
                progress("Replaying", done, total)
                while len(rows := _known(shown[given - start :][:_AT_ONCE])):
                    some = slice(given, given + len(rows))
                    yield Replayed(messages.user[message[some]], messages.time[message[some]], past.emoji[some], rows)
                    given = some.stop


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


def _known(rows: Integers) -> Integers:
    """Those before the first that is still to come."""
    return rows[: np.argmax(np.append(rows[:, 0] == _TO_COME, True))]


def _with_emoji(messages: Messages) -> Messages:
    kept = np.flatnonzero(np.diff(messages.emoji_start))
    user, time, pattern = messages.user[kept], messages.time[kept], messages.pattern[kept]
    starts = np.append(messages.emoji_start[kept], len(messages.emoji))
    return Messages(messages.users, user, time, pattern, starts, messages.emoji)


def _first(messages: Messages, count: int) -> Messages:
    starts = messages.emoji_start[: count + 1]
    user, time, pattern = messages.user[:count], messages.time[:count], messages.pattern[:count]
    return Messages(messages.users, user, time, pattern, starts, messages.emoji[: starts[-1]])
