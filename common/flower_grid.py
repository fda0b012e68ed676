"""What Flower asks of a `Grid` beyond carrying messages, for the two grids of our own."""

import time
from collections.abc import Iterable

from flwr.app import Context, Message, RecordDict
from flwr.common.constant import SUPERLINK_NODE_ID
from flwr.serverapp import Grid, ServerApp
from flwr.supercore.run import Run
from flwr.supercore.task_identity import TaskIdentity

_POLL = 0.005


class OneRunGrid(Grid):
    """A subclass lists the nodes, and pushes and pulls messages."""

    def __init__(self, run_id: int) -> None:
        self._run = Run.create_empty(run_id)
        # Flower stamps each new message with these.
        TaskIdentity.run_id, TaskIdentity.node_id, TaskIdentity.task_id = run_id, SUPERLINK_NODE_ID, 1

    def serve(self, app: ServerApp) -> None:
        app(self, Context(self._run.run_id, SUPERLINK_NODE_ID, {}, RecordDict(), {}))

    def set_run(self, run: Run) -> None:
        self._run = run

    @property
    def run(self) -> Run:
        return self._run

    def create_message(
        self, content: RecordDict, message_type: str, dst_node_id: int, group_id: str, ttl: float | None = None
    ) -> Message:
        return Message(content, dst_node_id, message_type, ttl=ttl, group_id=group_id)

    def send_and_receive(self, messages: Iterable[Message], *, timeout: float | None = None) -> list[Message]:
        waiting, start = set(self.push_messages(messages)), time.monotonic()
        replies: list[Message] = []
        while waiting and (timeout is None or time.monotonic() - start < timeout):
            time.sleep(_POLL)
            for reply in self.pull_messages(list(waiting)):
                waiting.remove(reply.metadata.reply_to_message_id)
                replies.append(reply)
        return replies
