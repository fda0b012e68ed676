"""Which nodes are online, and the Flower messages on their way.

It lives in memory and on one event loop. A run's inbox is in its checkpoint, and a node keeps its last reply, so
nothing here has to survive a restart. Flower's own state looks through every waiting message for each node, and takes
a reply of any size.
"""

import asyncio
import contextlib
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from flwr.proto.message_pb2 import Message as ProtoMessage

from fedmoji.common.deployment.enrolment import name_of
from fedmoji.common.deployment.transport import HEARTBEAT_INTERVAL


@dataclass(eq=False)
class Visit:
    """One node's stay, from connecting until it leaves or connects again."""

    node: int
    seen: float = field(default_factory=time.monotonic)
    mail: asyncio.Event = field(default_factory=asyncio.Event)
    waiting: deque[ProtoMessage] = field(default_factory=deque)
    taken: dict[str, int] = field(default_factory=dict)  # by message id: the most bytes that its reply may have


class Relay:
    def __init__(self, say: Callable[[str], None]) -> None:
        self._visits: dict[int, Visit] = {}
        self._replies: list[tuple[str, bytes | None]] = []  # a message's id, and the body of its reply if it has one
        self._say, self._swept = say, 0.0
        self.running = False

    def visit_of(self, node: int) -> Visit | None:
        return self._visits.get(node)

    def arrive(self, node: int) -> None:
        """Also for a node that seems to be online still, as after a quick restart."""
        if earlier := self._visits.get(node):
            self._end(earlier)
        self._visits[node] = Visit(node)
        self._announce(node, "connected")

    def leave(self, visit: Visit) -> None:
        if self._visits.get(visit.node) is visit:
            self._end(visit)
            self._announce(visit.node, "left")

    def deliver(self, visit: Visit) -> list[ProtoMessage]:
        """The node's next message, if there is one. One that the run has given up on would only cost it budget."""
        visit.mail.clear()
        while visit.waiting:
            about = (message := visit.waiting.popleft()).metadata
            if time.time() < about.created_at + about.ttl:
                visit.taken[about.message_id] = int(about.group_id)
                return [message]
            self._replies.append((about.message_id, None))
        return []

    def accept(self, visit: Visit, asked: str, body: bytes | None) -> None:
        """A reply that is late, or is to another node's message, is dropped."""
        if visit.taken.pop(asked, None) is not None:
            self._replies.append((asked, body))

    @contextlib.contextmanager
    def run(self) -> Iterator[None]:
        """A run's messages end with it."""
        self.running = True
        self._say("A run started.")
        try:
            yield
        finally:
            self.running = False
            for visit in self._visits.values():
                visit.waiting.clear()
                visit.taken.clear()
            self._replies.clear()
            self._say("The run ended.")

    def nodes(self) -> list[int]:
        self._sweep()
        return list(self._visits)

    def push(self, message: ProtoMessage) -> str:
        message.metadata.message_id = uuid.uuid4().hex
        if visit := self._visits.get(message.metadata.dst_node_id):
            visit.waiting.append(message)
            visit.mail.set()
        else:
            self._replies.append((message.metadata.message_id, None))
        return message.metadata.message_id

    def pull(self) -> list[tuple[str, bytes | None]]:
        self._sweep()
        replies, self._replies = self._replies, []
        return replies

    def _sweep(self) -> None:
        if (now := time.monotonic()) > self._swept + 1:
            self._swept = now
            for visit in [each for each in self._visits.values() if now > each.seen + 2 * HEARTBEAT_INTERVAL]:
                self.leave(visit)

    def _end(self, visit: Visit) -> None:
        """What it took, or was still to take, will not be answered, and the run should not wait for it."""
        del self._visits[visit.node]
        self._replies += [
            (asked, None) for asked in (*visit.taken, *(each.metadata.message_id for each in visit.waiting))
        ]
        visit.taken.clear()
        visit.waiting.clear()

    def _announce(self, node: int, event: str) -> None:
        self._say(f"Node {name_of(node)} {event} ({len(self._visits):,} online).")
