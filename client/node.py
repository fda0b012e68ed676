"""A node: it takes the server's messages as data, and answers only what its ledger has paid for."""

import hashlib
import logging
from dataclasses import dataclass, replace
from functools import lru_cache

from fedmoji.client.answers.registry import KINDS
from fedmoji.client.duties import Duties
from fedmoji.client.helper import Helper
from fedmoji.client.keys import NodeKeys
from fedmoji.client.ledger import Ledger
from fedmoji.client.report import report_of, require_helpers
from fedmoji.client.roles import public_role
from fedmoji.client.work import Hosting, Work
from fedmoji.common import protocol, vocabulary
from fedmoji.common.plan import Plan
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.protocol import Ask, Close, Hello, Open, Probe, Reason, Refusal, Refused, Seat, Toss, Welcome
from fedmoji.common.queries.base import Query
from fedmoji.common.roster import Roster
from fedmoji.common.wire import Wire

_log = logging.getLogger(__name__)
decode = lru_cache(maxsize=1)(protocol.decode)  # in a simulation, every node gets the same bytes


@dataclass(frozen=True)
class Rehearsal:
    """Set by a simulation, never by a server. Only such a node takes a plan that would not protect its phones."""

    role_secret: bytes
    noise_seed: bytes | None


class Node:
    def __init__(
        self,
        keys: NodeKeys,
        roster: Roster | None,
        ledger: Ledger,
        phones: Hosting | None,
        rehearsal: Rehearsal | None = None,
    ) -> None:
        """`roster` is the one that the owner vouched for. A node that is on it is a helper."""
        self.ledger = ledger
        self._keys, self._roster, self._phones, self._rehearsal = keys, roster, phones, rehearsal
        self._noise_seed = rehearsal.noise_seed if rehearsal else None
        self._told: list[object] = []
        member = roster.members.get(keys.card) if roster else None
        self._helper = None if member is None else Helper(keys, member, Duties(ledger.store), self._noise_seed)

    def handle(self, body: bytes) -> bytes:
        """Never raises: the text of an exception would reach the server."""
        try:
            message = decode(body)
            return self._report(message) if isinstance(message, Ask) else protocol.encode(self._reply(message))
        except Refusal as refusal:
            self._tell(f"Refused a request: {refusal.reason.explanation}.")
            return protocol.encode(Refused(reason=refusal.reason))
        except Exception:
            _log.exception("Could not handle a request")
            return protocol.encode(Refused(reason=Reason.INTERNAL))

    def _tell(self, note: str) -> None:
        """To the owner. A server greets a node that stays out again before each release."""
        if note not in self._told:
            self._told = [*self._told[-1:], note]
            _log.info("%s", note)

    def _reply(self, message: Wire) -> Wire:
        match message:
            case Hello():
                return self._welcome(message)
            case Open():
                return self._helping(message.plan).open(message)
            case Toss():
                return self._helping(message.request.plan).toss(message)
            case Probe():
                return self._helping(message.request.plan).probe(message)
            case Close():
                return self._helping(message.request.plan).close(message)
        raise Refusal(Reason.MALFORMED)

    def _welcome(self, hello: Hello) -> Welcome:
        self._accept(hello.plan)
        seat = None
        if self._helper and hello.plan.has_helpers:
            seat = Seat(member=self._helper.member, signature=self._keys.sign(hello.statement))
        if self._phones is None:
            return Welcome(seat=seat, phones=None)
        try:
            self._require_able(hello.plan, self._phones)
            self.ledger.check(hello.plan)
        except Refusal as refusal:
            self._tell(f"Its phones stay out of run {hello.plan.run.hex()[:16]}: {refusal.reason.explanation}.")
            return Welcome(seat=seat, phones=refusal.reason)
        return Welcome(seat=seat, phones=self._phones.capacity, role=self._role(hello.plan, self._phones))

    def _report(self, ask: Ask) -> bytes:
        request, plan, phones = ask.request, ask.request.plan, self._phones
        self._accept(plan)
        if phones is None:
            raise Refusal(Reason.MALFORMED)
        self._require_able(plan, phones)
        if self._roster and plan.has_helpers:
            require_helpers(request, self._roster)
        try:
            query = _query(request.kind, request.query, ask.query)
            if query.dimension != request.dimension or not set(query.code) <= set(plan.code):
                raise ValueError("the query does not fit the request")
            phones.prepare(plan, query)
        except Exception:
            raise Refusal(Reason.MALFORMED) from None

        role = self._role(plan, phones)
        if role and query.audience is not role:
            raise Refusal(Reason.MALFORMED)
        # A public role is charged as both, so it cannot be joined with the other secret one once the node has grown.
        if kept := self.ledger.charge(request, Audience.EVERYONE if role else query.audience, once=bool(role)):
            return kept
        summed = phones.begin()  # from here on, the time taken depends on the phones
        standing = self.ledger.standing(plan, phones.ids)
        if self._rehearsal:
            standing = replace(standing, role_secret=self._rehearsal.role_secret)
        vector = summed(Work(plan, query, standing, role))
        report = protocol.encode(report_of(request, vector, self._noise_seed))
        self.ledger.keep(request, report)
        return report

    def _role(self, plan: Plan, phones: Hosting) -> Audience | None:
        alone = plan.one_visit and phones.capacity.phones == 1
        return public_role(self._keys.card.signing, plan) if alone else None

    def _accept(self, plan: Plan) -> None:
        if self._rehearsal is None and not plan.protects_from_server:
            raise Refusal(Reason.NOT_PRIVATE)
        if plan.has_helpers and self._roster is None:
            raise Refusal(Reason.NO_FINGERPRINT)
        if plan.has_helpers and self._roster and plan.roster != self._roster.fingerprint:
            raise Refusal(Reason.ROSTER)

    def _require_able(self, plan: Plan, phones: Hosting) -> None:
        if plan.vocabulary != vocabulary.DIGEST:
            raise Refusal(Reason.VOCABULARY)
        if missing := set(plan.code) - set(phones.code):
            self._tell(f"The run needs code that `allow=` does not name: {sorted(missing)!r}.")
            raise Refusal(Reason.CODE)
        try:
            phones.prepare(plan)
        except ImportError:
            raise Refusal(Reason.PACKAGE) from None

    def _helping(self, plan: Plan) -> Helper:
        self._accept(plan)
        if self._helper is None or not plan.has_helpers:
            raise Refusal(Reason.ROSTER)
        return self._helper


@lru_cache(maxsize=1)
def _query(kind: str, digest: bytes, encoded: bytes) -> Query:
    if hashlib.sha256(encoded).digest() != digest:
        raise ValueError("the request is for another query")
    return KINDS[kind].decode(encoded)
