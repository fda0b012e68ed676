"""Messages to nodes and their replies, over any Flower `Grid`. All that the server receives passes here."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import BinaryIO

from flwr.app import Message
from flwr.serverapp import Grid

from fedmoji.common import protocol
from fedmoji.common.flower_records import held_in, holding
from fedmoji.common.protocol import MESSAGE_TYPE, Reason, Refusal, Refused
from fedmoji.common.wire import Wire
from fedmoji.server import transcript

Pending = dict[str, int]  # the node of each message that has no reply yet, by the message's id


@dataclass
class Traffic:
    exchanges: int = 0
    sent: int = 0
    received: int = 0
    replies: int = 0


@dataclass
class Post:
    grid: Grid
    record: BinaryIO | None = None
    traffic: Traffic = field(default_factory=Traffic)

    def push(self, messages: Mapping[int, Wire], size: int, ttl: float | None) -> Pending:
        """`size` is what a reply may have beyond `protocol.SMALL`. A real server reads no more of it than that."""
        if not messages:
            return {}
        distinct = {id(message): message for message in messages.values()}  # many get the same one
        encoded = {key: protocol.encode(message) for key, message in distinct.items()}
        bodies = {node: encoded[id(message)] for node, message in messages.items()}
        self.traffic.sent += sum(map(len, bodies.values()))
        limit = str(size + protocol.SMALL)
        ids = self.grid.push_messages(
            [Message(holding(body), node, MESSAGE_TYPE, ttl=ttl, group_id=limit) for node, body in bodies.items()]
        )
        return {sent: node for sent, node in zip(ids, messages, strict=True) if sent}

    def pull(self, pending: Pending) -> Iterator[tuple[int, Wire | None]]:
        """Takes what has arrived out of `pending`. None stands for a node that Flower could not reach."""
        for message in self.grid.pull_messages(list(pending)) if pending else ():
            node = pending.pop(message.metadata.reply_to_message_id, None)
            if node is not None:
                yield node, None if message.has_error() else self._read(node, message)

    def note(self, node: int, size: int, reply: Callable[[], Wire]) -> None:
        """One that reached the server by another way."""
        self.traffic.received += size
        self.traffic.replies += 1
        if self.record:
            transcript.append(self.record, node, protocol.encode(reply()))

    def _read(self, node: int, message: Message) -> Wire:
        body = held_in(message.content) or b""
        self.traffic.received += len(body)
        self.traffic.replies += 1
        if self.record:
            transcript.append(self.record, node, body)
        try:
            return protocol.decode(body)
        except Refusal as refusal:
            return Refused(reason=Reason.GARBLED if refusal.reason is Reason.MALFORMED else refusal.reason)
