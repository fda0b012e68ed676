"""A node: it takes the server's messages as data, and answers only what its ledger has paid for."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from fedmoji.client.answers.registry import KINDS, prepare
from fedmoji.client.batch import Batch, batches_for
from fedmoji.client.contribution import contribution
from fedmoji.client.keys import NodeKeys
from fedmoji.client.ledger import Ledger
from fedmoji.client.masking import Masking, Seat
from fedmoji.client.phones import Hosted
from fedmoji.common import protocol, vocabulary
from fedmoji.common.code import Code
from fedmoji.common.errors import UserError
from fedmoji.common.plan import Plan, Request
from fedmoji.common.privacy.grid import MAX_NODE_PHONES
from fedmoji.common.privacy.stream import Stream
from fedmoji.common.protocol import Collect, Confirm, Hello, Offer, Open, Reason, Refusal, Refused, Unmask, Welcome
from fedmoji.common.queries.base import Query
from fedmoji.common.roster import Roster
from fedmoji.common.wire import Wire

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rehearsal:
    """Set by a simulation, never by a server. Only such a node takes a plan that would not protect its phones."""

    role_secret: bytes
    noise_seed: bytes | None


@dataclass
class Release:
    """The one release that a node has open."""

    request: Request
    query: Query
    role_secret: bytes
    masking: Masking
    awaits: type[Wire] = Collect


class Node:
    def __init__(
        self,
        keys: NodeKeys,
        roster: Roster,
        ledger: Ledger,
        phones: Sequence[Hosted],
        rehearsal: Rehearsal | None = None,
        code: Code | None = None,
    ) -> None:
        if sum(map(len, phones)) > MAX_NODE_PHONES:
            raise UserError(f"a node hosts at most {MAX_NODE_PHONES:,} phones; spread them over more nodes")
        self.ledger = ledger
        self.release: Release | None = None
        self._seat, self._phones, self._rehearsal = Seat(keys, roster), phones, rehearsal
        self._code = code or {}
        self._batches: tuple[Plan, list[Batch]] | None = None

    def handle(self, body: bytes) -> bytes:
        """Never raises: the text of an exception would reach the server."""
        try:
            reply = self._reply(protocol.decode(body))
        except Refusal as refusal:
            _log.info("Refused a request: %s", refusal.reason)
            reply = Refused(reason=refusal.reason)
        except Exception:
            _log.exception("Could not handle a request")
            reply = Refused(reason=Reason.INTERNAL)
        return protocol.encode(reply)

    def _reply(self, message: Wire) -> Wire:
        match message:
            case Hello():
                self._accept(message.plan)
                self.ledger.check(message.plan)
                return Welcome(member=self._seat.member, signature=self._seat.keys.sign(protocol.greeting(message)))
            case Open():
                return self._open(message.request)
            case Collect() | Confirm() | Unmask():
                return self._advance(message)
        raise Refusal(Reason.MALFORMED)

    def _accept(self, plan: Plan) -> None:
        if plan.roster != self._seat.roster.fingerprint:
            raise Refusal(Reason.ROSTER)
        if plan.vocabulary != vocabulary.DIGEST:
            raise Refusal(Reason.VOCABULARY)
        if self._rehearsal is None and not plan.protects_from_server:
            raise Refusal(Reason.NOT_PRIVATE)
        if missing := set(plan.code) - set(self._code):
            _log.info("The plan needs code that is not allowed here: %r", sorted(missing))
            raise Refusal(Reason.CODE)

    def _open(self, request: Request) -> Offer:
        self._accept(request.plan)
        try:
            query = KINDS[request.kind].decode(request.query)
            if not set(query.code) <= set(request.plan.code):
                raise ValueError("the plan does not name this code")
            prepare(query, self._code)
        except Exception:
            raise Refusal(Reason.MALFORMED) from None
        role_secret = self.ledger.charge(request.plan)
        self.ledger.mark(request.plan, request.index, query.audience, request.rho)
        if self._rehearsal:
            role_secret = self._rehearsal.role_secret
        self.release = Release(request, query, role_secret, Masking(request.context))
        return self.release.masking.offer(self._seat)

    def _advance(self, message: Collect | Confirm | Unmask) -> Wire:
        release = self.release
        if release is None or message.context != release.masking.context or type(message) is not release.awaits:
            raise Refusal(Reason.OUT_OF_TURN)
        # Each step has one try: after a refusal, or the last step, the release's secrets are gone.
        self.release = None
        reply: Wire
        match message:
            case Collect():
                release.masking.meet(self._seat, message)
                seed = self._rehearsal.noise_seed if self._rehearsal else None
                noise = Stream.fresh(seed, b"noise %d" % release.request.index)
                batches, nodes = self._batches_of(release), len(self._seat.roster)
                vector = contribution(release.request, release.query, batches, nodes, noise)
                reply, release.awaits = release.masking.mask(self._seat, vector), Confirm
            case Confirm():
                reply, release.awaits = release.masking.confirm(self._seat, message), Unmask
            case Unmask():
                return release.masking.unmask(self._seat, message)
        self.release = release
        return reply

    def _batches_of(self, release: Release) -> list[Batch]:
        plan = release.request.plan
        if self._batches is None or self._batches[0] != plan:
            self._batches = plan, batches_for(plan, self._phones, release.role_secret, self._code)
        return self._batches[1]
