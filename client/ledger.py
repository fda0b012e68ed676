"""The budget on the phone: every release that it answered. Each is on disk before its report leaves."""

import math
import os
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np
from filelock import BaseFileLock, FileLock, Timeout

from fedmoji.client.duties import Duties, Service
from fedmoji.client.store import OPEN_RUNS, Store
from fedmoji.common.arrays import Words
from fedmoji.common.errors import UserError
from fedmoji.common.plan import MAX_EPSILON, MIN_EPSILON, Plan, Request, Trust
from fedmoji.common.privacy import accounting
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.protocol import Reason, Refusal

FILE_NAME = "ledger.sqlite"
DEFAULT_LIMIT = 8.0
DELTA = 1e-6
_ARRIVED = b""  # stands in the outbox for a report that the server has
_FULL = 100_000  # releases. They can cost next to nothing, so the budget alone would not bound the file


@dataclass(frozen=True)
class Charge:
    run: str
    time: str
    rho: float
    releases: int
    epsilon: float


@dataclass(frozen=True)
class Statement:
    """For the owner, with each ρ also as ε at the node's δ."""

    spent: float
    rho: float
    delta: float
    limit: float
    left: float
    trust: Trust  # the most that the owner extends: `local` takes no run that relies on helpers
    runs: list[Charge]
    helped: list[Service]


@dataclass(frozen=True, eq=False)
class Standing:
    """What a node fixes when it joins a run, so that nobody changes roles within it."""

    role_secret: bytes
    ids: Words | None  # of its phones then. Any other gives zeros: it may be one of them under a new name


class Ledger:
    def __init__(self, store: Store, lock: BaseFileLock | None = None) -> None:
        self.store, self._lock = store, lock

    @staticmethod
    def create(path: Path, limit: float = DEFAULT_LIMIT) -> None:
        """Only a new node makes a ledger: to `open`, a missing one is a damaged one."""
        path.touch(0o600, exist_ok=False)
        with closing(Store.new(path)) as store:
            store.put("budget", float(limit), DELTA, Trust.DISTRIBUTED.value)

    @classmethod
    def open(cls, path: Path, limit: float | None = None, trust: Trust | None = None) -> "Ledger":
        """For spending, by one process at a time. A `limit` or a `trust` replaces the stored one."""
        if limit is not None and not MIN_EPSILON <= limit <= MAX_EPSILON:
            raise UserError(f"`budget=` is an ε from {MIN_EPSILON} to {MAX_EPSILON:,.0f}, not {limit:g}")
        store = Store.open(path)
        lock = FileLock(path.with_suffix(".lock"), blocking=False, thread_local=False)
        try:
            lock.acquire()
            store.upgrade()
        except (Timeout, Refusal) as error:
            store.close()
            cause = "another process is running this node; stop it first" if not lock.is_locked else "cannot write here"
            raise UserError(f"{path.parent}: {cause}") from error
        ledger = cls(store, lock)
        if limit or trust:
            with store.transaction():
                stored_limit, delta, stored_trust = ledger._budget()
                store.rows("DELETE FROM budget")
                store.put("budget", float(limit or stored_limit), delta, (trust or stored_trust).value)
        return ledger

    @classmethod
    def in_memory(cls, limit: float = 2 * MAX_EPSILON) -> "Ledger":
        """For a simulated node, which lives for one run and has no owner to set a limit."""
        store = Store.new(None)
        store.put("budget", float(limit), DELTA, Trust.DISTRIBUTED.value)
        return cls(store)

    def close(self) -> None:
        self.store.close()
        if self._lock:
            self._lock.release()

    @property
    def runs(self) -> int:
        """How many it has joined."""
        return int(self.store.rows("SELECT count(*) FROM runs")[0][0])

    def statement(self) -> Statement:
        limit, delta, trust = self._budget()
        epsilon, costs = partial(accounting.epsilon_of, delta=delta), self._costs()
        query = (
            "SELECT plan, run, time, (SELECT count(*) FROM releases WHERE plan = runs.plan) FROM runs ORDER BY rowid"
        )
        runs = [
            Charge(run.hex()[:16], time, costs[plan], releases, epsilon(costs[plan]))
            for plan, run, time, releases in self.store.rows(query)
        ]
        rho = math.fsum(costs.values())
        left = epsilon(max(accounting.rho_of(limit, delta) - rho, 0))
        return Statement(epsilon(rho), rho, delta, limit, left, trust, runs, Duties(self.store).served())

    def check(self, plan: Plan) -> None:
        """Refuses a plan that the owner's limits do not allow, or that the budget could not finish."""
        with self.store.transaction():
            self._admit(plan, plan.digest())

    def charge(self, request: Request, audience: Audience, once: bool = False) -> bytes | None:
        """Pays for a release. Releases only go forward, and never past the plan's ρ or the owner's limit.

        Asked the very same again, it charges nothing, and gives the report that was kept for it, if one was. With
        `once`, it is the only release of its plan.
        """
        plan, context, store = request.plan.digest(), request.context, self.store
        with store.transaction():
            joined = self._admit(request.plan, plan)
            for position, earlier, report in store.rows(
                "SELECT position, context, report FROM outbox WHERE plan = ?", plan
            ):
                if earlier == context and report != _ARRIVED:
                    return report
                if once or position >= request.index:
                    raise Refusal(Reason.REPLAY)
            if not joined:
                self._join(request.plan, plan)
            store.put("releases", plan, request.index, audience.value, request.rho)
            store.put("outbox", plan, request.index, context, None)
            costs, (limit, delta, _) = self._costs(), self._budget()
            if costs[plan] > request.plan.rho * (1 + accounting.ROUNDING):
                raise Refusal(Reason.OVERSPENT)
            if math.fsum(costs.values()) > accounting.rho_of(limit, delta) * (1 + accounting.ROUNDING):
                raise Refusal(Reason.BUDGET)
        return None

    def keep(self, request: Request, report: bytes) -> None:
        """Before it leaves, so that no crash and no change of data can lead to a second report for the release."""
        with self.store.transaction():
            self.store.put("outbox", request.plan.digest(), request.index, request.context, report)

    def arrived(self, request: Request) -> None:
        """Its report need not be kept any longer."""
        self.keep(request, _ARRIVED)

    def has_arrived(self, plan: Plan) -> bool:
        return bool(self.store.rows("SELECT 1 FROM outbox WHERE plan = ? AND report = ?", plan.digest(), _ARRIVED))

    def keeps_report(self, plan: Plan) -> bool:
        return bool(self.store.rows("SELECT 1 FROM outbox WHERE plan = ? AND length(report)", plan.digest()))

    def pseudonym(self, ticket: bytes) -> bytes:
        """By which a server knows that it is still the same phone. No two tickets have the same."""
        query = "SELECT pseudonym FROM tickets WHERE ticket = ?"
        with self.store.transaction():
            if not self.store.rows(query, ticket):
                self.store.put("tickets", ticket, os.urandom(32))
            return bytes(self.store.rows(query, ticket)[0][0])

    def standing(self, plan: Plan, ids: Words | None) -> Standing:
        """In a run that it has paid for. The first `ids` that it is given stay."""
        digest, query = plan.digest(), "SELECT role_secret, ids FROM runs JOIN members USING (plan) WHERE plan = ?"
        with self.store.transaction():
            if not self.store.rows(query, digest):
                self.store.put("members", digest, None if ids is None else ids.astype("<u8").tobytes())
            ((secret, kept),) = self.store.rows(query, digest)
        return Standing(secret, None if kept is None else np.frombuffer(kept, "<u8"))

    def _admit(self, plan: Plan, digest: bytes) -> bool:
        """Whether the node has joined this run already."""
        limit, delta, trust = self._budget()
        if trust is Trust.LOCAL and plan.trust is not Trust.LOCAL:
            raise Refusal(Reason.NOT_LOCAL)
        if self.store.rows("SELECT 1 FROM outbox WHERE plan = ?", digest):
            return True
        if self.store.rows("SELECT 1 FROM runs WHERE plan = ?", digest):
            raise Refusal(Reason.REPLAY)
        if self.store.rows("SELECT count(*) FROM releases")[0][0] >= _FULL:
            raise Refusal(Reason.LEDGER)
        if plan.rho + math.fsum(self._costs().values()) > accounting.rho_of(limit, delta):
            raise Refusal(Reason.BUDGET)
        return False

    def _join(self, plan: Plan, digest: bytes) -> None:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        self.store.put("runs", digest, plan.run, now, 0.0, os.urandom(32))
        for table in ("members", "outbox"):
            newest = "SELECT plan FROM runs ORDER BY rowid DESC LIMIT ?"
            self.store.rows(f"DELETE FROM {table} WHERE plan NOT IN ({newest})", OPEN_RUNS)

    def _budget(self) -> tuple[float, float, Trust]:
        ((limit, delta, trust),) = self.store.rows("SELECT epsilon, delta, trust FROM budget")
        return limit, delta, Trust(trust)

    def _costs(self) -> dict[bytes, float]:
        """By plan: its shared releases and those of the costlier role. A run of format 1 paid its whole ρ ahead."""
        paid = self.store.rows("SELECT plan, audience, total(rho) FROM releases GROUP BY plan, audience")
        releases: dict[bytes, list[tuple[Audience, float]]] = {}
        for plan, audience, rho in paid:
            releases.setdefault(plan, []).append((Audience(audience), rho))
        ahead = self.store.rows("SELECT plan, rho FROM runs")
        return {plan: rho or max(accounting.exposure(releases.get(plan, ())).values()) for plan, rho in ahead}


def read_statement(path: Path) -> Statement:
    """Works while the node runs."""
    with closing(Ledger(Store.open(path))) as ledger:
        return ledger.statement()
