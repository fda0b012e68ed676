"""What the commands that run until they are stopped have in common."""

import contextlib
import logging
import sys
import time
from collections.abc import Iterator

from fedmoji.terminal import worded


def say(news: str) -> None:
    print(time.strftime("%H:%M:%S"), worded(news), file=sys.stderr, flush=True)


class _Saying(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        for line in self.format(record).splitlines():
            say(line)


def show_log() -> None:
    """What the phone's code has to tell its owner."""
    log = logging.getLogger("fedmoji.client")
    log.handlers, log.propagate = [_Saying()], False
    log.setLevel(logging.INFO)
    logging.getLogger("flwr").setLevel(logging.CRITICAL)  # it quotes the server


@contextlib.contextmanager
def until_stopped() -> Iterator[None]:
    """Ctrl-C and SIGTERM are the ordinary way to end the block, and no failure."""
    with contextlib.suppress(KeyboardInterrupt):
        yield
    say("Stopped.")
