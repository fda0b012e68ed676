"""The Unix sockets in a server's folder. Each goes by its bare name, since a path may have only about 100 bytes."""

import contextlib
import socket
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def listening(path: Path) -> Iterator[socket.socket]:
    path.unlink(missing_ok=True)  # a killed server's
    with socket.socket(socket.AF_UNIX) as listener:
        with contextlib.chdir(path.parent):
            listener.bind(path.name)
        try:
            path.chmod(0o600)
            listener.listen()
            yield listener
        finally:
            path.unlink(missing_ok=True)


def connected(path: Path) -> socket.socket | None:
    connection = socket.socket(socket.AF_UNIX)
    with contextlib.chdir(path.parent):
        if connection.connect_ex(path.name) == 0:
            return connection
    connection.close()
    return None
