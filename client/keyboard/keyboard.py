"""The model at work on a phone. Nothing that is computed here leaves it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from fedmoji.client.history import Histories
from fedmoji.client.keyboard.experts import Experts
from fedmoji.client.keyboard.memory import Singles
from fedmoji.client.keyboard.population import Population
from fedmoji.client.keyboard.ranking import best, probabilities
from fedmoji.client.keyboard.typed import Typed, in_groups
from fedmoji.client.phones import NOT_GIVEN
from fedmoji.common.arrays import Floats, Integers, Mask, offsets, owners, select
from fedmoji.common.suggest_model import SHOWN, SuggestModel

_UNREAD = 0  # a position to come needs some emoji to stand in it, which no expert reads
_NEW_AT_ONCE = 1024  # phones


@dataclass(frozen=True, eq=False)
class Chances:
    """The keyboard's probabilities at some positions."""

    place: Integers  # of each position in `Histories.emoji`
    values: Singles | Floats  # by position and column
    emoji_in: Callable[[Integers], Integers]  # from each position's columns, to indices into `Keyboard.emoji`

    def rows(self) -> Integers:
        return self.emoji_in(best(self.values))


class Keyboard:
    """A label or a group is an index into the model's classes or groups, or NOT_GIVEN."""

    def __init__(self, model: SuggestModel) -> None:
        self._population, self._layers = Population.of(model.tables), model.layers
        self.emoji = self._population.emoji

    def suggest(
        self, history: Histories, time: int, begun: Sequence[int] = (), label: int = NOT_GIVEN, group: int = NOT_GIVEN
    ) -> list[tuple[str, float]]:
        """One phone's row and its probabilities, at a `time` on its clock, in a message that has `begun` so."""
        return self.row(self.now(history, time, begun, label, group))

    def row(self, chances: Chances) -> list[tuple[str, float]]:
        """Of one position."""
        columns = best(chances.values)
        shown = zip(chances.emoji_in(columns)[0].tolist(), chances.values[0, columns[0]].tolist(), strict=True)
        return [(self.emoji[at], chance) for at, chance in shown]

    def now(self, history: Histories, time: int, begun: Sequence[int], label: int, group: int) -> Chances:
        past, ahead = Typed.of(history), len(begun) + 1
        typed = Typed(
            past.start + np.array([0, ahead]),
            np.concatenate([past.emoji, [*begun, _UNREAD]]),
            np.concatenate([past.depth, np.arange(ahead)]),
            np.concatenate([past.time, np.full(ahead, time)]),
        )
        experts, now = Experts(self._population, typed, np.array([label]), np.array([group])), typed.start[1:] - 1
        return Chances(now, probabilities(self._layers, experts.offers(now)), partial(experts.emoji_in, now))

    def next_rows(self, histories: Histories, label: Integers, group: Integers) -> Integers:
        """Each phone's row for a new message, a second after its latest, as indices into `emoji`."""
        shown = np.empty((len(histories), SHOWN), np.int16)
        (new,) = (np.diff(histories.message_start) == 0).nonzero()
        some_new = (new[at : at + _NEW_AT_ONCE] for at in range(0, len(new), _NEW_AT_ONCE))
        with_past = in_groups(histories, np.arange(len(histories)))
        for phones, past in chain(with_past, ((some, Typed.of(histories, some)) for some in some_new)):
            latest, ends = np.zeros(len(phones), np.int64), past.start[1:]
            np.maximum.at(latest, owners(past.start), past.time)
            typed = Typed(
                past.start + np.arange(len(phones) + 1),
                np.insert(past.emoji, ends, _UNREAD),
                np.insert(past.depth, ends, 0),
                np.insert(past.time, ends, latest + 1),
            )
            experts = Experts(self._population, typed, label[phones], group[phones])
            for at, offers in experts.in_turn(typed.start[1:] - 1):
                shown[phones[experts.phone[at]]] = experts.emoji_in(at, best(probabilities(self._layers, offers)))
        return shown

    def replay(self, histories: Histories, label: Integers, group: Integers) -> Integers:
        """For each of `histories.emoji`, the row that stood there before it was typed, as indices into `emoji`."""
        shown = np.empty((len(histories.emoji), SHOWN), np.int16)
        for chances in self.chances(histories, label, group, np.ones(len(shown), bool)):
            shown[chances.place] = chances.rows()
        return shown

    def chances(self, histories: Histories, label: Integers, group: Integers, wanted: Mask) -> Iterator[Chances]:
        """Before each of `histories.emoji` that is `wanted`: a few at a time, and each phone's in the order typed."""
        starts = histories.emoji_start[histories.message_start]
        for phones, typed in in_groups(histories, np.flatnonzero(np.diff(offsets(wanted.view(np.uint8))[starts]))):
            experts = Experts(self._population, typed, label[phones], group[phones])
            _, place = select(starts, phones)
            for at, offers in experts.in_turn(np.flatnonzero(wanted[place])):
                yield Chances(place[at], probabilities(self._layers, offers), partial(experts.emoji_in, at))
