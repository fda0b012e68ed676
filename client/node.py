"""A node: it takes the server's messages as data, and passes each to its helper or to its phones."""

import logging
from functools import lru_cache

from fedmoji.client.duties import Duties
from fedmoji.client.helper import Helper
from fedmoji.client.keys import NodeKeys
from fedmoji.client.ledger import Ledger
from fedmoji.client.reporter import Rehearsal, Reporter, require_trusted
from fedmoji.client.work import Hosting
from fedmoji.common import protocol
from fedmoji.common.plan import Plan
from fedmoji.common.protocol import Ask, Close, Hello, Open, Probe, Reason, Refusal, Refused, Seat, Toss, Welcome
from fedmoji.common.roster import Roster
from fedmoji.common.wire import Wire

_log = logging.getLogger(__name__)
decode = lru_cache(maxsize=1)(protocol.decode)  # in a simulation, every node gets the same bytes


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
        self._keys, self._roster, self._rehearsal = keys, roster, rehearsal
        self._told: list[object] = []
        self._reporter = phones and Reporter(roster, ledger, phones, keys.card.signing, rehearsal, self._tell)
        member, seed = roster.members.get(keys.card) if roster else None, rehearsal.noise_seed if rehearsal else None
        self._helper = None if member is None else Helper(keys, member, Duties(ledger.store), seed)

    def handle(self, body: bytes) -> bytes:
        """Never raises: the text of an exception would reach the server."""
        try:
            message = decode(body)
            if isinstance(message, Ask) and self._reporter:
                return self._reporter.report(message)
            return protocol.encode(self._reply(message))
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
            case Open(plan=plan):
                key = self._helping(plan).open(message)
                if not (message.index or self._rehearsal):
                    self._tell(f"Helping with run {plan.run.hex()[:16]}{f', {plan.title!r}' * bool(plan.title)}.")
                return key
            case Toss():
                return self._helping(message.request.plan).toss(message)
            case Probe():
                return self._helping(message.request.plan).probe(message)
            case Close():
                return self._helping(message.request.plan).close(message)
        raise Refusal(Reason.MALFORMED)

    def _welcome(self, hello: Hello) -> Welcome:
        plan, seat, reporter = hello.plan, None, self._reporter
        require_trusted(plan, self._roster, self._rehearsal)
        if self._helper and plan.has_helpers:
            seat = Seat(member=self._helper.member, signature=self._keys.sign(hello.statement))
        if not reporter:
            return Welcome(seat=seat, phones=None)
        try:
            reporter.check(plan)
        except Refusal as refusal:
            self._tell(f"Its phones stay out of run {plan.run.hex()[:16]}: {refusal.reason.explanation}.")
            return Welcome(seat=seat, phones=refusal.reason)
        return Welcome(seat=seat, phones=reporter.phones.capacity, role=reporter.role(plan))

    def _helping(self, plan: Plan) -> Helper:
        require_trusted(plan, self._roster, self._rehearsal)
        if self._helper is None or not plan.has_helpers:
            raise Refusal(Reason.ROSTER)
        return self._helper
