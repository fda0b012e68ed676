"""`kill -9` at a chosen point."""

import multiprocessing
import os
import signal


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def killed(work):
    """Runs `work` in a child, which must end by calling `die`."""
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join()
    assert child.exitcode == -signal.SIGKILL
