"""The server's line to the nodes of one run: who they are, and how long it waits for each."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from fedmoji.common.capacity import Capacity
from fedmoji.common.plan import Plan, ReleaseKey
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.privacy.masks import SEALED_BYTES
from fedmoji.common.progress import Progress, silent
from fedmoji.common.protocol import MAX_REPORTS, Ask, Hello, Open, Reason, Refused, Report, Welcome
from fedmoji.common.queries.base import Query
from fedmoji.common.roster import Roster
from fedmoji.common.timing import Schedule
from fedmoji.common.wire import Wire
from fedmoji.server.job import Limits
from fedmoji.server.post import Pending, Post
from fedmoji.server.troubles import Lost, TooFewNodes

R = TypeVar("R", bound=Wire)

_POLL = 0.005
_AGAIN = 0.25  # seconds until a node that could not be reached is asked again
_GRACE = 2.0  # seconds more for a node that missed its last turn
_LONG = 5.0  # seconds until the replies are due, from which that wait is shown
_SHOWN_EVERY = 0.25  # seconds


@dataclass
class Link:
    post: Post
    roster: Roster
    plan: Plan
    limits: Limits = field(default_factory=Limits)
    progress: Progress = silent
    helpers: dict[int, int] = field(default_factory=dict)  # the Flower node id of each member
    guests: dict[int, Capacity] = field(default_factory=dict)  # by Flower node id: those whose phones take part
    missed: Counter[int] = field(default_factory=Counter)  # by guest: the releases that it did not answer
    left_out: set[int] = field(default_factory=set)  # members
    _roles: dict[int, Audience | None] = field(default_factory=dict)  # by guest
    _greeted: set[int] = field(default_factory=set)
    _greetings: Pending = field(default_factory=dict)
    _refusals: dict[int, Reason] = field(default_factory=dict)  # by Flower node id, the latest
    _in_vain: Counter[int] = field(default_factory=Counter)  # releases in a row that it was online for, and silent
    _late: set[int] = field(default_factory=set)

    def connect(self, expected: int, show: Callable[[int], None], needs_guests: bool = True) -> None:
        """Waits for all the `expected` nodes, or for enough of them and then `patience` more."""
        deadline = time.monotonic() + self.limits.wait
        while True:
            self._greet()
            show(len(self._greeted))
            if (self.guests or not needs_guests) and len(self.helpers) >= self._needed:
                deadline = min(deadline, time.monotonic() + self.limits.patience)
            if len(self._greeted) >= expected or time.monotonic() > deadline:
                break
            time.sleep(10 * _POLL)
        self._require(len(self.helpers), "agreed to the run")
        if needs_guests and not self.guests:
            raise TooFewNodes(
                "\n  ".join(["no node with phones agreed to the run, so nothing was spent", *self.refusals()])
            )

    def keys(self, index: int) -> tuple[ReleaseKey, ...]:
        """Opens a release. Nodes that have come, or come back, since the last one are greeted first."""
        self._greeted -= self._refusals.keys() | self._late
        self._greet()
        if not self.plan.has_helpers:
            return ()
        asked = dict.fromkeys(self.helpers.keys() - self.left_out, Open(plan=self.plan, index=index))
        plan = self.plan.digest()

        def valid(member: int, key: ReleaseKey) -> bool:
            return key.member == member and key.is_from(self.roster, plan, index)

        keys, _ = self._of_helpers(asked, ReleaseKey, 0, valid, enough=self._needed)
        self._require(len(keys), "are there")
        return tuple(keys[member] for member in sorted(keys))

    def reports(self, ask: Ask, query: Query, arrived: Collection[int]) -> Iterator[tuple[int, int, Report]]:
        """From each guest whose report has not `arrived` yet: its node, its cap on phones, and the report."""
        due = {each: Schedule.of(query, each, self.plan).due for each in set(self.guests.values())}
        guests = {
            node: each
            for node, each in self.guests.items()
            if node not in arrived and self._roles.get(node) in (None, query.audience)
        }
        slow = {node for node, each in guests.items() if due[each] > self.limits.wait or self._in_vain[node] > 1}
        self._refusals |= dict.fromkeys(slow, Reason.SLOW)
        asked = [node for node in guests if node not in slow][: MAX_REPORTS - len(arrived)]
        sizes = 8 * ask.request.dimension, SEALED_BYTES * len(ask.request.keys)
        now, unanswered = time.monotonic(), set(asked)
        ends = {node: now + due[guests[node]] + self._slack(node) for node in asked}
        pending = self.post.push(
            dict.fromkeys(asked, ask), sizes[0], max(due.values(), default=0) + self.limits.patience
        )
        self.post.traffic.exchanges += 1
        opens = None if ask.request.index else self.plan  # `due` allows any release to be a node's first
        longest = max((Schedule.of(query, each, opens).due for each in {guests[node] for node in asked}), default=0)
        show = partial(self.progress if longest > _LONG else silent, "Waiting for the nodes' fixed reply time")
        show(shown := 0.0, longest)
        while True:
            for node, reply in self.post.pull(pending):
                if isinstance(reply, Report) and (len(reply.vector), len(reply.seeds)) == sizes:
                    self._refusals.pop(node, None)
                    self._in_vain.pop(node, None)
                    unanswered.remove(node)
                    yield node, guests[node].phones, reply
                elif reply is not None:
                    self._refused(node, reply)
            if time.monotonic() > max((ends[node] for node in pending.values()), default=0):
                break
            time.sleep(_POLL)
            if (waited := min(time.monotonic() - now, longest)) >= shown + _SHOWN_EVERY:
                show(shown := waited, longest)
        show(longest, longest)
        self._late = (self._late - set(asked)) | unanswered
        self.missed.update(unanswered)
        self._in_vain.update(pending.values())

    def insist(
        self, messages: Mapping[int, Wire], kind: type[R], size: int, valid: Callable[[int, R], bool], work: float = 0
    ) -> dict[int, R]:
        """A reply from every one of these helpers. `size` is as for `Post.push`, and `work` gives them more seconds."""
        replies, failed = self._of_helpers(messages, kind, size, valid, len(messages), work)
        if len(replies) < len(messages):
            if away := messages.keys() - replies.keys() - failed:
                # Rather than lose the release, stop where no other could follow it.
                self._require(len(self.helpers.keys() - self.left_out - away), "are there")
                if self.limits.holds_on:
                    names = ", ".join(sorted(self.roster.cards[member].signing.hex()[:8] for member in away))
                    raise TooFewNodes(
                        f"the sum cannot be opened without these helpers, which are away: {names}. Bring them back; "
                        "`forgo=True` gives the sum up"
                    )
            for member in failed:
                self.leave_out(member)
            raise Lost("a helper stayed away" if away else "a helper refused, or garbled its answer")
        return replies

    def leave_out(self, member: int) -> None:
        """For the rest of the run, if a quorum remains without it."""
        if len(self.helpers.keys() - self.left_out) > self._needed:
            self.left_out.add(member)

    def refusals(self) -> list[str]:
        reasons, nodes = Counter(self._refusals.values()).most_common(), len(self._greeted | self._refusals.keys())
        return [f"{times:,} of {nodes:,} nodes stayed out: {reason.explanation}." for reason, times in reasons]

    @property
    def _needed(self) -> int:
        return self.roster.quorum if self.plan.has_helpers else 0

    def _of_helpers(
        self,
        messages: Mapping[int, Wire],
        kind: type[R],
        size: int,
        valid: Callable[[int, R], bool],
        enough: int,
        work: float = 0,
    ) -> tuple[dict[int, R], set[int]]:
        """The valid replies, and who gave another.

        One that cannot be reached is asked again, until `enough` have replied or the server's patience ends.
        """
        self.post.traffic.exchanges += 1
        replies, failed, unsent, pending = dict[int, R](), set[int](), set(messages), Pending()
        start = again = time.monotonic()
        while True:
            if (now := time.monotonic()) >= again:
                if unsent - self.helpers.keys():
                    self._greet()
                sent = {self.helpers[member]: messages[member] for member in unsent & self.helpers.keys()}
                pending |= self.post.push(sent, size, self.limits.patience)
                unsent, again = unsent - self.helpers.keys(), now + _AGAIN
            member_at = {node: member for member, node in self.helpers.items()}
            for node, reply in self.post.pull(pending):
                if isinstance(reply, kind) and valid(member_at[node], reply):
                    replies[member_at[node]] = reply
                elif reply is None:
                    unsent.add(member_at[node])
                else:
                    failed.add(member_at[node])
                    self._refused(node, reply)
            waited = time.monotonic() - start - work * bool(pending)
            if len(replies) >= enough and all(waited > self._slack(node) for node in pending.values()):
                break
            if not (pending or unsent) or waited > self.limits.patience:
                break
            time.sleep(_POLL)
        self._late |= set(pending.values())
        return replies, failed

    def _greet(self) -> None:
        """Greets the nodes that have come since, and takes the replies that are there."""
        known = self._greeted | set(self._greetings.values())
        strangers = {node: self._hello(node) for node in self.post.grid.get_node_ids() if node not in known}
        self._greetings |= self.post.push(strangers, 0, None)
        for node, reply in self.post.pull(self._greetings):
            if reply is None:
                continue
            self._greeted.add(node)
            self.guests.pop(node, None)
            self._refusals.pop(node, None)
            if isinstance(reply, Welcome):
                self._welcomed(node, reply)
            else:
                self._refused(node, reply)

    def _welcomed(self, node: int, welcome: Welcome) -> None:
        if seat := welcome.seat:
            if self.roster.signed(seat.member, self._hello(node).statement, seat.signature):
                self.helpers[seat.member] = node
            else:
                self._refusals[node] = Reason.SIGNATURE
        if isinstance(welcome.phones, Reason):
            self._refusals[node] = welcome.phones
        elif welcome.phones and welcome.phones.phones > self.limits.phones:
            self._refusals[node] = Reason.LARGE
        elif welcome.phones:
            self.guests[node], self._roles[node] = welcome.phones, welcome.role

    def _refused(self, node: int, reply: Wire) -> None:
        self._refusals[node] = reply.reason if isinstance(reply, Refused) else Reason.GARBLED

    def _slack(self, node: int) -> float:
        return min(_GRACE, self.limits.patience) if node in self._late else self.limits.patience

    def _require(self, count: int, did: str) -> None:
        if count < self._needed:
            shortfall = f"only {count} of {len(self.roster)} helpers {did}, and {self._needed} are needed"
            raise TooFewNodes("\n  ".join([shortfall, *self.refusals()]))

    def _hello(self, node: int) -> Hello:
        return Hello(plan=self.plan, challenge=hashlib.sha256(b"node %d" % node).digest())
