"""Runs a `ServerApp` in this process, on the nodes of a server that is running."""

import contextlib
import socket
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgpack
from flwr.app import Error, Message
from flwr.common.constant import ErrorCode
from flwr.common.serde import message_to_proto
from flwr.serverapp import ServerApp

from fedmoji.common.errors import UserError
from fedmoji.common.flower_grid import OneRunGrid
from fedmoji.common.flower_records import holding
from fedmoji.server.deployment.sockets import connected


class ServerAway(UserError):
    """It is not running, or stopped."""


class RelayGrid(OneRunGrid):
    """The other end of `fedmoji.server.deployment.control`."""

    def __init__(self, connection: socket.socket, folder: Path) -> None:
        self._connection = connection
        self._folder = folder
        self._answers = msgpack.Unpacker(max_buffer_size=0)
        self._sent, self._arrived = dict[str, Message](), dict[str, bytes | None]()
        if (run_id := self._exchange(b"")) is None:
            raise UserError(f"{folder}: another run is going on; wait for it to end, or stop it")
        super().__init__(run_id)

    def get_node_ids(self) -> list[int]:
        return self._call("nodes", [])

    def push_messages(self, messages: Iterable[Message]) -> list[str]:
        listed = list(messages)
        ids = self._call("push", [message_to_proto(message).SerializeToString() for message in listed])
        for message, sent in zip(listed, ids, strict=True):
            message.metadata.__dict__["_message_id"] = sent  # as Flower's own grids do
            self._sent[sent] = message
        return ids

    def pull_messages(self, message_ids: Iterable[str]) -> Iterator[Message]:
        self._arrived |= {asked: body for asked, body in self._call("pull", []) if asked in self._sent}
        for asked in [each for each in message_ids if each in self._arrived]:
            body, message = self._arrived.pop(asked), self._sent.pop(asked)
            content = Error(ErrorCode.NODE_UNAVAILABLE) if body is None else holding(body)
            yield Message(content, reply_to=message)

    def _call(self, verb: str, items: Iterable[Any]) -> list[Any]:
        return self._exchange(msgpack.packb([verb, list(items)]))

    def _exchange(self, call: bytes) -> Any:
        with contextlib.suppress(ConnectionError):
            if call:
                self._connection.sendall(call)
            while chunk := self._connection.recv(1 << 20):
                self._answers.feed(chunk)
                for answer in self._answers:
                    return answer
        raise ServerAway(f"{self._folder}: the server stopped during the run; start it again")


def run_on(control: Path, app: ServerApp, wait: float = 0) -> None:
    """`control` is the server's socket, which has `wait` seconds to appear."""
    with _connect(control, time.monotonic() + wait) as connection:
        RelayGrid(connection, control.parent).serve(app)


def _connect(control: Path, deadline: float) -> socket.socket:
    while not (connection := connected(control)):
        if time.monotonic() >= deadline:
            raise ServerAway(
                f"{control.parent}: its server is not running as this user; start it with "
                f"`fedmoji server {control.parent}`"
            )
        time.sleep(0.1)
    return connection
