"""A real node's work on its data, in a process of its own and to a deadline.

The node's own process never waits for it, so its replies and its heartbeats say nothing of how long the work took.
"""

import contextlib
import logging
import multiprocessing
import signal
import threading
import time
from _thread import interrupt_main
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from typing import Any

import numpy as np

from fedmoji.client.contribution import rounded_sum
from fedmoji.client.deployment.sharing import mismatches
from fedmoji.client.features import inputs
from fedmoji.client.phones import Hosted
from fedmoji.client.work import Direct, Work
from fedmoji.common.arrays import Words
from fedmoji.common.capacity import Capacity
from fedmoji.common.code import allowed
from fedmoji.common.plan import Plan
from fedmoji.common.processes import follow_parent
from fedmoji.common.queries.base import Query
from fedmoji.common.timing import Schedule

_log = logging.getLogger(__name__)
_phones: Direct  # in the worker's process


class Worker:
    """The node's side. `set_up_log` is called first in the worker's process."""

    def __init__(
        self, phones: Sequence[Hosted], allow: Sequence[str], capacity: Capacity, set_up_log: Callable[[], None]
    ) -> None:
        self.capacity, self.code = capacity, allowed(allow)
        self.ids: Words | None = np.concatenate([np.zeros(0, np.uint64), *(part.ids for part in phones)])
        self._arguments, self._without_data = (phones, allow, set_up_log), Direct([], self.code)
        self._plan: Plan | None = None  # of the last work
        self._pool = self._started()
        self._pool.submit(int).result()

    def close(self) -> None:
        for process in multiprocessing.active_children():
            process.kill()
        self._pool.shutdown()

    def prepare(self, plan: Plan, query: Query | None = None) -> None:
        """Both processes do the same, and this one allows the other twice its own time."""
        start = time.monotonic()
        self._submit(_prepare, plan, query)
        try:
            self._without_data.prepare(plan, query)
        finally:
            time.sleep(time.monotonic() - start)

    def begin(self) -> Callable[[Work], Words]:
        start = time.monotonic()

        def summed(work: Work) -> Words:
            first, self._plan = self._plan != work.plan, work.plan
            schedule = Schedule.of(work.query, self.capacity, work.plan if first else None)
            future = self._submit(_sum, work, first, schedule, start)
            time.sleep(max(start + schedule.due - time.monotonic(), 0))
            done = future.done() and future.exception() is None
            return future.result() if done else np.zeros(work.query.dimension, np.uint64)

        return summed

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """Starting a process hands it the data, so even that is done on the side."""
        try:
            return self._pool.submit(function, *arguments)
        except BrokenExecutor:
            threading.Thread(target=self._restart, daemon=True).start()
            return Future()

    def _restart(self) -> None:
        _log.warning("The process that works on the data has ended, perhaps for lack of memory. Starting another.")
        pool = self._started()
        pool.submit(int)
        self._pool = pool

    def _started(self) -> Executor:
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start, self._arguments)


def _start(phones: Sequence[Hosted], allow: Sequence[str], set_up_log: Callable[[], None]) -> None:
    global _phones
    follow_parent()
    set_up_log()
    _phones = Direct(phones, allowed(allow))


def _prepare(plan: Plan, query: Query | None) -> None:
    _phones.prepare(plan, query)


def _sum(work: Work, first: bool, schedule: Schedule, start: float) -> Words:
    """Only this reads the data, so no work on it is done but what a release has paid for and allowed time for."""

    def room() -> float:
        return schedule.room(time.monotonic() - start)

    total, batches = np.zeros(work.query.dimension, np.uint64), _phones.batches(work)
    if first:  # never cut short, since later releases are given no time for it
        for batch in batches:
            inputs(batch.histories)
        for note in mismatches(work.plan, _phones.phones):
            _log.warning("%s", note)
    with contextlib.suppress(KeyboardInterrupt), _stopped_at(start + schedule.steady + schedule.fading):
        total = rounded_sum(work.query, batches, room)
    if room() < schedule.phones:
        _log.warning(
            "This machine overran a release's time, so its phones may have counted in part only. Raise `pace=`."
        )
    return total


@contextlib.contextmanager
def _stopped_at(moment: float) -> Iterator[None]:
    """So that an overrun does not take the next release's time."""
    timer = threading.Timer(max(moment - time.monotonic(), 0), interrupt_main)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        timer.start()
        yield
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        timer.cancel()
