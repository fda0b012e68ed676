"""A phone's own counts, fading with use and with time, as they stood before any position of its history.

Counts are worked out in full only at a mark, every so many events. Any other moment is its last mark, faded, and the
few events since. Nothing here is summed across phones, so a phone's counts are the same to the last bit in any company.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg.blas import dtbsv

from fedmoji.client.history import DAY
from fedmoji.common.arrays import Floats, Integers, Mask, select
from fedmoji.common.suggest_model import HALF_LIVES

STRIDE = 32  # events of a context from one mark to the next

_PER_USE, _PER_SECOND = (np.log(0.5) / (HALF_LIVES * [1, DAY])).T[..., None].astype(np.float32)
_LEAST_LOGARITHM = -80  # less would be a subnormal number, which is slow


@dataclass(frozen=True, eq=False)
class Recalled:
    """The counts in the contexts of some events, just before each."""

    marked: Floats  # by half-life, mark and kind
    marked_totals: Floats  # by half-life and mark
    mark: Integers  # per event
    kept: Floats  # by half-life and event: how much is left of its mark's counts
    event: Integers  # per emoji typed since a mark: the event that recalls it,
    kind: Integers  # its kind,
    left: Floats  # and by half-life, how much is left of it

    def totals(self) -> Floats:
        """By half-life and event."""
        return self.kept * self.marked_totals.take(self.mark, 1) + _sums(self.event, self.left, len(self.mark))

    def of(self, kind: Integers) -> Floats:
        """By half-life and event, the count of one kind for each event."""
        (same,) = (self.kind == kind.take(self.event)).nonzero()
        return self.kept * self.marked[:, self.mark, kind] + _sums(self.event[same], self.left.take(same, 1), len(kind))

    def longest(self) -> Floats:
        """By event and kind, the counts that fade the slowest."""
        counts = self.marked[-1].take(self.mark, 0)
        counts *= self.kept[-1, :, None]
        return self._with_recent(counts, self.left[-1])

    def blended(self, factors: Floats) -> Floats:
        """By event and kind, the sum of the counts, each times its factor: by half-life and event."""
        lives, marks, kinds = self.marked.shape
        rows = self.mark + marks * np.arange(lives)[:, None]
        counts = mixed(self.marked.reshape(-1, kinds), rows, factors * self.kept)
        return self._with_recent(counts, (factors.take(self.event, 1) * self.left).sum(axis=0))

    def _with_recent(self, counts: Floats, weights: Floats) -> Floats:
        np.add.at(counts.reshape(-1), self.event * counts.shape[1] + self.kind, weights)
        return counts


@dataclass(frozen=True, eq=False)
class Counted:
    """What `Recalled` gives, for one event. For so little, marks are not worth their making."""

    counts: Floats  # by half-life, the one event, and kind

    @classmethod
    def before_last(cls, context: Integers, kind: Integers, time: Integers, kinds: int) -> "Counted":
        """Faded until the event before it."""
        (then,) = (context[:-1] == context[-1]).nonzero()
        left = fading(np.arange(len(then), 0, -1), time[len(time) - 2] - time[then])
        return cls(_sums(kind[then], left, kinds)[:, None])

    def totals(self) -> Floats:
        return np.asarray(self.counts.sum(axis=2))

    def of(self, kind: Integers) -> Floats:
        return self.counts[:, :, kind[0]]

    def longest(self) -> Floats:
        return self.counts[-1]

    def blended(self, factors: Floats) -> Floats:
        return factors.T @ self.counts[:, 0]


class Memory:
    """Of events, each an emoji of some kind typed in some context. Those of a context are given in the order typed."""

    def __init__(self, context: Integers, kind: Integers, time: Integers) -> None:
        # An event's turn is its place when the contexts are laid end to end.
        contexts, order = in_order(context)
        self._turn = np.empty_like(order)
        self._turn[order] = np.arange(len(order))
        self._kind, self._time = kind[order], time[order]
        self._first = np.maximum.accumulate(np.arange(len(order)) * changes(contexts))  # of each turn's context

    def before(self, events: Integers, time: Integers, kinds: int, stride: int = STRIDE) -> Recalled:
        """The counts in each event's context, faded until its `time`. They hold only the first so many `kinds`."""
        turn = self._turn[events]
        since = (turn - self._first[turn]) % stride
        last_mark = turn - since
        last_mark[last_mark == self._first[turn]] = 0  # nothing stands before either
        marks, mark = np.unique(last_mark, return_inverse=True)
        kept = fading(since, (time - self._time[last_mark - 1]) * (last_mark > 0))

        marked, totals = np.zeros((len(HALF_LIVES), len(marks), kinds)), np.zeros((len(HALF_LIVES), len(marks)))
        if marks[-1]:
            which, kind, counts = self._runs.before(marks, self._first[marks])
            cells = which * kinds + kind
            for table, own in zip(marked.reshape(len(HALF_LIVES), -1), counts, strict=True):
                table[cells] = own
            totals = _sums(which, counts, len(marks))

        event = np.repeat(np.arange(len(events)), since)
        uses = np.cumsum(since).take(event) - np.arange(len(event))
        then = turn.take(event) - uses
        left = fading(uses, time.take(event) - self._time.take(then))
        return Recalled(marked, totals, mark, kept, event, self._kind.take(then), left)

    @cached_property
    def _runs(self) -> "_Runs":
        return _Runs(self._first, self._kind, self._time)


class _Runs:
    """A run is the turns of one kind in one context. Each turn has the count that it leaves."""

    def __init__(self, first: Integers, kind: Integers, time: Integers) -> None:
        kinds, self._time = int(kind.max()) + 1, time
        run, self._turns = in_order(first * kinds + kind)
        starts = changes(run)
        self._keys = (np.cumsum(starts) - 1) * len(first) + self._turns
        self._first_turn = self._turns[starts]
        self._kind, self._context = kind[self._first_turn], first[self._first_turn]

        # x[i + 1] = 1 + carried[i] * x[i], where nothing is carried into a run: a bidiagonal system, for BLAS.
        goes_on = ~starts[1:]
        carried = fading(np.diff(self._turns) * goes_on, np.diff(time.take(self._turns)) * goes_on)
        bands = np.zeros((len(HALF_LIVES), len(first), 2))
        np.multiply(carried, -1.0 * goes_on, out=bands[:, :-1, 1])
        counts = dtbsv(1, bands.reshape(-1, 2).T, np.ones(bands.size // 2), lower=1, diag=1, overwrite_x=1)
        self._counts = counts.reshape(len(HALF_LIVES), -1)

    def before(self, turns: Integers, first: Integers) -> tuple[Integers, Integers, Floats]:
        """For each kind typed between a context's `first` and one of `turns`: which turn, the kind, and its counts."""
        bounds = np.searchsorted(self._context, first[:, None] + [0, 1]).ravel()
        starts, run = select(bounds, 2 * np.arange(len(turns)))
        which = np.repeat(np.arange(len(turns)), np.diff(starts))
        (seen,) = (self._first_turn.take(run) < turns.take(which)).nonzero()
        run, which = run.take(seen), which.take(seen)
        now = turns.take(which)
        latest = np.searchsorted(self._keys, run * len(self._keys) + now) - 1
        then = self._turns.take(latest)
        left = fading(now - then, self._time.take(now - 1) - self._time.take(then))
        return which, self._kind.take(run), self._counts.take(latest, 1) * left


def fading(uses: Integers, seconds: Integers) -> Floats:
    """By half-life, what is left of a count: in single precision, in which the exponential is four times as fast."""
    logarithm = uses.astype(np.float32) * _PER_USE
    logarithm += seconds.astype(np.float32) * _PER_SECOND
    np.maximum(logarithm, _LEAST_LOGARITHM, out=logarithm)
    return np.asarray(np.exp(logarithm, out=logarithm), float)


def mixed(table: Floats, rows: Integers, factors: Floats) -> Floats:
    """For each column of `rows`, their sum, each times its factor. Unlike BLAS, this rounds every sum alike."""
    terms, sums = rows.shape
    starts = np.arange(0, rows.size + 1, terms)
    return np.asarray(sparse.csr_array((factors.T.ravel(), rows.T.ravel(), starts), (sums, len(table))) @ table)


def mixed_once(table: Floats, rows: Integers, factors: Floats) -> Floats:
    """`mixed` for one sum, where a sparse matrix would take longer to make than to apply."""
    return factors.T @ table[rows[:, 0]]


def in_order(keys: Integers) -> tuple[Integers, Integers]:
    """The keys sorted, and where each stood; equal ones keep their order. Many times quicker than a stable argsort."""
    bits = len(keys).bit_length()
    both = np.sort(keys << bits | np.arange(len(keys)))
    return both >> bits, both & (1 << bits) - 1


def changes(values: Integers) -> Mask:
    return np.concatenate(([True], values[1:] != values[:-1]))


def _sums(index: Integers, values: Floats, count: int) -> Floats:
    return np.array([np.bincount(index, row, count) for row in values], float)
