"""What each expert of `fedmoji.common.suggest_model.EXPERTS` offers at a position, from the emoji before it alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fedmoji.client.counting import parted
from fedmoji.client.history import DAY
from fedmoji.client.keyboard.kinds import Kinds
from fedmoji.client.keyboard.memory import Counts, Memory, Singles, changes, in_order, mixed
from fedmoji.client.keyboard.population import RARE, Population, date_rows
from fedmoji.client.keyboard.typed import Typed
from fedmoji.common.arrays import Integers, offsets, owners
from fedmoji.common.suggest_model import EXPERTS, HALF_LIVES, LONGEST_HISTORY, LONGEST_PAUSE, SATURDAY, YEAR

NOTHING = -1

_AT_ONCE = 2**18  # offers: a position has one for each kind of its phone, and counts for a few kinds more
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
    counts: Counts
    products: Singles  # by expert, position and kind
    pointed: Integers  # the kinds of the last emoji and of the opener, by position
    popular: tuple[Singles, Integers]  # a table by row and column, and its rows by expert and position
    excess: tuple[Singles, Integers]  # the same, with the frequent emoji's columns only
    evidence: Singles  # by expert and position
    inputs: Singles  # of the network, by input and position

    def of(self, kind: Integers) -> Singles:
        """By expert and position, the weight on one kind for each position."""
        position, frequent = np.arange(len(kind)), self.excess[0].shape[1]
        column = self.columns[position, kind]
        weights = [
            *self.counts.of(kind),
            self.products[:, position, kind],
            (self.pointed == kind) * self.evidence[_POINTED],
            self.popular[0][self.popular[1], column],
            self.excess[0][self.excess[1], np.minimum(column, frequent - 1)] * (column < frequent),
        ]
        return np.vstack(weights)

    def blended(self, factors: Singles) -> Singles:
        """By position and column, the sum of the offers, each times its factor: by expert and position."""
        position = np.arange(len(self.columns))
        rows = position + len(position) * np.arange(len(self.products))[:, None]
        own = mixed(self.products.reshape(rows.size, -1), rows, factors[_PRODUCTS])
        own += self.counts.blended(factors[_COUNTS])
        for kind, weight in zip(self.pointed, factors[_POINTED] * self.evidence[_POINTED], strict=True):
            own[position, kind] += weight  # 0 for NOTHING

        scores, excess = mixed(*self.popular, factors[_POPULAR]), mixed(*self.excess, factors[_EXCESS])
        scores[:, : excess.shape[1]] += excess
        np.add.at(scores.reshape(-1), (self.columns + position[:, None] * scores.shape[1]).ravel(), own.ravel())
        return scores


class Experts:
    """For some phones, each with an emoji. A phone's columns are the frequent emoji, and then its own others."""

    def __init__(self, population: Population, typed: Typed, label: Integers, group: Integers) -> None:
        self.typed, self.phone, self.kinds = typed, owners(typed.start), Kinds(population, typed)
        self._population, self.column, kind = population, self.kinds.column, self.kinds.kind
        self._popular = population.popular(label, group, self.column.max() + 1)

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
        contexts = [self.phone, after_one, after_one * base + self._earlier + 1]
        # Counts stand as the last emoji left them: silence alone makes a phone forget nothing.
        self._memory = Memory(contexts, kind, typed.time, typed.time[position - (self.number > 0)])

    def emoji_in(self, positions: Integers, columns: Integers) -> Integers:
        """The emoji in each position's columns, as indices into `Population.emoji`."""
        return self.kinds.emoji_in(self.phone[positions], columns)

    def in_turn(self, positions: Integers) -> Iterator[tuple[Integers, Offers]]:
        """These ascending positions a few at a time, with their offers.

        Phones go together that have about as many kinds, since each costs as much as the widest beside it. Where a
        phone's positions are parted decides how its counts are rounded, and so follows from that phone alone.
        """
        phone = self.phone[positions]
        cost = self.kinds.count[phone] + _FEW_KINDS
        part = (np.arange(len(phone)) - offsets(np.bincount(phone))[phone]) // (_AT_ONCE // cost)
        _, order = in_order(part * cost.max() + cost - 1)
        phone, cost = phone[order], cost[order]
        lot, (_, size) = np.maximum.accumulate(cost.cumsum() // _AT_ONCE * changes(phone)), np.frexp(cost)
        for some in np.split(order, np.flatnonzero(changes(part[order]) | changes(lot) | changes(size))[1:]):
            yield positions[some], self.offers(positions[some], resumed=part[some[0]] > 0)

    def offers(self, positions: Integers, resumed: bool = False) -> Offers:
        """`resumed` says that these are a later part of long histories, whose past is not to be gone over again."""
        population, phone = self._population, self.phone[positions]
        columns, pointed = self.kinds.columns(phone), self._pointed[:, positions]
        counts = self._memory.before(positions, columns.shape[1], from_marks=resumed)
        dates = date_rows(self.typed.time[positions])
        last, opener = np.where(pointed == NOTHING, RARE, columns[np.arange(len(positions)), pointed])
        products = population.products(counts.longest(), columns, opener, dates)
        rows = population.rows(last, opener, dates)
        popular = phone + len(self.typed.lengths) * np.arange(2)[:, None]

        totals = counts.totals()
        # How often each of the two emoji pointed at has come next in this context, starting from even odds.
        again = (0.5 + counts.of(pointed, (1, -1)) * (pointed != NOTHING)) / (1 + totals[1, -1])
        evidence = [
            *totals,
            _leading_sums(products, self.kinds.count[phone]),
            again * (pointed != NOTHING),
            np.ones(popular.shape, np.float32),
            population.excess_sums[rows],
        ]
        inputs = self._inputs(positions, dates["weekday"], again[0])
        width = max(columns.max() + 1, len(population.layout.emoji))
        tables = (self._popular[:, :width], popular), (population.excess, rows)
        return Offers(columns, counts, products, pointed, *tables, np.concatenate(evidence), inputs)

    def _inputs(self, positions: Integers, weekday: Integers, repeats: Singles) -> Singles:
        """`fedmoji.common.suggest_model.INPUTS` and `DATE_INPUTS`, each about -1 to 1."""
        depth, number, time = self.typed.depth[positions], self.number[positions], self.typed.time[positions]
        pause = np.minimum(np.maximum(time - self.typed.time[positions - 1], 0), LONGEST_PAUSE).astype(np.float32)
        season, hour = (parted(time, whole)[1].astype(np.float32) * (2 * np.pi / whole) for whole in (YEAR, DAY))
        inputs = [
            np.ones(len(positions)),
            2 * (depth == 0) - 1,
            depth >= 2,
            np.log1p(np.minimum(number, LONGEST_HISTORY).astype(np.float32)) / 2 - 1.5,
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
        return np.array(inputs, np.float32)


def _leading_sums(values: Singles, lengths: Integers) -> Singles:
    """Of the first so many values of each row. The sum of a whole row would round by its width, and so by company."""
    starts = np.arange(0, values.size, values.shape[-1]).reshape(values.shape[:-1])
    bounds = np.stack([starts, starts + lengths], axis=-1).ravel()
    return np.add.reduceat(values.ravel(), bounds[bounds < values.size])[::2].reshape(starts.shape)
