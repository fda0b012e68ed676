"""Keeps libraries from changing the user's logging, and from writing to their terminal."""

import contextlib
import io
import logging
import warnings
from collections.abc import Iterator


@contextlib.contextmanager
def root_logger_kept() -> Iterator[None]:
    """Importing Opacus calls `logging.basicConfig`, which does nothing while the root logger has a handler."""
    logging.root.addHandler(handler := logging.NullHandler())
    try:
        yield
    finally:
        logging.root.removeHandler(handler)


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """torch's exporters tell of every optional package that they lack, and print the graph that they fail on."""
    disabled, sink = logging.root.manager.disable, io.StringIO()
    logging.disable(logging.CRITICAL)
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            contextlib.redirect_stdout(sink),
            contextlib.redirect_stderr(sink),
        ):
            yield
    finally:
        logging.disable(disabled)
