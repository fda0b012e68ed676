"""The release that is under way: what was asked, and the reports so far. It is on disk, so memory does not grow."""

import sqlite3
from collections.abc import Iterator

import numpy as np

from fedmoji.common.arrays import Mask, Words
from fedmoji.common.protocol import Ask, Report

SCHEMA = """
CREATE TABLE asked (position INTEGER, closed INTEGER, passed BLOB, ask BLOB);
CREATE TABLE reports (node TEXT UNIQUE, phones INTEGER, seeds BLOB, vector BLOB);
"""
_AT_ONCE = 2**19  # values: enough for several long reports to share a pass over the projection


class Inbox:
    def __init__(self, database: sqlite3.Connection | None = None) -> None:
        """In a run's checkpoint or at the volunteers' desk, or else in a file that has no name."""
        self._database = database or sqlite3.connect("", isolation_level=None)
        if database is None:
            self._database.executescript(f"PRAGMA journal_mode = OFF; PRAGMA secure_delete = OFF; {SCHEMA}")

    def asked(self, index: int) -> Ask | None:
        row = self._database.execute("SELECT ask FROM asked WHERE position = ?", (index,)).fetchone()
        return row and Ask.decode(row[0])

    def begin(self, ask: Ask) -> None:
        self.erase()
        self._database.execute("INSERT INTO asked VALUES (?, 0, NULL, ?)", (ask.request.index, ask.encode()))

    def erase(self) -> None:
        self._database.executescript("DELETE FROM asked; DELETE FROM reports")

    def add(self, node: int, phones: int, report: Report) -> None:
        row = str(node), phones, report.seeds, report.vector
        self._database.execute("INSERT INTO reports VALUES (?, ?, ?, ?)", row)

    def close(self) -> None:
        """Takes no more reports, even after a restart: a helper answers for one list alone."""
        self._database.execute("UPDATE asked SET closed = 1")

    @property
    def closed(self) -> bool:
        return bool(self._database.execute("SELECT closed FROM asked").fetchone()[0])

    def verdict(self, passed: Mask) -> Mask:
        """The first that was given for this release, since the server's own noise could tip a second."""
        self._database.execute("UPDATE asked SET passed = ? WHERE passed IS NULL", (passed.tobytes(),))
        return np.frombuffer(self._database.execute("SELECT passed FROM asked").fetchone()[0], bool)

    def senders(self) -> list[tuple[int, int, bytes]]:
        """For each report, its node, that node's cap on phones, and its sealed seeds."""
        rows = self._database.execute("SELECT node, phones, seeds FROM reports ORDER BY rowid")
        return [(int(node), phones, seeds) for node, phones, seeds in rows]

    def report(self, node: int) -> Report:
        vector, seeds = self._database.execute(
            "SELECT vector, seeds FROM reports WHERE node = ?", (str(node),)
        ).fetchone()
        return Report(vector=vector, seeds=seeds)

    def phones(self) -> int:
        """The most that the reports could be of."""
        return int(self._database.execute("SELECT total(phones) FROM reports").fetchone()[0])

    def vectors(self, dimension: int) -> Iterator[Words]:
        """In the same order, some at a time."""
        rows = self._database.execute("SELECT vector FROM reports ORDER BY rowid")
        while some := rows.fetchmany(max(_AT_ONCE // dimension, 1)):
            yield np.frombuffer(b"".join(vector for (vector,) in some), "<u8").reshape(-1, dimension)
