"""The checkpoint of a run: the noisy sum of each finished release, and the inbox of the one under way.

The server's work is a function of those sums. So a run resumes by starting again, with the finished
releases answered from here.
"""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import JsonValue

from fedmoji.common.arrays import Floats
from fedmoji.common.errors import UserError
from fedmoji.common.files import atomic_file, beside
from fedmoji.common.plan import Plan
from fedmoji.server import inbox
from fedmoji.server.agenda import Agenda
from fedmoji.server.earlier import Earlier
from fedmoji.server.findings import Record
from fedmoji.server.record import About, Asked
from fedmoji.server.settings import Settings

FORMAT = 2

_SCHEMA = f"""
PRAGMA user_version = {FORMAT};
CREATE TABLE run (plan BLOB, begun TEXT, nodes INTEGER);
CREATE TABLE releases (position INTEGER PRIMARY KEY, name TEXT, total BLOB, sigma REAL, nodes INTEGER, cause TEXT);
{inbox.SCHEMA}
"""


class Begun(Record):
    """What the run was asked. It resumes only with the same."""

    settings: dict[str, JsonValue]
    tasks: list[tuple[Asked, str]]
    after: str | None = None
    about: About | None = None

    @classmethod
    def of(
        cls, agenda: Agenda, settings: Settings, after: Earlier | None = None, about: About | None = None
    ) -> "Begun":
        origins = (item.task.origin() for item in agenda.items)
        tasks = list(zip(agenda.asked, origins, strict=True))
        return cls(settings=agenda.settings(settings), tasks=tasks, after=after.run.run if after else None, about=about)


@dataclass(frozen=True)
class Entry:
    name: str
    total: Floats | None
    sigma: float
    nodes: int
    cause: str = ""  # why it was lost and has no total, or is in doubt


class Journal:
    def __init__(self, path: Path) -> None:
        """Opens the checkpoint of an unfinished run."""
        self.path = path
        try:
            self._database = sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", uri=True, isolation_level=None)
            # Held until the run ends, so that no second server drives it. An erased report is overwritten.
            self._database.executescript(
                "PRAGMA busy_timeout = 0; PRAGMA locking_mode = EXCLUSIVE; PRAGMA secure_delete = ON; "
                "PRAGMA journal_mode = TRUNCATE; BEGIN EXCLUSIVE; COMMIT"
            )
            if self._database.execute("PRAGMA user_version").fetchone()[0] != FORMAT:
                raise UserError(f"{path}: this checkpoint is from another version of fedmoji; resume it with that one")
            plan, begun, self.nodes = self._database.execute("SELECT plan, begun, nodes FROM run").fetchone()
            self.plan, self.begun = Plan.decode(plan), Begun.model_validate_json(begun)
        except (sqlite3.Error, ValueError, TypeError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise UserError(f"{path}: a run is under way with this checkpoint; wait for it to end") from None
            raise UserError(f"{path}: cannot resume from this checkpoint ({error})") from None
        self.inbox = inbox.Inbox(self._database)

    @classmethod
    def create(cls, path: Path, plan: Plan, begun: Begun, nodes: int) -> "Journal":
        with atomic_file(path, replace=False) as partial:
            partial.touch(0o600)
            with closing(sqlite3.connect(partial, isolation_level=None)) as database:
                database.executescript(_SCHEMA)
                database.execute("INSERT INTO run VALUES (?, ?, ?)", (plan.encode(), begun.model_dump_json(), nodes))
        return cls(path)

    def entry(self, index: int) -> Entry | None:
        query = "SELECT name, total, sigma, nodes, cause FROM releases WHERE position = ?"
        if (row := self._database.execute(query, (index,)).fetchone()) is None:
            return None
        name, total, *rest = row
        return Entry(name, None if total is None else np.frombuffer(total, "<f8").copy(), *rest)

    def finish(self, index: int, entry: Entry) -> None:
        total = None if entry.total is None else entry.total.astype("<f8").tobytes()
        row = index, entry.name, total, entry.sigma, entry.nodes, entry.cause
        self._database.execute("INSERT INTO releases VALUES (?, ?, ?, ?, ?, ?)", row)

    def close(self) -> None:
        self._database.execute("PRAGMA journal_mode = DELETE")  # or an empty journal would stay beside it
        self._database.close()


def checkpoint_of(out: Path) -> Path:
    """Beside the run folder, which appears only when the run is whole."""
    return beside(out, ".checkpoint")
