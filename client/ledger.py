"""The budget on the phone: every run that it joined and every release that it answered, in SQLite.

Each entry is on disk before the reply that it pays for leaves.
"""

import hashlib
import math
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from fedmoji.common.errors import UserError
from fedmoji.common.plan import MAX_EPSILON, MIN_EPSILON, Plan, Trust
from fedmoji.common.privacy import accounting
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.protocol import Reason, Refusal

FORMAT = 1
FILE_NAME = "ledger.sqlite"
DEFAULT_LIMIT = 8.0
DELTA = 1e-6

# SQLite notices a broken page but not a changed number, so each row ends in a checksum of the rest.
_SCHEMA = f"""
PRAGMA user_version = {FORMAT};
CREATE TABLE budget (epsilon REAL, delta REAL, trust TEXT, checksum BLOB);
CREATE TABLE runs (plan BLOB PRIMARY KEY, run BLOB, time TEXT, rho REAL, role_secret BLOB, checksum BLOB);
CREATE TABLE releases (
    plan BLOB, position INTEGER, audience TEXT, rho REAL, checksum BLOB, PRIMARY KEY (plan, position)
);
"""


@dataclass(frozen=True)
class Charge:
    run: bytes
    time: str
    rho: float
    releases: int


@dataclass(frozen=True)
class Balance:
    limit: float  # as ε at `delta`
    delta: float
    trust: Trust  # the most that the owner extends: `local` takes no run that relies on other nodes' noise
    runs: tuple[Charge, ...]

    @property
    def rho(self) -> float:
        return math.fsum(run.rho for run in self.runs)

    @property
    def left(self) -> float:
        return accounting.rho_of(self.limit, self.delta) - self.rho

    def statement(self) -> "Statement":
        epsilon = partial(accounting.epsilon_of, delta=self.delta)
        runs = [Line(run.run.hex()[:16], run.time, run.rho, run.releases, epsilon(run.rho)) for run in self.runs]
        return Statement(
            epsilon(self.rho), self.rho, self.delta, self.limit, epsilon(max(self.left, 0)), self.trust, runs
        )


@dataclass(frozen=True)
class Line:
    run: str
    time: str
    rho: float
    releases: int
    epsilon: float


@dataclass(frozen=True)
class Statement:
    """For the owner, with each ρ as ε at the node's δ."""

    spent: float
    rho: float
    delta: float
    limit: float
    left: float
    trust: Trust
    runs: list[Line]


class Ledger:
    def __init__(self, database: sqlite3.Connection, lock: BaseFileLock | None = None) -> None:
        self._database, self._lock = database, lock

    @staticmethod
    def create(path: Path, limit: float = DEFAULT_LIMIT) -> None:
        """Only a new node makes a ledger: to `open`, a missing one is a damaged one."""
        path.touch(0o600, exist_ok=False)
        with closing(_connect(path)) as database:
            database.executescript(_SCHEMA)
            _insert(database, "budget", float(limit), DELTA, Trust.DISTRIBUTED.value)

    @classmethod
    def open(cls, path: Path, limit: float | None = None, trust: Trust | None = None) -> "Ledger":
        """For spending, by one process at a time. A `limit` or a `trust` replaces the stored one."""
        if limit is not None and not MIN_EPSILON <= limit <= MAX_EPSILON:
            raise UserError(f"`budget=` is an ε from {MIN_EPSILON} to {MAX_EPSILON:,.0f}, not {limit:g}")
        database = _checked(path)
        lock = FileLock(path.with_suffix(".lock"), blocking=False, thread_local=False)
        try:
            lock.acquire()
        except Timeout:
            database.close()
            raise UserError(f"{path.parent}: another process is running this node; stop it first") from None
        ledger = cls(database, lock)
        if limit or trust:
            with ledger._transaction():
                stored = ledger.balance
                database.execute("DELETE FROM budget")
                _insert(database, "budget", float(limit or stored.limit), stored.delta, (trust or stored.trust).value)
        return ledger

    @classmethod
    def in_memory(cls, saved: bytes | None = None) -> "Ledger":
        """For a simulated node, which lives for one run and has no owner to set a limit."""
        database = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        if saved is None:
            database.executescript(_SCHEMA)
            _insert(database, "budget", MAX_EPSILON * 2, DELTA, Trust.DISTRIBUTED.value)
        else:
            database.deserialize(saved)
        return cls(database)

    def saved(self) -> bytes:
        return self._database.serialize()

    def close(self) -> None:
        self._database.close()
        if self._lock:
            self._lock.release()

    @property
    def balance(self) -> Balance:
        return _balance(self._database)

    def check(self, plan: Plan) -> None:
        """Refuses a plan that the owner's limits do not allow."""
        with self._transaction():
            self._admit(plan)

    def charge(self, plan: Plan) -> bytes:
        """Charges the whole plan, once. Returns the secret behind the phones' roles in it."""
        with self._transaction():
            if (secret := self._admit(plan)) is None:
                secret, now = os.urandom(32), datetime.now(UTC).isoformat(timespec="seconds")
                _insert(self._database, "runs", plan.digest(), plan.run, now, plan.rho, secret)
            return secret

    def mark(self, plan: Plan, index: int, audience: Audience, rho: float) -> None:
        """Takes a release out of a charged plan. Releases only go forward, and never past the plan's ρ."""
        with self._transaction():
            query = "SELECT position, audience, rho FROM releases WHERE plan = ?"
            marked = self._database.execute(query, (plan.digest(),)).fetchall()
            if any(position >= index for position, _, _ in marked):
                raise Refusal(Reason.REPLAY)
            costs = [(Audience(name), cost) for _, name, cost in marked] + [(audience, rho)]
            if max(accounting.exposure(costs).values()) > plan.rho * (1 + accounting.ROUNDING):
                raise Refusal(Reason.OVERSPENT)
            _insert(self._database, "releases", plan.digest(), index, audience.value, rho)

    def _admit(self, plan: Plan) -> bytes | None:
        """The role secret, if the plan is charged already."""
        balance = self.balance
        if balance.trust is Trust.LOCAL and plan.trust is not Trust.LOCAL:
            raise Refusal(Reason.NOT_LOCAL)
        row = self._database.execute("SELECT role_secret FROM runs WHERE plan = ?", (plan.digest(),)).fetchone()
        if row is None and plan.rho > balance.left:
            raise Refusal(Reason.BUDGET)
        return row[0] if row else None

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            self._database.execute("BEGIN IMMEDIATE")
            with self._database:
                yield
        except sqlite3.Error as error:
            raise Refusal(Reason.LEDGER) from error


def read_balance(path: Path) -> Balance:
    """Works while the node runs."""
    with closing(_checked(path)) as database:
        return _balance(database)


def _balance(database: sqlite3.Connection) -> Balance:
    limit, delta, trust = database.execute("SELECT epsilon, delta, trust FROM budget").fetchone()
    runs = database.execute(
        "SELECT run, time, rho, (SELECT count(*) FROM releases WHERE releases.plan = runs.plan) "
        "FROM runs ORDER BY rowid"
    )
    return Balance(limit, delta, Trust(trust), tuple(Charge(*row) for row in runs))


def _connect(path: Path) -> sqlite3.Connection:
    address = f"{path.resolve().as_uri()}?mode=rw"
    database = sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
    database.execute("PRAGMA synchronous = EXTRA")
    return database


def _checked(path: Path) -> sqlite3.Connection:
    damaged = UserError(
        f"{path}: the ledger is missing or damaged, so what this node has spent is unknown and it will not run. "
        "Restore the newest copy; a node made anew forgets what these people have already given"
    )
    try:
        database = _connect(path)
        (stored,) = database.execute("PRAGMA user_version").fetchone()
        if stored > FORMAT:
            raise UserError(f"{path}: the ledger has format {stored}, from a newer fedmoji; upgrade to open it")
        budget, runs, releases = (
            database.execute(f"SELECT * FROM {table}").fetchall() for table in ("budget", "runs", "releases")
        )
        sound = (
            database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            and (stored, len(budget)) == (FORMAT, 1)
            and all(row[-1] == _checksum(row[:-1]) for row in budget + runs + releases)
            and {row[0] for row in releases} <= {row[0] for row in runs}
        )
    except (sqlite3.Error, UnicodeDecodeError):
        raise damaged from None
    if not sound:
        raise damaged
    return database


def _insert(database: sqlite3.Connection, table: str, *row: Any) -> None:
    database.execute(f"INSERT INTO {table} VALUES ({'?, ' * len(row)}?)", (*row, _checksum(row)))


def _checksum(row: tuple[Any, ...]) -> bytes:
    return hashlib.sha256(repr(row).encode()).digest()[:8]
