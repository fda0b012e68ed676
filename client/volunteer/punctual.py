"""One person's work on their data, to a deadline, with no second process or thread."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

import numpy as np

from fedmoji.client.contribution import rounded_sum
from fedmoji.client.work import Direct, Work
from fedmoji.common.arrays import Words
from fedmoji.common.progress import tell
from fedmoji.common.timing import Schedule


class _Overrun(BaseException):
    """No handler of a failed answer may take it."""


class Punctual(Direct):
    """Work that is not done in the time for the worst case gives zeros. The rest of the schedule is then left for the
    one call of a library that is under way."""

    def begin(self) -> Callable[[Work], Words]:
        start = time.monotonic()

        def summed(work: Work) -> Words:
            # Each release has the time of a first, since an overrun may have left the first one's work undone.
            schedule = Schedule.of(work.query, self.capacity, work.plan)
            total = np.zeros(work.query.dimension, np.uint64)
            try:
                with _stopped_at(start + schedule.steady):
                    total = rounded_sum(work.query, self.batches(work))
            except (_Overrun, MemoryError):
                tell("This machine overran its time, so it sends zeros. `pace=` gives it more.")
            time.sleep(max(start + schedule.due - time.monotonic(), 0))
            return total

        return summed


@contextlib.contextmanager
def _stopped_at(moment: float) -> Iterator[None]:
    """Python calls a profiler at every call and return, on every system. A timer's signal is for Unix alone."""

    def check(*_: object) -> None:
        if time.monotonic() > moment:
            raise _Overrun

    before = sys.getprofile()
    sys.setprofile(check)
    try:
        yield
    finally:
        sys.setprofile(before)
