"""What each expert of `fedmoji.common.suggest_model.EXPERTS` offers at a position, from the emoji before it alone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fedmoji.client.history import DAY
from fedmoji.client.keyboard.kinds import Kinds
from fedmoji.client.keyboard.memory import Counted, Memory, Recalled, mixed, mixed_once
from fedmoji.client.keyboard.population import RARE, Population, date_rows
from fedmoji.client.keyboard.typed import Typed
from fedmoji.common.arrays import Floats, Integers, owners
from fedmoji.common.suggest_model import EXPERTS, HALF_LIVES, LONGEST_HISTORY, LONGEST_PAUSE, SATURDAY, YEAR

NOTHING = -1
Mix = Callable[[Floats, Integers, Floats], Floats]

_AT_ONCE = 1024  # positions
_FEW_KINDS = 32
_CONTEXTS = 3  # anything, the emoji before, the two before
_COUNTS = slice(0, _CONTEXTS * len(HALF_LIVES))
_PRODUCTS = slice(_COUNTS.stop, _COUNTS.stop + 3)
_POINTED = slice(_PRODUCTS.stop, _PRODUCTS.stop + 2)
_POPULAR = slice(_POINTED.stop, _POINTED.stop + 2)
_EXCESS = slice(_POPULAR.stop, len(EXPERTS))


@dataclass(frozen=True, eq=False)
class Offers:
    """At some positions. An expert's offer is a weight for each column, and its evidence is their sum."""

    columns: Integers  # by position and kind
    counts: Sequence[Recalled | Counted]  # by context
    products: Floats  # by expert, position and kind
    pointed: Integers  # the kinds of the last emoji and of the opener, by position
    tables: list[tuple[Floats, Integers]]  # each by row and frequent emoji, with its rows by expert and position
    evidence: Floats  # by expert and position
    inputs: Floats  # of the network, by input and position
    mix: Mix

    def of(self, kind: Integers) -> Floats:
        """By expert and position, the weight on one kind for each position."""
        position, frequent = np.arange(len(kind)), self.tables[0][0].shape[1]
        column = self.columns[position, kind]
        weights = [
            *(counts.of(kind) for counts in self.counts),
            self.products[:, position, kind],
            (self.pointed == kind) * self.evidence[_POINTED],
            *(table[rows, np.minimum(column, frequent - 1)] * (column < frequent) for table, rows in self.tables),
        ]
        return np.vstack(weights)

    def blended(self, factors: Floats) -> Floats:
        """By position and column, the sum of the offers, each times its factor: by expert and position."""
        position, frequent = np.arange(len(self.columns)), self.tables[0][0].shape[1]
        rows = position + len(position) * np.arange(len(self.products))[:, None]
        own = self.mix(self.products.reshape(rows.size, -1), rows, factors[_PRODUCTS])
        for counts, by_life in zip(self.counts, factors[_COUNTS].reshape(_CONTEXTS, -1, len(position)), strict=True):
            own += counts.blended(by_life)
        for kind, weight in zip(self.pointed, factors[_POINTED] * self.evidence[_POINTED], strict=True):
            own[position, kind] += weight  # 0 for NOTHING

        scores = np.empty((len(position), max(frequent, self.columns.max() + 1)))
        popular, excess = (
            self.mix(table, rows, factors[experts])
            for (table, rows), experts in zip(self.tables, (_POPULAR, _EXCESS), strict=True)
        )
        np.add(popular, excess, out=scores[:, :frequent])
        scores[:, frequent:] = 0
        np.add.at(scores.reshape(-1), (self.columns + position[:, None] * scores.shape[1]).ravel(), own.ravel())
        return scores


class Experts:
    """For some phones, each with an emoji. A phone's columns are the frequent emoji, and then its own others."""

    def __init__(self, population: Population, typed: Typed, label: Integers, group: Integers) -> None:
        self.typed, self.phone, self.kinds = typed, owners(typed.start), Kinds(population, typed)
        self._population, self.column, kind = population, self.kinds.column, self.kinds.kind
        self._popular = np.concatenate(population.popular(label, group))

        position = np.arange(len(kind))
        self.number = position - typed.start[self.phone]
        last = np.where(self.number > 0, kind[position - 1], NOTHING)
        # The opener is the first emoji of this message, or of the last one while this has none.
        opener = np.where(self.number > 0, kind[position - typed.depth][position - 1], NOTHING)
        self._pointed = np.array([last, opener])

        previous = np.where(typed.depth > 0, last, NOTHING)
        self._earlier = np.where(typed.depth > 0, previous[position - 1], opener)
        base = self.kinds.count.max() + 1
        after_one = self.phone * base + previous + 1
        self._contexts = self.phone, after_one, after_one * base + self._earlier + 1

    @cached_property
    def _memories(self) -> list[Memory]:
        return [Memory(context, self.kinds.kind, self.typed.time) for context in self._contexts]

    def emoji_in(self, positions: Integers, columns: Integers) -> Integers:
        """The emoji in each position's columns, as indices into `Population.emoji`."""
        return self.kinds.emoji_in(self.phone[positions], columns)

    def in_turn(self, positions: Integers) -> Iterator[tuple[Integers, Offers]]:
        """These positions a few at a time, with their offers.

        Phones go together that have about as many kinds, since each costs as much as the widest beside it.
        """
        _, size = np.frexp((self.kinds.count[self.phone[positions]] - 1) // _FEW_KINDS)
        for alike in (positions[size == each] for each in np.unique(size)):
            for some in np.array_split(alike, -(-len(alike) // _AT_ONCE)):
                yield some, self.offers(some)

    def offers_now(self) -> Offers:
        """At the last position of the only phone."""
        kinds, time = self.kinds, self.typed.time
        counts = [Counted.before_last(context, kinds.kind, time, kinds.count[0]) for context in self._contexts]
        return self._offers(self.typed.start[1:] - 1, counts, mixed_once)

    def offers(self, positions: Integers) -> Offers:
        # Counts stand as the last emoji left them: silence alone makes a phone forget nothing.
        time, kinds = self.typed.time[positions - 1], self.kinds.count[self.phone[positions]].max()
        return self._offers(positions, [memory.before(positions, time, kinds) for memory in self._memories], mixed)

    def _offers(self, positions: Integers, counts: Sequence[Recalled | Counted], mix: Mix) -> Offers:
        population, phone = self._population, self.phone[positions]
        columns, pointed = self.kinds.columns(phone), self._pointed[:, positions]
        dates = date_rows(self.typed.time[positions])
        last, opener = np.where(pointed == NOTHING, RARE, columns[np.arange(len(positions)), pointed])
        products = population.products(counts[0].longest(), columns, opener, dates)
        rows = population.rows(last, opener, dates)
        popular = phone + len(self.typed.lengths) * np.arange(2)[:, None]

        totals = [each.totals() for each in counts]
        # How often each of the two emoji pointed at has come next in this context, starting from even odds.
        again = np.array([0.5 + counts[1].of(kind)[-1] * (kind != NOTHING) for kind in pointed]) / (1 + totals[1][-1])
        evidence = [
            *totals,
            _leading_sums(products, self.kinds.count[phone]),
            again * (pointed != NOTHING),
            np.ones(popular.shape),
            population.excess_sums[rows],
        ]
        inputs = self._inputs(positions, dates["weekday"], again[0])
        tables = [(self._popular, popular), (population.excess, rows)]
        return Offers(columns, counts, products, pointed, tables, np.concatenate(evidence), inputs, mix)

    def _inputs(self, positions: Integers, weekday: Integers, repeats: Floats) -> Floats:
        """`fedmoji.common.suggest_model.INPUTS` and `DATE_INPUTS`, each about -1 to 1."""
        depth, number, time = self.typed.depth[positions], self.number[positions], self.typed.time[positions]
        pause = np.minimum(np.maximum(time - self.typed.time[positions - 1], 0), LONGEST_PAUSE)
        season, hour = 2 * np.pi * time / YEAR, 2 * np.pi * (time % DAY) / DAY
        inputs = [
            np.ones(len(positions)),
            2 * (depth == 0) - 1,
            depth >= 2,
            np.log1p(np.minimum(number, LONGEST_HISTORY)) / 2 - 1.5,
            ((depth == 0) & (number > 0)) * (np.log1p(pause / 60) / 3 - 2),
            (depth >= 2) & (self._earlier[positions] == self._pointed[0, positions]),
            3 * repeats - 0.5,
            3 * (self.kinds.known[positions] + 1) / (number + 2) - 1.5,
            np.sin(season) / 2,
            np.cos(season) / 2,
            np.sin(hour) / 2,
            np.cos(hour) / 2,
            (weekday >= SATURDAY) - 2 / 7,
        ]
        return np.array(inputs, float)


def _leading_sums(values: Floats, lengths: Integers) -> Floats:
    """Of the first so many values of each row. The sum of a whole row would round by its width, and so by company."""
    starts = np.arange(0, values.size, values.shape[-1]).reshape(values.shape[:-1])
    bounds = np.stack([starts, starts + lengths], axis=-1).ravel()
    return np.add.reduceat(values.ravel(), bounds[bounds < values.size])[::2].reshape(starts.shape)
