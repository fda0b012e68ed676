"""The part of a node that hosts phones. It answers only what its ledger has paid for."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

from fedmoji.client.answers.registry import KINDS
from fedmoji.client.ledger import Ledger
from fedmoji.client.report import report_of, require_helpers
from fedmoji.client.roles import public_role
from fedmoji.client.work import Hosting, Work
from fedmoji.common import protocol, vocabulary
from fedmoji.common.plan import Plan
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.protocol import Ask, Reason, Refusal
from fedmoji.common.queries.base import Query
from fedmoji.common.roster import Roster


@dataclass(frozen=True)
class Rehearsal:
    """Set by a simulation, never by a server. Only such a node takes a plan that would not protect its phones."""

    role_secret: bytes
    noise_seed: bytes | None


def require_trusted(plan: Plan, roster: Roster | None, rehearsal: Rehearsal | None) -> None:
    """`roster` is the one that the owner vouched for."""
    if rehearsal is None and not plan.protects_from_server:
        raise Refusal(Reason.NOT_PRIVATE)
    if plan.has_helpers and roster is None:
        raise Refusal(Reason.NO_FINGERPRINT)
    if plan.has_helpers and roster and plan.roster != roster.fingerprint:
        raise Refusal(Reason.ROSTER)


@dataclass(frozen=True)
class Reporter:
    roster: Roster | None
    ledger: Ledger
    phones: Hosting
    name: bytes | None = None  # a node's public key. A volunteer has none, and takes the role that is open
    rehearsal: Rehearsal | None = None
    tell: Callable[[str], None] = lambda note: None

    def check(self, plan: Plan) -> None:
        """Refuses a plan that it could not finish. It reads no data and charges nothing."""
        self._require_able(plan)
        self.ledger.check(plan)

    def role(self, plan: Plan) -> Audience | None:
        """Where that is public, and known before any request."""
        return public_role(self.name, plan) if self.name and self._reports_once(plan) else None

    def report(self, ask: Ask) -> bytes:
        """The message for the server. A refusal depends on the request and the ledger alone."""
        request, plan = ask.request, ask.request.plan
        self._require_able(plan)
        if self.roster and plan.has_helpers:
            require_helpers(request, self.roster)
        try:
            query = _query(request.kind, request.query, ask.query)
            fits = query.dimension == request.dimension and set(query.code) <= set(plan.code)
            fits &= bool(plan.words) or not query.reads_words
            if not fits or self.role(plan) not in (None, query.audience):
                raise ValueError("the query does not fit the request")
            self.phones.prepare(plan, query)
        except Exception:
            raise Refusal(Reason.MALFORMED) from None

        # A public role is charged as both, so it cannot be joined with the other secret one once the node has grown.
        once = self._reports_once(plan)
        if kept := self.ledger.charge(request, Audience.EVERYONE if once else query.audience, once):
            return kept
        summed = self.phones.begin()  # from here on, the time taken depends on the phones
        standing = self.ledger.standing(plan, self.phones.ids)
        if self.rehearsal:
            standing = replace(standing, role_secret=self.rehearsal.role_secret)
        vector = summed(Work(plan, query, standing, query.audience if once else None))
        report = protocol.encode(report_of(request, vector, self.rehearsal.noise_seed if self.rehearsal else None))
        self.ledger.keep(request, report)
        return report

    def _reports_once(self, plan: Plan) -> bool:
        return plan.one_visit and self.phones.capacity.phones == 1

    def _require_able(self, plan: Plan) -> None:
        require_trusted(plan, self.roster, self.rehearsal)
        if not (self.rehearsal or all(each.classes for each in plan.labels)):
            raise Refusal(Reason.MALFORMED)
        if plan.vocabulary != vocabulary.DIGEST:
            raise Refusal(Reason.VOCABULARY)
        if missing := set(plan.code) - set(self.phones.code):
            self.tell(f"The run needs code that `allow=` does not name: {sorted(missing)!r}.")
            raise Refusal(Reason.CODE)
        try:
            self.phones.prepare(plan)
        except ImportError:
            raise Refusal(Reason.PACKAGE) from None


@lru_cache(maxsize=1)
def _query(kind: str, digest: bytes, encoded: bytes) -> Query:
    if hashlib.sha256(encoded).digest() != digest:
        raise ValueError("the request is for another query")
    return KINDS[kind].decode(encoded)
