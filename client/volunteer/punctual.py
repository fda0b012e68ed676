"""One person's work on their data, to a deadline, with no second process or thread."""

import contextlib
import inspect
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from types import FrameType

import numpy as np

from fedmoji.client.contribution import rounded_sum
from fedmoji.client.work import Direct, Work
from fedmoji.common.arrays import Words
from fedmoji.common.progress import tell
from fedmoji.common.queries.cohort import Declared
from fedmoji.common.timing import Schedule, naming

_LEAST, _MARGIN = 0.1, 0.3  # seconds: for the labels, and after the work is stopped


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
                total = _stopped_at(start + schedule.steady, lambda: rounded_sum(work.query, self.batches(work)))
            except (_Overrun, MemoryError):
                tell("This machine overran its time, so it sends zeros. `pace=` gives it more.")
            due = max(schedule.due, schedule.steady + max(self.capacity.pace, 1) * _MARGIN)
            time.sleep(max(start + due - time.monotonic(), 0))
            return total

        return summed


def _stopped_at(moment: float, work: Callable[[], Words]) -> Words:
    """Python calls a profiler at every call and return, on every system. A timer's signal is for Unix alone."""

    class Stop(_Overrun):
        def __del__(self) -> None:
            """Finalisers and some C code drop an exception, and the profiler that raised it is taken off."""
            if under_way:
                sys.setprofile(check)

    def check(frame: FrameType, event: str, _: object) -> None:
        if event == "call" and time.monotonic() > moment and _can_stop(frame):
            raise Stop

    before, under_way = sys.getprofile(), True
    try:
        sys.setprofile(check)
        return work()
    finally:
        under_way = False
        sys.setprofile(before)


def _can_stop(frame: FrameType) -> bool:
    """At the start of a plain function of ours. Elsewhere it could leave a library broken, which would show later."""
    code = frame.f_code
    is_plain = not (code.co_flags & inspect.CO_GENERATOR or code.co_name.startswith("__"))
    return is_plain and frame.f_globals.get("__name__", "").startswith("fedmoji.")


@contextlib.contextmanager
def taking_the_time_for(labels: Sequence[Declared], pace: float) -> Iterator[None]:
    """For any work on a person's own values of these. The server can make that long for someone who gave one."""
    due = time.monotonic() + pace * (_LEAST + sum(naming(each, 1) for each in labels))
    yield
    time.sleep(max(due - time.monotonic(), 0))
