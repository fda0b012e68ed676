"""The ledger's file: SQLite, with a checksum on every row. A write is on disk when its transaction ends."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fedmoji.common.errors import UserError
from fedmoji.common.protocol import Reason, Refusal

FORMAT = 2
OPEN_RUNS = 8  # a node can go on with its newest so many, which bounds what it keeps

# What each format added. SQLite notices a broken page but not a changed number, so each row ends in a checksum.
_TABLES = {
    1: {
        "budget": "epsilon REAL, delta REAL, trust TEXT, checksum BLOB",
        "runs": "plan BLOB PRIMARY KEY, run BLOB, time TEXT, rho REAL, role_secret BLOB, checksum BLOB",
        "releases": "plan BLOB, position INTEGER, audience TEXT, rho REAL, checksum BLOB, PRIMARY KEY (plan, position)",
    },
    2: {
        "members": "plan BLOB PRIMARY KEY, ids BLOB, checksum BLOB",
        "outbox": "plan BLOB PRIMARY KEY, position INTEGER, context BLOB, report BLOB, checksum BLOB",
        "duties": "plan BLOB PRIMARY KEY, run BLOB, time TEXT, position INT, served INT, title TEXT, duty BLOB, "
        "checksum BLOB",
        "tickets": "ticket BLOB PRIMARY KEY, pseudonym BLOB, checksum BLOB",
    },
}


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    @classmethod
    def new(cls, path: Path | None) -> "Store":
        """In an empty file, or in memory."""
        store = cls(_connect(path))
        store.upgrade()
        return store

    @classmethod
    def open(cls, path: Path) -> "Store":
        damaged = UserError(
            f"{path}: the ledger is missing or damaged, so what this node has spent is unknown and it will not run. "
            "Restore the newest copy; a node made anew forgets what these people have already given"
        )
        try:
            store = cls(_connect(path))
            if store.format > FORMAT:
                raise UserError(
                    f"{path}: the ledger has format {store.format}, from a newer fedmoji; upgrade to open it"
                )
            tables = [name for format, added in _TABLES.items() if format <= store.format for name in added]
            rows = {name: store.rows(f"SELECT * FROM {name}") for name in tables}
            sound = (
                store.rows("PRAGMA integrity_check") == [("ok",)]
                and len(rows["budget"]) == 1
                and all(row[-1] == _checksum(row[:-1]) for each in rows.values() for row in each)
                and {row[0] for row in rows["releases"]} <= {row[0] for row in rows["runs"]}
            )
        except (sqlite3.Error, UnicodeDecodeError, KeyError):
            raise damaged from None
        if not sound:
            raise damaged
        return store

    @classmethod
    def restored(cls, saved: bytes) -> "Store":
        database = _connect(None)
        database.deserialize(saved)
        return cls(database)

    @property
    def format(self) -> int:
        return int(self.rows("PRAGMA user_version")[0][0])

    def upgrade(self) -> None:
        with self.transaction():
            for format in range(self.format + 1, FORMAT + 1):
                for name, columns in _TABLES[format].items():
                    self.rows(f"CREATE TABLE {name} ({columns})")
                self.rows(f"PRAGMA user_version = {format}")

    def saved(self) -> bytes:
        return self._database.serialize()

    def close(self) -> None:
        self._database.close()

    def rows(self, statement: str, *values: Any) -> list[Any]:
        return self._database.execute(statement, values).fetchall()

    def put(self, table: str, *row: Any) -> None:
        """In place of any row with the same key."""
        self.rows(f"REPLACE INTO {table} VALUES ({'?, ' * len(row)}?)", *row, _checksum(row))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        try:
            self._database.execute("BEGIN IMMEDIATE")
            with self._database:
                yield
        except sqlite3.Error as error:
            raise Refusal(Reason.LEDGER) from error


def _connect(path: Path | None) -> sqlite3.Connection:
    address = ":memory:" if path is None else f"{path.resolve().as_uri()}?mode=rw"
    database = sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
    database.execute("PRAGMA synchronous = EXTRA")
    database.execute(f"PRAGMA secure_delete = {int(path is not None)}")  # an erased key is overwritten
    return database


def _checksum(row: tuple[Any, ...]) -> bytes:
    short = tuple(hashlib.sha256(cell).digest() if isinstance(cell, bytes) and len(cell) > 64 else cell for cell in row)
    return hashlib.sha256(repr(short).encode()).digest()[:8]
