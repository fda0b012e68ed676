"""The checkpoint of a run: the noisy sum of each finished release, and the inbox of the one under way.

The server's work is a function of those sums. So a run resumes by starting again, with the finished
releases answered from here.
"""

import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import JsonValue

from fedmoji.common.arrays import Floats
from fedmoji.common.errors import UserError
from fedmoji.common.files import CannotWrite, atomic_file, beside
from fedmoji.common.plan import Plan
from fedmoji.server import inbox
from fedmoji.server.agenda import Agenda
from fedmoji.server.earlier import Earlier
from fedmoji.server.findings import Record
from fedmoji.server.record import About, Asked
from fedmoji.server.settings import Settings

FORMAT = 3
SUFFIX = ".checkpoint"

_SCHEMA = f"""
PRAGMA user_version = {FORMAT};
CREATE TABLE run (plan BLOB, begun TEXT, nodes INTEGER);
CREATE TABLE releases (
    position INTEGER PRIMARY KEY, asked TEXT, rho REAL, total BLOB, sigma REAL, nodes INTEGER, cause TEXT
);
CREATE TABLE names (label TEXT PRIMARY KEY, rho REAL, delta REAL, found TEXT);
{inbox.SCHEMA}
"""


class Misfit(UserError):
    """A kept sum answers only the query that it was drawn for, and costs what it cost then."""


class Rehearsed(Record):
    """What only a simulation needs in order to go on. It is no less secret than the data."""

    secret: str  # behind the nodes' keys, the roles and the absences
    given: dict[str, JsonValue]  # its other options, and digests of its data and its code


class Begun(Record):
    """What the run was asked. It resumes only with the same."""

    settings: dict[str, JsonValue]
    tasks: list[tuple[Asked, str]]
    after: str | None = None
    about: About | None = None
    rehearsed: Rehearsed | None = None

    @classmethod
    def of(
        cls, agenda: Agenda, settings: Settings, after: Earlier | None = None, about: About | None = None
    ) -> "Begun":
        origins = (item.task.origin() for item in agenda.items)
        tasks = list(zip(agenda.asked, origins, strict=True))
        return cls(settings=agenda.settings(settings), tasks=tasks, after=after.run.run if after else None, about=about)

    def difference(self, other: "Begun") -> str | None:
        """In what it was asked otherwise, as in "it was begun with ..."."""
        mine, theirs = ({"after": each.after, "study": each.about, **each.settings} for each in (self, other))
        given = [each.rehearsed.given if each.rehearsed else {} for each in (self, other)]
        for name, value in (mine | given[0]).items():
            if value != (theirs | given[1]).get(name):
                return f"another `{name}=`" if name.isidentifier() else name
        return "other tasks, weights or first weights" if self.tasks != other.tasks else None


@dataclass(frozen=True)
class Entry:
    asked: str  # tells its query from any other
    rho: float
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
        if self.begun.rehearsed:
            # Simulated helpers end with the process, and nobody has seen a part of the release that was under way.
            self._database.execute("PRAGMA synchronous = OFF")
        self.inbox = inbox.Inbox(None if self.begun.rehearsed else self._database)

    @classmethod
    def create(cls, path: Path, plan: Plan, begun: Begun, nodes: int) -> "Journal":
        with atomic_file(path, replace=False) as partial:
            partial.touch(0o600)
            with closing(sqlite3.connect(partial, isolation_level=None)) as database:
                database.executescript(f"PRAGMA synchronous = OFF; {_SCHEMA}")  # the whole file is flushed after
                database.execute("INSERT INTO run VALUES (?, ?, ?)", (plan.encode(), begun.model_dump_json(), nodes))
        return cls(path)

    def entry(self, index: int) -> Entry | None:
        query = "SELECT asked, rho, total, sigma, nodes, cause FROM releases WHERE position = ?"
        if (row := self._database.execute(query, (index,)).fetchone()) is None:
            return None
        asked, rho, total, *rest = row
        return Entry(asked, rho, None if total is None else np.frombuffer(total, "<f8").copy(), *rest)

    def finish(self, index: int, entry: Entry) -> None:
        total = None if entry.total is None else entry.total.astype("<f8").tobytes()
        row = index, entry.asked, entry.rho, total, entry.sigma, entry.nodes, entry.cause
        self._add("INSERT INTO releases VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def names(
        self, find: Callable[[str, float, float], tuple[str, ...]], column: str, rho: float, delta: float
    ) -> tuple[str, ...]:
        """The classes that a simulation finds are a release too, so they are found once."""
        if row := self._database.execute("SELECT found, rho, delta FROM names WHERE label = ?", (column,)).fetchone():
            if row[1:] != (rho, delta):
                raise self.misfit(column)
            return tuple(json.loads(row[0]))
        found = find(column, rho, delta)
        self._add("INSERT INTO names VALUES (?, ?, ?, ?)", (column, rho, delta, json.dumps(found)))
        return found

    def misfit(self, name: str) -> Misfit:
        anew = ", on the same machine, or start anew with `overwrite=True`" if self.begun.rehearsed else ""
        return Misfit(
            f"{self.path}: when this run was begun, it asked for “{name}” otherwise; resume it with the code that "
            f"began it{anew}"
        )

    def _add(self, statement: str, row: tuple[object, ...]) -> None:
        try:
            self._database.execute(statement, row)
        except sqlite3.OperationalError as error:
            raise CannotWrite(f"{self.path}: cannot write here ({error}); make room, and go on") from None

    def close(self) -> None:
        self._database.execute("PRAGMA journal_mode = DELETE")  # or an empty journal would stay beside it
        self._database.close()


def checkpoint_of(out: Path) -> Path:
    """Beside the run folder, which appears only when the run is whole."""
    return beside(out, SUFFIX)
