"""Runs independent array work on all cores. NumPy and SciPy let go of Python's lock while they compute."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

S = TypeVar("S")
T = TypeVar("T")

_MOST = 8  # more would queue for the lock, and each holds a batch's temporaries


def cores() -> int:
    """Those that this process may use, or fewer where `OMP_NUM_THREADS` says so."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    return min(usable, _MOST, int(allowed) if allowed.isdecimal() and int(allowed) else _MOST)


def side_by_side(work: Callable[[S], T], items: Iterable[S]) -> Iterator[T]:
    """As `map`. Only a few results wait at a time, and closing it ends its threads."""
    if (threads := cores()) == 1:
        yield from map(work, items)
        return
    pool, waiting = ThreadPoolExecutor(threads), iter(items)
    try:
        begun: deque[Future[T]] = deque(pool.submit(work, item) for item in islice(waiting, 2 * threads))
        while begun:
            begun.extend(pool.submit(work, item) for item in islice(waiting, 1))
            yield begun.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
