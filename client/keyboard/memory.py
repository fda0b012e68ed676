"""A phone's own counts, fading with use and with time, as they stood before some positions of its history.

The counts at a position are those at the last one asked for in its context, faded, and the emoji typed since. Nothing
here is summed across phones, so a phone's counts are the same to the last bit in any company.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fedmoji.client.history import DAY
from fedmoji.common.arrays import Integers, Mask, offsets
from fedmoji.common.suggest_model import HALF_LIVES

Singles = NDArray[np.float32]

STRIDE = 256  # turns of a context from one mark to the next

_LIVES = len(HALF_LIVES)
_PER_USE, _PER_SECOND = (np.log(0.5) / (HALF_LIVES * [1, DAY])).T[..., None].astype(np.float32)
# Subnormal numbers are slow. So no factor is under 1e-18, and _FLUSH is added to each count and taken off again,
# which leaves it 0 or at least 1e-19.
_LEAST_LOGARITHM, _FLUSH = -41, np.float32(1e-12)


@dataclass(frozen=True, eq=False)
class Counts:
    """Just before some positions, in each of their contexts."""

    table: Singles  # by row and half-life: the total, and then the count of each kind
    rows: Integers  # by context, half-life and position: where it lies in the table's first two axes together

    def totals(self) -> Singles:
        """By context, half-life and position."""
        return self.table.take(self.rows * self.table.shape[2])

    def of(self, kind: Integers, which: tuple[int, ...] = ()) -> Singles:
        """The count of one kind for each position: by context and half-life, or for `which` of them."""
        return self.table.take(self.rows[which] * self.table.shape[2] + (kind + 1))

    def longest(self) -> Singles:
        """By position and kind, the counts in the first context that fade the slowest."""
        return self.table.reshape(-1, self.table.shape[2]).take(self.rows[0, -1], 0)[:, 1:]

    def blended(self, factors: Singles) -> Singles:
        """By position and kind, the sum of the counts, each times its factor: by expert and position."""
        return mixed(self.table.reshape(-1, self.table.shape[2]), self.rows.reshape(factors.shape), factors)[:, 1:]


class Memory:
    """Of positions in the order typed, each in several contexts. A turn is a place in the contexts laid end to end."""

    def __init__(self, contexts: list[Integers], kind: Integers, time: Integers, until: Integers) -> None:
        """For each position, `time` is when it was typed, and the counts before it are faded `until` some moment."""
        keys, orders = zip(*map(in_order, contexts), strict=True)
        turns = np.arange(len(contexts) * len(kind)).reshape(len(contexts), -1)
        self._turn = np.empty_like(turns)
        for own, order, laid in zip(self._turn, orders, turns, strict=True):
            own[order] = laid
        self._position, self._kind, self._time, self._until = np.concatenate(orders), kind, time, until
        (self._first,) = np.concatenate([changes(each) for each in keys]).nonzero()  # the turn that opens each context

    def before(self, positions: Integers, kinds: int, from_marks: bool = False) -> Counts:
        """No position may stand twice, and their contexts hold only the first so many `kinds`.

        This goes over all of their past, or only `from_marks`: counts that are made once, for every so many turns.
        """
        turns, order = in_order(self._turn.take(positions, 1).ravel())
        table, in_table = self._counted(turns, kinds, from_marks)
        row = np.empty_like(order)
        row[order] = in_table
        return Counts(table, row.reshape(-1, 1, len(positions)) * _LIVES + np.arange(_LIVES)[:, None])

    def _counted(self, turns: Integers, kinds: int, from_marks: bool) -> tuple[Singles, Integers]:
        """A table as `Counts` has it, and the row of each of these ascending turns."""
        first = self._first.take(self._first.searchsorted(turns, "right") - 1)
        leads = changes(first)
        (lead,) = leads.nonzero()
        since = np.append(0, turns[:-1])
        since[lead] = first[lead] + from_marks * ((turns[lead] - first[lead]) // STRIDE * STRIDE)
        row, steps = _side_by_side(leads)
        until = self._until.take(self._position.take(turns))
        kept = np.empty((len(turns), _LIVES, 1), np.float32)
        kept[row, :, 0] = fading(turns - since, until - self._until.take(self._position.take(since))).T

        table = np.full((len(turns), _LIVES, 1 + kinds), _FLUSH)
        self._add_typed(table, row, since, turns, until)
        if len(marked := lead[since[lead] > first[lead]]):
            marks, counts, of_mark = self._marks
            own = counts[of_mark[marks.searchsorted(since[marked])], :, : 1 + kinds]
            table[row[marked], :, : own.shape[2]] += own * kept[row[marked]]
        table[: steps[1]] -= _FLUSH
        for earlier, start, end in zip(steps, steps[1:], steps[2:], strict=False):
            rows = table[start:end]
            rows += table[earlier : earlier + end - start] * kept[start:end]
            rows -= _FLUSH
        return table, row

    def _add_typed(self, table: Singles, row: Integers, since: Integers, turns: Integers, until: Integers) -> None:
        """To each row, the emoji from the turn `since` up to its own."""
        (some,) = (since < turns).nonzero()
        lengths, width, cells = (turns - since).take(some), table.shape[2], table.reshape(-1)
        ends, row = lengths.cumsum(), row.take(some)
        which = np.arange(len(some)).repeat(lengths)
        uses = ends.take(which) - np.arange(len(which))
        position = self._position.take(turns.take(some).take(which) - uses)
        left = fading(uses, until.take(some).take(which) - self._time.take(position))
        table[row, :, 0] = np.add.reduceat(left, ends - lengths, axis=1).T + _FLUSH
        cell = (row * (_LIVES * width) + 1).take(which) + self._kind.take(position)
        for life, own in enumerate(left):
            np.add.at(cells[life * width :], cell, own)

    @cached_property
    def _marks(self) -> tuple[Integers, Singles, Integers]:
        """Their turns, table and rows."""
        ends = np.append(self._first[1:], len(self._position))
        long = ends - self._first > STRIDE
        bounds = zip(self._first[long], ends[long], strict=True)
        turns = np.concatenate([np.arange(first + STRIDE, end, STRIDE) for first, end in bounds])
        return turns, *self._counted(turns, int(self._kind.max()) + 1, from_marks=False)


def _side_by_side(leads: Mask) -> tuple[Integers, list[int]]:
    """For lists end to end: a row for each element, and where the rows of all first ones start, all second ones, ...

    Within each of those the longest list comes first, so that one step along all the lists is a step between slices.
    """
    (first,), own = leads.nonzero(), leads.cumsum() - 1
    step = np.arange(len(leads)) - first.take(own)
    starts, place = offsets(np.bincount(step)), np.empty_like(first)
    place[np.argsort(-np.bincount(own))] = np.arange(len(first))
    return starts.take(step) + place.take(own), starts.tolist()


def fading(uses: Integers, seconds: Integers) -> Singles:
    """By half-life, what is left of a count."""
    logarithm = uses.astype(np.float32) * _PER_USE
    logarithm += seconds.astype(np.float32) * _PER_SECOND
    np.maximum(logarithm, _LEAST_LOGARITHM, out=logarithm)
    return np.exp(logarithm, out=logarithm)


def mixed(table: Singles, rows: Integers, factors: Singles) -> Singles:
    """For each column of `rows`, their sum, each times its factor. Unlike BLAS, this rounds every sum alike."""
    terms, sums = rows.shape
    starts = np.arange(0, rows.size + 1, terms)
    matrix = sparse.csr_array((factors.T.flatten(), rows.T.flatten(), starts), (sums, len(table)))
    matrix.eliminate_zeros()
    return np.asarray(matrix @ table)


def in_order(keys: Integers) -> tuple[Integers, Integers]:
    """The keys sorted, and where each stood; equal ones keep their order. Many times quicker than a stable argsort."""
    bits = len(keys).bit_length()
    both = keys << bits
    both |= np.arange(len(keys))
    both.sort()
    return both >> bits, both & (1 << bits) - 1


def changes(values: Integers) -> Mask:
    return np.concatenate(([True], values[1:] != values[:-1]))
