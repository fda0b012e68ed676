"""What each expert of `fedmoji.common.suggest_model.EXPERTS` offers at a position, from the emoji before it alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fedmoji.client.history import DAY
from fedmoji.client.keyboard.memory import HALF_LIVES, Memory, Recalled, before_last
from fedmoji.client.keyboard.population import RARE, Population, date_rows
from fedmoji.client.keyboard.typed import Typed
from fedmoji.common.arrays import Floats, Integers, owners
from fedmoji.common.suggest_model import DATE_ROWS, EXPERTS, SHOWN
from fedmoji.common.vocabulary import EMOJI

NOTHING = -1
_AT_ONCE = 512  # positions, so that their arrays stay in the processor's cache

_CONTEXTS = 3  # anything, the emoji before, the two before
_KINDS = len(HALF_LIVES)
_OWN = (_CONTEXTS + 1) * _KINDS  # the three products of own counts and the tables ride along as one more context
_LAST, _OPENER, _POPULAR, _MOST_POPULAR, _WITH_LAST, _WITH_OPENER, _DATE, _SEASON = range(_OWN, len(EXPERTS))
_BASE = 2**12  # above any column
_YEAR = 365.2425 * DAY
_SATURDAY = 5
_IN_SEASON = 2  # the lift in a month from which an emoji belongs to it


@dataclass(frozen=True, eq=False)
class Offers:
    """At some positions. An expert's offer is a weight for each column, and its evidence is their sum."""

    frequent: int  # how many columns the tables have
    slot: Integers  # per own entry: position * (contexts + 1) + context
    column: Integers
    own: Floats  # by kind and entry
    age: Integers  # of the first entries, which have no context: how many emoji ago that one was last typed
    pointed: Integers  # the last emoji and the opener, by position
    rows: list[tuple[int, Floats, Integers]]  # an expert, a table, and each position's row in it
    evidence: Floats  # by position and expert
    inputs: Floats  # by position: the network's

    def of(self, typed: Integers) -> Floats:
        """By position and expert, the weight on the column that was `typed`."""
        weights = np.zeros_like(self.evidence)
        hit = np.flatnonzero(self.column == typed[self.slot // (_CONTEXTS + 1)])
        own = np.zeros((len(typed) * (_CONTEXTS + 1), _KINDS))
        own[self.slot[hit]] = self.own[:, hit].T
        weights[:, :_OWN] = own.reshape(-1, _OWN)
        weights[:, _LAST : _OPENER + 1] = (self.pointed == typed).T * self.evidence[:, _LAST : _OPENER + 1]
        frequent = np.flatnonzero(typed < self.frequent)
        for expert, table, row in self.rows:
            weights[frequent, expert] += table[row[frequent], typed[frequent]]
        return weights

    def recent_places(self, typed: Integers) -> Integers:
        """Where `typed` stood in the recently-used row that keyboards have today, or SHOWN if it was not there."""
        position = self.slot[: len(self.age)] // (_CONTEXTS + 1)
        hit = self.column[: len(self.age)] == typed[position]
        age = np.zeros(len(typed), np.int64)
        age[position[hit]] = self.age[hit]
        newer = np.bincount(position[self.age < age[position]], minlength=len(typed))
        return np.where(age > 0, np.minimum(newer, SHOWN), SHOWN)

    def blended(self, factors: Floats) -> Floats:
        """By position and column, the sum of the offers, each times its factor."""
        positions, frequent = len(factors), self.frequent
        width = max(frequent, self.column.max(initial=0) + 1)
        own = (factors[:, :_OWN].reshape(-1, _KINDS).T.take(self.slot, 1) * self.own).sum(axis=0)
        cell = self.slot // (_CONTEXTS + 1) * width + self.column
        scores = np.bincount(cell, own, positions * width).astype(float, copy=False).reshape(positions, width)
        for expert, column in zip((_LAST, _OPENER), self.pointed, strict=True):
            scores[np.arange(positions), column] += factors[:, expert] * self.evidence[:, expert]  # 0 for NOTHING
        shared = np.zeros((positions, frequent))
        for expert, table, row in self.rows:
            shared += table[row] * factors[:, expert, None]
        scores[:, :frequent] += shared
        return scores


class Experts:
    """For some phones. A phone's columns are the frequent emoji, and then its own others."""

    def __init__(self, population: Population, typed: Typed, label: Integers, group: Integers) -> None:
        self.typed, self.phone = typed, owners(typed.start)
        self._population, self._popular = population, population.popular(label, group)

        self.column = population.columns[typed.emoji]
        rare = self.column == RARE
        keys = self.phone[rare] * len(EMOJI) + typed.emoji[rare]
        self._rare = np.unique(keys)
        self._rare_start = np.searchsorted(self._rare, np.arange(len(label)) * len(EMOJI))
        own_number = np.searchsorted(self._rare, keys) - self._rare_start[self.phone[rare]]
        self.column[rare] = len(population.layout.emoji) + own_number

        position = np.arange(len(self.column))
        self.number = position - typed.start[self.phone]
        last = np.where(self.number > 0, self.column[position - 1], NOTHING)
        # The opener is the first emoji of this message, or of the last one while this has none.
        opener = np.where(self.number > 0, self.column[position - 1 - typed.depth[position - 1]], NOTHING)
        self._pointed = np.array([last, opener])

        previous = np.where(typed.depth > 0, last, NOTHING)
        self._earlier = np.where(typed.depth > 0, previous[position - 1], opener)
        after = np.array([np.zeros_like(last), previous + 1, (self._earlier + 1) * _BASE + previous + 1])
        self._contexts = (self.phone * _CONTEXTS + np.arange(_CONTEXTS)[:, None]) * _BASE**2 + after

    @cached_property
    def _memory(self) -> Memory:
        return Memory(self._contexts.ravel(), np.tile(self.column, _CONTEXTS), np.tile(self.typed.time, _CONTEXTS))

    def emoji_in(self, positions: Integers, columns: Integers) -> Integers:
        """The emoji in each position's columns, as indices into `Population.emoji`."""
        frequent = len(self._population.layout.emoji)
        known = np.concatenate([np.arange(frequent), frequent + self._rare % len(EMOJI)])
        return known[np.where(columns < frequent, columns, self._rare_start[self.phone[positions], None] + columns)]

    def in_turn(self, positions: Integers) -> Iterator[tuple[Integers, Offers]]:
        """These positions a few at a time, with their offers."""
        for first in range(0, len(positions), _AT_ONCE):
            some = positions[first : first + _AT_ONCE]
            yield some, self.offers(some)

    def offers(self, positions: Integers) -> Offers:
        events = (positions + len(self.column) * np.arange(_CONTEXTS)[:, None]).ravel()
        # Counts stand as the last emoji left them: silence alone makes a phone forget nothing.
        return self._offers(positions, self._memory.before(events, np.tile(self.typed.time[positions - 1], _CONTEXTS)))

    def offers_now(self) -> Offers:
        """At the last position of the only phone. For one position, this is the quicker way."""
        return self._offers(self.typed.start[1:] - 1, before_last(self._contexts, self.column, self.typed.time))

    def _offers(self, positions: Integers, recalled: Recalled) -> Offers:
        population, count = self._population, len(positions)
        frequent = len(population.layout.emoji)
        context, position = np.divmod(recalled.event, count)
        plain = np.searchsorted(recalled.event, count)

        pointed = self._pointed[:, positions]
        last_row, opener_row = np.where(pointed < frequent, pointed, RARE)
        dates = date_rows(self.typed.time[positions])
        dated = DATE_ROWS if population.layout.date != "none" else ()
        rows = [(_WITH_LAST, "after", last_row), (_WITH_OPENER, "after", opener_row)]
        if dated:
            in_season = population.lifts["month"][dates["month"], opener_row] > _IN_SEASON
            rows += [(_DATE, name, dates[name]) for name in dated]
            rows.append((_SEASON, "month", np.where(in_season, dates["month"], NOTHING)))

        at, own_column = position[:plain], recalled.emoji[:plain]
        date_of_entry = {name: dates[name][at] for name in dated}
        products = self._products(own_column, recalled.counts[-1, :plain], opener_row[at], date_of_entry)

        slot = np.concatenate([position * (_CONTEXTS + 1) + context, at * (_CONTEXTS + 1) + _CONTEXTS])
        own = np.concatenate([recalled.counts, products], axis=1)
        evidence = np.zeros((count, len(EXPERTS)))
        for kind, weights in enumerate(own):
            evidence[:, kind:_OWN:_KINDS] = np.bincount(slot, weights, count * (_CONTEXTS + 1)).reshape(count, -1)
        evidence[:, _POPULAR : _MOST_POPULAR + 1] = 1
        for expert, name, row in rows:
            evidence[:, expert] += population.excess_sums[name][row]

        # How often each of the two emoji pointed at has come next in this context, starting from even odds.
        which, entry = ((context == 1) & (recalled.emoji == pointed[:, position])).nonzero()
        again = np.full(pointed.shape, 0.5)
        again[which, position[entry]] += recalled.counts[-1, entry]
        again /= 1 + evidence[:, 2 * _KINDS - 1]
        evidence[:, _LAST : _OPENER + 1] = (again * (pointed != NOTHING)).T

        inputs = self._inputs(positions, dates["weekday"], again[0], np.bincount(at, minlength=count))
        tables = [(_POPULAR + power, table, self.phone[positions]) for power, table in enumerate(self._popular)]
        tables += [(expert, population.excess[name], row) for expert, name, row in rows]
        return Offers(
            frequent,
            slot,
            np.concatenate([recalled.emoji, own_column]),
            own,
            recalled.age[:plain],
            pointed,
            tables,
            evidence,
            inputs,
        )

    def _products(self, column: Integers, counts: Floats, opener: Integers, dates: dict[str, Integers]) -> Floats:
        """Own counts weighted by popularity at this date, by the opener's row of the tables, and by the date alone."""
        shares, lifts = self._population.shares, self._population.lifts
        column = np.where(column < len(self._population.layout.emoji), column, RARE)
        timely = counts
        for name, row in dates.items():
            timely = timely * lifts[name][row, column]
        return np.array([np.sqrt(timely * shares[column]), counts * lifts["after"][opener, column], timely])

    def _inputs(self, positions: Integers, weekday: Integers, repeats: Floats, kinds: Integers) -> Floats:
        """`fedmoji.common.suggest_model.INPUTS` and `DATE_INPUTS`, each about -1 to 1."""
        depth, number, time = self.typed.depth[positions], self.number[positions], self.typed.time[positions]
        pause = np.clip(time - self.typed.time[positions - 1], 0, 30 * DAY)
        season, hour = 2 * np.pi * time / _YEAR, 2 * np.pi * (time % DAY) / DAY
        inputs = [
            np.ones(len(positions)),
            2 * (depth == 0) - 1,
            depth >= 2,
            np.log1p(np.minimum(number, 1000)) / 2 - 1.5,
            ((depth == 0) & (number > 0)) * (np.log1p(pause / 60) / 3 - 2),
            (depth >= 2) & (self._earlier[positions] == self._pointed[0, positions]),
            3 * repeats - 0.5,
            3 * (kinds + 1) / (number + 2) - 1.5,
            np.sin(season) / 2,
            np.cos(season) / 2,
            np.sin(hour) / 2,
            np.cos(hour) / 2,
            (weekday >= _SATURDAY) - 2 / 7,
        ]
        return np.array(inputs, float).T.copy()
