"""The embedded engine: Flower's `Grid` in one process, with no network and no waiting."""

import itertools
from collections.abc import Iterable, Iterator

from flwr.app import Context, Message, RecordDict
from flwr.clientapp import ClientApp

from fedmoji.common.flower_grid import OneRunGrid

_RUN_ID = 1
_FIRST_NODE_ID = 2


class EmbeddedGrid(OneRunGrid):
    """A node answers as its reply is pulled, so that the replies are never all in memory.

    As on Ray, its `partition-id` says which one it is.
    """

    def __init__(self, client: ClientApp, nodes: int) -> None:
        super().__init__(_RUN_ID)
        self._client = client
        self._contexts = {
            node: Context(_RUN_ID, node, {"partition-id": partition, "num-partitions": nodes}, RecordDict(), {})
            for partition, node in enumerate(range(_FIRST_NODE_ID, _FIRST_NODE_ID + nodes))
        }
        self._message_ids = map(str, itertools.count())
        self._sent: dict[str, Message] = {}

    def get_node_ids(self) -> list[int]:
        return list(self._contexts)

    def push_messages(self, messages: Iterable[Message]) -> list[str]:
        ids = []
        for message in messages:
            ids.append(next(self._message_ids))
            message.metadata.__dict__["_message_id"] = ids[-1]  # as Flower's own grids do
            self._sent[ids[-1]] = message
        return ids

    def pull_messages(self, message_ids: Iterable[str]) -> Iterator[Message]:
        for message in map(self._sent.pop, message_ids):
            yield self._client(message, self._contexts[message.metadata.dst_node_id])
