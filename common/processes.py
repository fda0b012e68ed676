"""Runs a program offline, so that neither it nor anything it starts outlives us.

A `finally` block is not enough: it does not run on `kill -9`, and Flower and Ray detach their processes from
ours. So a keeper stands in between. It reads a pipe from us, which the system closes however we end.
"""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from fedmoji.common import offline

_PR_SET_CHILD_SUBREAPER = 36


@contextlib.contextmanager
def kept(command: Sequence[str | Path], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Starts `command` with `Popen`'s options. Leaving the block ends it and all its descendants."""
    # In a session of its own, Ctrl-C reaches us alone. -P keeps the working folder off the module path.
    keeper = [sys.executable, "-P", "-m", __name__, *command]
    with subprocess.Popen(keeper, stdin=subprocess.PIPE, start_new_session=True, **options) as process:
        assert process.stdin
        try:
            yield process
        finally:
            process.stdin.close()
            process.wait()


@contextlib.contextmanager
def terminate_as_interrupt() -> Iterator[None]:
    """Makes SIGTERM unwind the stack as Ctrl-C does."""
    # A shell starts background jobs with SIGINT ignored, so that one is set too.
    numbers = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, signal.default_int_handler) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


def follow_parent() -> None:
    """In a child of `multiprocessing`: leaves Ctrl-C to the parent, and ends with it, even on `kill -9`."""
    from multiprocessing import parent_process  # every command loads this file, and few need that

    def wait() -> None:
        parent = parent_process()
        assert parent
        parent.join()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


def _keep(command: Sequence[str]) -> int:
    if sys.platform == "linux":
        # Orphans then become our children and not init's, so none is lost from sight.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    over = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: over.set())
    # Not in $TMPDIR: Ray's sockets lie deep in this folder, and a socket's path has about 100 bytes at most.
    with tempfile.TemporaryDirectory(prefix="fedmoji-", dir="/tmp") as home:
        environment = offline.environment(Path(home))
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, env=environment, close_fds=False)

        def watch_parent() -> None:
            os.read(sys.stdin.fileno(), 1)
            over.set()

        threading.Thread(target=watch_parent, daemon=True).start()
        while (status := child.poll()) is None and not over.wait(0.05):
            pass
        _end_descendants()
    return 1 if status is None else status


def _end_descendants() -> None:
    import psutil  # only the keeper needs it

    while descendants := psutil.Process().children(recursive=True):
        for process in descendants:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(descendants, timeout=0.2)


if __name__ == "__main__":
    sys.exit(_keep(sys.argv[1:]))
