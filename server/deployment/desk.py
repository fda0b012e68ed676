"""The volunteers' desk: tickets, the study that is open, and its inbox. It is one SQLite file in the server's folder.

The server and `run` both use it, so either can be away while the other goes on. It holds no name and no address.
"""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fedmoji.common.deployment.visiting import digest, name_of
from fedmoji.common.errors import UserError
from fedmoji.server import inbox

FILE_NAME = "volunteers.sqlite"
FORMAT = 1
MAX_TICKETS = 1_000_000
_ANNOUNCED = b"a study"

# Of a ticket: the digests of its secret, of its phone's pseudonym and of its last report; and that report's release.
_SCHEMA = f"""
CREATE TABLE tickets (
    id BLOB PRIMARY KEY, revoked INTEGER DEFAULT 0, holder BLOB, report BLOB UNIQUE, run BLOB, context BLOB
) WITHOUT ROWID;
CREATE TABLE studies (
    run BLOB UNIQUE, checkpoint BLOB, one_visit INTEGER, wanted INTEGER, came INTEGER, until REAL, over INTEGER,
    notice BLOB, published BLOB
);
CREATE TABLE calls (
    position INTEGER, context BLOB, quota INTEGER, came INTEGER, vector INTEGER, seeds INTEGER, ask BLOB
);
CREATE TABLE seats (ticket BLOB PRIMARY KEY, until REAL);
{inbox.SCHEMA}
PRAGMA user_version = {FORMAT}
"""


@dataclass(frozen=True)
class Posted:
    """A study."""

    run: bytes
    checkpoint: bytes
    one_visit: bool
    wanted: int
    came: int
    until: float | None
    over: bool
    notice: bytes

    @property
    def ended(self) -> bool:
        """To delete its checkpoint is to give it up."""
        return bool(self.over) or not Path(os.fsdecode(self.checkpoint)).exists()

    @property
    def expired(self) -> bool:
        return self.until is not None and time.time() > self.until


@dataclass(frozen=True)
class Call:
    """The release that volunteers can answer."""

    context: bytes
    quota: int
    came: int
    vector: int  # bytes of a report's vector, and of its seeds
    seeds: int


@dataclass(frozen=True)
class Stub:
    """What is kept of a ticket."""

    id: bytes
    revoked: bool
    holder: bytes | None
    report: bytes | None
    run: bytes | None
    context: bytes | None

    @property
    def node(self) -> int:
        """Its id in the inbox."""
        return int.from_bytes(self.id[:7])


@dataclass(frozen=True)
class Revoked:
    name: str
    withdrawn: bool  # its last report was taken out
    stays: bool  # its last report is in a sum that has closed


class Desk:
    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        try:
            os.close(os.open(self.path, os.O_CREAT, 0o600))
            self.database = sqlite3.connect(self.path, timeout=60, isolation_level=None, check_same_thread=False)
            # An erased inbox is cut off the file, which is gigabytes quicker than overwriting it.
            self.database.executescript(
                "PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL; PRAGMA secure_delete = FAST; "
                "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 33554432"
            )
            with self.transaction():
                format = self.row("PRAGMA user_version")[0]
                for statement in [] if format else _SCHEMA.split(";"):
                    self.row(statement)
        except (sqlite3.Error, OSError) as error:
            raise UserError(f"{self.path}: cannot open the tickets ({error}); restore them from a copy") from None
        if format > FORMAT:
            raise UserError(f"{self.path}: these tickets are from a newer fedmoji; upgrade to open them")

    def close(self) -> None:
        self.database.close()

    def row(self, statement: str, *values: Any) -> Any:
        rows = self.database.execute(statement, values).fetchall()
        return rows[0] if rows else None

    @contextmanager
    def transaction(self, durable: bool = True) -> Iterator[None]:
        """One that is not `durable` survives a killed process, and not a power cut."""
        self.row(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        try:
            self.row("BEGIN IMMEDIATE")
            with self.database:
                yield
        finally:
            self.row("PRAGMA synchronous = FULL")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Several reads under one lock, which no writer holds up."""
        self.row("BEGIN")
        with self.database:
            yield

    def issue(self, secrets: Sequence[bytes]) -> None:
        with self.transaction():
            if self.counts()[0] + len(secrets) > MAX_TICKETS:
                raise UserError(f"`count=`: a server takes {MAX_TICKETS:,} tickets in all")
            self.database.executemany("INSERT INTO tickets (id) VALUES (?)", [(digest(each),) for each in secrets])

    def revoke(self, start: bytes) -> Revoked:
        """The ticket whose id begins so. A report of it that is still waiting is taken out."""
        with self.transaction():
            ids = self.database.execute(
                "SELECT id FROM tickets WHERE id BETWEEN ? AND ?", (start, start + b"\xff" * 32)
            )
            found = [self.stub(each) for (each,) in ids.fetchall()]
            if len(found) != 1 or not (stub := found[0]):
                way_out = "several begin so; give its file" if found else "this server gave out no such ticket"
                raise UserError(f"`revoke={name_of(start)}`: {way_out}")
            self.row("UPDATE tickets SET revoked = 1 WHERE id = ?", stub.id)
            self.row("DELETE FROM seats WHERE ticket = ?", stub.id)
            if waiting := bool(stub.context and (call := self.call()) and call.context == stub.context):
                self.row("UPDATE tickets SET report = NULL, run = NULL, context = NULL WHERE id = ?", stub.id)
                self.row("DELETE FROM reports WHERE node = ?", str(stub.node))
                self.row("UPDATE calls SET came = came - 1")
                self.row("UPDATE studies SET came = came - 1 WHERE run = ?", stub.run)
        return Revoked(name_of(stub.id), waiting, bool(stub.context) and not waiting)

    def counts(self) -> tuple[int, int, int]:
        """The tickets that were given out, used and revoked."""
        issued, used, revoked = self.row("SELECT count(*), count(holder), total(revoked) FROM tickets")
        return issued, used, int(revoked)

    def stub(self, ticket: bytes) -> Stub | None:
        row = self.row("SELECT * FROM tickets WHERE id = ?", ticket)
        return row and Stub(*row)

    def study(self) -> Posted | None:
        """The latest."""
        columns = "run, checkpoint, one_visit, wanted, came, until, over, notice"
        row = self.row(f"SELECT {columns} FROM studies ORDER BY rowid DESC LIMIT 1")
        return row and Posted(*row)

    def call(self) -> Call | None:
        """While the inbox takes reports."""
        row = self.row(
            "SELECT context, quota, came, vector, seeds FROM calls JOIN asked USING (position) WHERE NOT closed"
        )
        return row and Call(*row)

    def announce(self, seconds: float) -> None:
        """That a study is about to open. It holds a seat until then, so a run that dies leaves nobody waiting."""
        self.row("REPLACE INTO seats VALUES (?, ?)", _ANNOUNCED, time.time() + seconds)

    def announced(self) -> bool:
        return bool(self.row("SELECT 1 FROM seats WHERE ticket = ? AND until > ?", _ANNOUNCED, time.time()))

    def seated(self, besides: bytes = b"") -> int:
        """How many have been given the call, and may still answer it."""
        return int(self.row("SELECT count(*) FROM seats WHERE until > ? AND ticket != ?", time.time(), besides)[0])
