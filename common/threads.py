"""Keeps the numerical libraries to one thread each, for the length of a call.

Our products are thin. The threads of BLAS, OpenMP and torch do not shorten them, and spin while they wait for each
other, which on a busy machine takes many times longer. `simulations/cores.py` shares out the work that does gain.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController

_setting = threading.RLock()  # the settings are the process's, so two threads would undo each other's


@contextmanager
def single_threaded() -> Iterator[None]:
    """It reaches the libraries that are loaded by now, so enter it again after loading one.

    Where `OMP_NUM_THREADS` is set, OpenMP and torch keep to that: a large module of the user's may gain from threads.
    """
    with ExitStack() as undo:
        if _setting.acquire(blocking=False):
            undo.callback(_setting.release)
            is_asked = "OMP_NUM_THREADS" in os.environ
            if not is_asked and (torch := sys.modules.get("torch")):
                undo.callback(torch.set_num_threads, torch.get_num_threads())
                torch.set_num_threads(1)
            undo.enter_context(_pools(len(sys.modules)).limit(limits=1, user_api="blas" if is_asked else None))
        yield


@lru_cache(maxsize=1)
def _pools(modules: int) -> ThreadpoolController:
    """Looking for the libraries takes milliseconds, and a new one comes only with a new module."""
    return ThreadpoolController()
