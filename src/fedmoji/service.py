"""What the commands that run until they are stopped have in common."""

import contextlib
import sys
import time
from collections.abc import Iterator

from fedmoji.terminal import spelled

TIME_FORMAT = "%H:%M:%S"


def say(news: str) -> None:
    print(time.strftime(TIME_FORMAT), spelled(news), file=sys.stderr, flush=True)


@contextlib.contextmanager
def until_stopped() -> Iterator[None]:
    """Ctrl-C and SIGTERM are the ordinary way to end the block, and no failure."""
    with contextlib.suppress(KeyboardInterrupt):
        yield
    say("Stopped.")
