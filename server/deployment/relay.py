"""The state of Flower's SuperLink: which nodes are online, and the messages on their way.

It lives in memory and on one event loop. A run's checkpoint is in its own folder, so nothing here has to
survive a restart, and nothing that a node sent is written to disk.
"""

import asyncio
import contextlib
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from flwr.app import Message
from flwr.common.constant import NOOP_ACCOUNT_NAME, NOOP_FLWR_AID
from flwr.server.superlink.linkstate import LinkStateFactory
from flwr.supercore.constant import FLWR_IN_MEMORY_DB_NAME, NOOP_FEDERATION_ID, NodeStatus, TaskType
from flwr.supercore.object_store import ObjectStoreFactory
from flwr.superlink.federation import NoOpFederationManager
from flwr.superlink.grid import InMemoryGrid

from fedmoji.common.deployment.transport import HEARTBEAT_INTERVAL


@dataclass(eq=False)
class Visit:
    """One node's stay, from connecting until it connects again."""

    node: int
    mail: asyncio.Event = field(default_factory=asyncio.Event)
    unanswered: set[str] = field(default_factory=set)


class Relay:
    def __init__(self, names: Mapping[bytes, str], say: Callable[[str], None]) -> None:
        """`names` has the public key of each enrolled node, and what to call it."""
        self._factory = LinkStateFactory(FLWR_IN_MEMORY_DB_NAME, NoOpFederationManager(), ObjectStoreFactory())
        self._state = self._factory.state()
        self._names = {
            self._state.create_node(NOOP_FLWR_AID, NOOP_ACCOUNT_NAME, key, HEARTBEAT_INTERVAL): name
            for key, name in names.items()
        }
        self._visits: dict[int, Visit] = {}
        self._say = say
        self.running = False

    def node_of(self, key: bytes) -> int | None:
        return self._state.get_node_id_by_public_key(key)

    def visit_of(self, node: int) -> Visit | None:
        return self._visits.get(node)

    def arrive(self, node: int) -> None:
        """Also for a node that seems to be online still: Flower would turn a quickly restarted one away."""
        if earlier := self._visits.get(node):
            # What the earlier process took will not be answered, and the run should not wait for it.
            self._state.delete_messages(earlier.unanswered)
        self._visits[node] = Visit(node)
        self._state.acknowledge_node_heartbeat(node, HEARTBEAT_INTERVAL)
        self._announce(node, "connected")

    def stay(self, visit: Visit) -> None:
        self._state.acknowledge_node_heartbeat(visit.node, HEARTBEAT_INTERVAL)

    def leave(self, visit: Visit) -> None:
        if self._is_current(visit) and self._state.deactivate_node(visit.node):
            self._announce(visit.node, "left")

    def deliver(self, visit: Visit) -> list[Message]:
        """The node's next message, if there is one."""
        visit.mail.clear()
        messages = self._state.get_message_ins(visit.node, limit=1) if self._is_current(visit) else []
        visit.unanswered |= {message.metadata.message_id for message in messages}
        return messages

    def accept(self, visit: Visit, reply: Message) -> None:
        """A reply that is late, or is to another node's message, is dropped."""
        asked = reply.metadata.reply_to_message_id
        if asked not in visit.unanswered:
            return
        visit.unanswered.remove(asked)
        # Flower takes a known id for a repeat, so a node must not choose it.
        reply.metadata.__dict__["_message_id"] = str(uuid.uuid4())
        if self._state.store_message_res(reply) is None:
            self._state.delete_messages({asked})

    @contextlib.contextmanager
    def run(self) -> Iterator[InMemoryGrid]:
        """A Flower run with no app bundle. Its messages end with it."""
        run_id = self._state.create_run(
            None, None, None, {}, NOOP_FEDERATION_ID, None, NOOP_FLWR_AID, TaskType.SERVER_APP
        )
        grid = InMemoryGrid(self._factory)
        grid.set_run(self._state.get_run_info(run_ids=[run_id])[0])
        self.running = True
        self._say("A run started.")
        try:
            yield grid
        finally:
            self.running = False
            self._state.stop_run(run_id)
            self._say("The run ended.")

    def wake(self, nodes: Iterable[int]) -> None:
        for node in nodes:
            if visit := self._visits.get(node):
                visit.mail.set()

    def _is_current(self, visit: Visit) -> bool:
        return self._visits[visit.node] is visit

    def _announce(self, node: int, event: str) -> None:
        online = len(self._state.get_node_info(statuses=[NodeStatus.ONLINE]))
        self._say(f"Node {self._names[node]} {event} ({online} of {len(self._names)} online).")
