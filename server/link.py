"""The server's line to the nodes, over any Flower `Grid`. Every byte that it receives passes through here."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import BinaryIO, TypeVar

from flwr.app import ConfigRecord, Message, RecordDict
from flwr.serverapp import Grid

from fedmoji.common import protocol
from fedmoji.common.errors import UserError
from fedmoji.common.plan import Plan
from fedmoji.common.protocol import FIELD, MESSAGE_TYPE, RECORD, Hello, Reason, Refusal, Refused, Welcome
from fedmoji.common.roster import Roster
from fedmoji.common.wire import Wire
from fedmoji.server import transcript

R = TypeVar("R", bound=Wire)

_POLL = 0.005
_GRACE = 1.0  # seconds more for a node that missed its last turn, once the others have answered

_EXPLANATIONS = {
    Reason.VERSION: f"another version of fedmoji; install {protocol.VERSION} there",
    Reason.VOCABULARY: "another version of the `emoji` package; install the same one on every machine",
    Reason.MALFORMED: "a malformed or oversized message",
    Reason.ROSTER: "a roster other than the one it pinned",
    Reason.NOT_PRIVATE: "a node takes no seeded run, and no trust but `distributed` or `local`",
    Reason.NOT_LOCAL: "its owner takes only runs with `trust=local`",
    Reason.CODE: "its owner has not allowed the run's function or module, or has built it otherwise",
    Reason.BUDGET: "the run would pass its owner's privacy budget; see `fedmoji budget` there, or lower `epsilon=`",
    Reason.OVERSPENT: "the release would pass the plan's ε",
    Reason.REPLAY: "it has answered this release before",
    Reason.OUT_OF_TURN: "it no longer holds the release, as after a restart",
    Reason.SIGNATURE: "a signature that does not match the roster",
    Reason.TOO_FEW: "too few survivors",
    Reason.LEDGER: "its ledger cannot be written",
    Reason.INTERNAL: "a fault on the node; see its log",
}


class TooFewNodes(UserError):
    """Fewer than the quorum took part, so nothing was unmasked."""


@dataclass
class Traffic:
    exchanges: int = 0
    sent: int = 0
    received: int = 0
    replies: int = 0


@dataclass
class Link:
    grid: Grid
    roster: Roster
    plan: Plan
    patience: float  # seconds that a node may take over one reply
    record: BinaryIO | None = None
    traffic: Traffic = field(default_factory=Traffic)
    _addresses: dict[int, int] = field(default_factory=dict)  # the Flower node id of each member
    _greetings: dict[str, int] = field(default_factory=dict)  # unanswered: message id to Flower node id
    _refusals: dict[int, Reason] = field(default_factory=dict)  # by Flower node id, the latest
    _late: set[int] = field(default_factory=set)  # the Flower node ids that missed their last turn
    _left_out: set[int] = field(default_factory=set)

    def connect(self, wait: float, show: Callable[[int], None]) -> None:
        """Waits for every node, or for a quorum and then `patience` more."""
        nodes, quorum = len(self.roster), self.roster.graph.quorum
        deadline = time.monotonic() + wait
        while True:
            show(len(self.members()))
            if len(self._addresses) >= quorum:
                deadline = min(deadline, time.monotonic() + self.patience)
            if len(self._addresses) + len(self._refusals) >= nodes or time.monotonic() > deadline:
                break
            time.sleep(10 * _POLL)
        self.require(len(self._addresses), "agreed to the run")

    def members(self) -> list[int]:
        """The members that have answered a greeting. Nodes that have come since are greeted, and join later."""
        known = {*self._addresses.values(), *self._greetings.values(), *self._refusals}
        strangers = {node: self._hello(node) for node in self.grid.get_node_ids() if node not in known}
        self._greetings |= self._push(strangers, ttl=None)
        for node, reply in self._pull(self._greetings):
            if isinstance(reply, Welcome):
                if self.roster.signed(reply.member, protocol.greeting(self._hello(node)), reply.signature):
                    self._addresses[reply.member] = node
                else:
                    self._refusals[node] = Reason.SIGNATURE
            elif reply is not None:
                self._refusals[node] = reply.reason if isinstance(reply, Refused) else Reason.MALFORMED
        return sorted(self._addresses.keys() - self._left_out)

    def leave_out(self, member: int) -> None:
        """For the rest of the run, if a quorum remains without it."""
        if len(self._addresses) - len(self._left_out) > self.roster.graph.quorum:
            self._left_out.add(member)

    def exchange(self, messages: Mapping[int, Wire], kind: type[R], valid: Callable[[int, R], bool]) -> dict[int, R]:
        """The valid replies, by member. To refuse, to garble and to stay silent are all to drop out."""
        self.traffic.exchanges += 1
        member_at = {self._addresses[member]: member for member in messages}
        pending = self._push({node: messages[member] for node, member in member_at.items()}, self.patience)
        replies: dict[int, R] = {}
        deadline = time.monotonic() + self.patience
        while True:
            for node, reply in self._pull(pending):
                self._refusals.pop(node, None)
                if isinstance(reply, kind) and valid(member_at[node], reply):
                    replies[member_at[node]] = reply
                elif reply is not None:
                    self._refusals[node] = reply.reason if isinstance(reply, Refused) else Reason.MALFORMED
            if len(replies) >= self.roster.graph.quorum and self._late.issuperset(pending.values()):
                deadline = min(deadline, time.monotonic() + _GRACE)
            if not pending or time.monotonic() > deadline:
                break
            time.sleep(_POLL)
        self._late = (self._late - set(member_at)) | set(pending.values())
        return dict(sorted(replies.items()))

    def require(self, count: int, did: str) -> None:
        nodes, quorum = len(self.roster), self.roster.graph.quorum
        if count < quorum:
            shortfall = f"only {count} of {nodes} nodes {did}, and {quorum} are needed, so nothing was unmasked"
            raise TooFewNodes("\n  ".join([shortfall, *self.refusals()]))

    def refusals(self) -> list[str]:
        reasons = Counter(self._refusals.values()).most_common()
        return [f"{times} of {len(self.roster)} nodes refused: {_EXPLANATIONS[reason]}" for reason, times in reasons]

    def _hello(self, node: int) -> Hello:
        return Hello(plan=self.plan, challenge=hashlib.sha256(b"node %d" % node).digest())

    def _push(self, messages: Mapping[int, Wire], ttl: float | None) -> dict[str, int]:
        if not messages:
            return {}
        bodies = {id(message): message for message in messages.values()}
        encoded = {key: protocol.encode(message) for key, message in bodies.items()}  # many get the same one
        self.traffic.sent += sum(len(encoded[id(message)]) for message in messages.values())
        ids = self.grid.push_messages(
            [
                Message(
                    RecordDict({RECORD: ConfigRecord({FIELD: encoded[id(message)]})}),
                    node,
                    MESSAGE_TYPE,
                    ttl=ttl,
                )
                for node, message in messages.items()
            ]
        )
        return {sent: node for sent, node in zip(ids, messages, strict=True) if sent}

    def _pull(self, pending: dict[str, int]) -> Iterator[tuple[int, Wire | None]]:
        """Takes what has arrived out of `pending`. None stands for a node that Flower could not reach."""
        for message in self.grid.pull_messages(list(pending)) if pending else ():
            node = pending.pop(message.metadata.reply_to_message_id, None)
            if node is None:
                continue
            if message.has_error():
                yield node, None
                continue
            body = message.content.config_records.get(RECORD, ConfigRecord()).get(FIELD)
            body = body if isinstance(body, bytes) else b""
            self.traffic.received += len(body)
            self.traffic.replies += 1
            if self.record:
                transcript.append(self.record, node, body)
            try:
                yield node, protocol.decode(body)
            except Refusal as refusal:
                yield node, Refused(reason=refusal.reason)
