"""Shares independent jobs among copies of this process, where they are too much Python to gain from threads.

A copy needs no imports and no data sent to it. It is safe only in a process that is ours alone, such as a command's.
"""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

import psutil

from fedmoji.common.processes import follow_parent
from fedmoji.simulations.cores import cores

S = TypeVar("S")
T = TypeVar("T")

_work: Callable[[Any], Any]  # in a copy


def in_forks(work: Callable[[S], T], jobs: Sequence[S], allowed: bool = True) -> Generator[T, None, None]:
    """As `map`, and closing it ends the copies. The first job is done here, so that they share what it has cached."""
    yield from map(work, jobs[:1])
    done = 1
    if allowed and (copies := min(_affordable(), len(jobs) - done)) > 1:
        others = multiprocessing.active_children()
        pool = ProcessPoolExecutor(copies, multiprocessing.get_context("fork"), _start, (work,))
        try:
            # Short of memory, the system ends a copy or makes none, and one job at a time may still fit.
            with suppress(BrokenExecutor, OSError):
                for future in [pool.submit(_do, job) for job in jobs[done:]]:
                    yield future.result()
                    done += 1
        finally:
            for copy in set(multiprocessing.active_children()).difference(others):
                copy.kill()
            pool.shutdown()
    yield from map(work, jobs[done:])


def _affordable() -> int:
    """Apple's libraries do not survive a fork, and neither do the threads of OpenMP."""
    if sys.platform != "linux" or "OMP_NUM_THREADS" in os.environ:
        return 1
    return min(cores(), int(psutil.virtual_memory().available // psutil.Process().memory_info().rss))


def _start(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    follow_parent()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.environ["OMP_NUM_THREADS"] = "1"  # the other cores have their own copies
    sys.stderr = sys.__stderr__  # a progress bar stands in for it, and may have held its lock


def _do(job: object) -> Any:
    return _work(job)
