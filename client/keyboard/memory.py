"""A phone's own counts, fading with use and with time, as they stood before any position of its history.

Nothing here is summed across phones, so a phone's counts are the same to the last bit in any company.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import dtbsv

from fedmoji.client.history import DAY
from fedmoji.common.arrays import Floats, Integers, Mask, select

# A count halves after so many more emoji in its context, and again after so many days: short, medium and long.
HALF_LIVES = np.array([[2, 30], [16, 90], [256, 720]])

_PER_USE = -1 / HALF_LIVES[:, :1]
_PER_SECOND = -1 / (HALF_LIVES[:, 1:] * DAY)


@dataclass(frozen=True, eq=False)
class Recalled:
    """Sparse counts: an entry for each emoji that was typed earlier in an event's context."""

    event: Integers  # ascending; an index into the events asked about
    emoji: Integers
    counts: Floats  # by half-life and entry
    age: Integers  # how many events of the context ago it was last typed


class Memory:
    """Of events, each an emoji typed in some context. Those of one context are given in the order typed."""

    def __init__(self, context: Integers, emoji: Integers, time: Integers) -> None:
        # An event's turn is its place when the contexts are laid end to end.
        order = np.argsort(context, kind="stable")
        self._turn = np.empty_like(order)
        self._turn[order] = np.arange(len(order))
        self._time = time[order]
        opens = _changes(context[order])
        self._context = np.cumsum(opens) - 1

        # A run is the turns of one emoji in one context.
        kinds = int(emoji.max()) + 1
        self._keys = np.sort((self._context * kinds + emoji[order]) * len(order) + np.arange(len(order)))
        run, self._turns = np.divmod(self._keys, len(order))
        starts_run = _changes(run)
        self._first_turn, self._emoji = self._turns[starts_run], run[starts_run] % kinds
        self._run_key = run[starts_run] * len(order)
        self._runs_of_context = np.append(np.flatnonzero(opens[starts_run]), len(self._emoji))

        carried = np.zeros((len(HALF_LIVES), len(order)))
        goes_on = np.flatnonzero(~starts_run[1:])
        then, now = self._turns[goes_on], self._turns[goes_on + 1]
        carried[:, goes_on] = _fading(now - then, self._time[now] - self._time[then])
        self._counts = _accumulated(carried)

    def before(self, events: Integers, time: Integers) -> Recalled:
        """The counts in each event's context just before it, faded until its `time`."""
        turn = self._turn[events]
        starts, run = select(self._runs_of_context, self._context[turn])
        event = np.repeat(np.arange(len(events)), starts[1:] - starts[:-1])
        seen = self._first_turn[run] < turn[event]
        run, event = run[seen], event[seen]
        now = turn[event]
        latest = np.searchsorted(self._keys, self._run_key[run] + now) - 1
        then = self._turns[latest]
        counts = self._counts.take(latest, 1) * _fading(now - then, time[event] - self._time[then])
        return Recalled(event, self._emoji[run], counts, now - then)


def before_last(contexts: Integers, emoji: Integers, time: Integers) -> Recalled:
    """What a `Memory` recalls for the last position of one phone, in each row of `contexts`, with none to build."""
    kinds, same = int(emoji.max()) + 1, contexts[:, :-1] == contexts[:, -1:]
    context, then = same.nonzero()
    uses = np.cumsum(same.sum(axis=1))[context] - np.arange(len(then))
    cell = context * kinds + emoji[then]
    age = np.zeros(len(contexts) * kinds, np.int64)
    age[cell] = uses  # of several, the last one stays
    (cells,) = age.nonzero()
    faded = _fading(uses, time[len(time) - 2] - time[then])
    counts = np.array([np.bincount(cell, row, len(age))[cells] for row in faded], float)
    return Recalled(cells // kinds, cells % kinds, counts, age[cells])


def _fading(uses: Integers, seconds: Integers) -> Floats:
    return np.asarray(np.exp2(uses * _PER_USE + seconds * _PER_SECOND))


def _changes(values: Integers) -> Mask:
    return np.concatenate(([True], values[1:] != values[:-1]))


def _accumulated(carried: Floats) -> Floats:
    """x[i + 1] = 1 + carried[i] * x[i] along each row, whose last factor is 0: a bidiagonal system, for BLAS."""
    bands = np.zeros((2, carried.size), order="F")
    bands[1] = -carried.ravel()
    return np.asarray(dtbsv(1, bands, np.ones(carried.size), lower=1, diag=1).reshape(carried.shape))
