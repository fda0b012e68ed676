"""The checkpoint of a run: each release as it is begun, and its noisy sum once it is finished.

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
from fedmoji.server.agenda import Agenda
from fedmoji.server.findings import Record
from fedmoji.server.record import Asked
from fedmoji.server.settings import Settings

FORMAT = 2
_SCHEMA = f"""
PRAGMA user_version = {FORMAT};
CREATE TABLE run (plan BLOB, settings TEXT);
CREATE TABLE releases (position INTEGER PRIMARY KEY, name TEXT, nodes INTEGER, total BLOB);
"""


class Begun(Record):
    """What the run was asked. It resumes only with the same."""

    settings: dict[str, JsonValue]
    tasks: list[tuple[Asked, str]]

    @classmethod
    def of(cls, agenda: Agenda, settings: Settings) -> "Begun":
        origins = (item.task.origin() for item in agenda.items)
        return cls(settings=agenda.settings(settings), tasks=list(zip(agenda.asked, origins, strict=True)))


@dataclass(frozen=True)
class Entry:
    name: str
    nodes: int
    total: Floats | None  # None for a release that was begun and never finished


class Journal:
    def __init__(self, path: Path) -> None:
        """Opens the checkpoint of an unfinished run."""
        self.path = path
        try:
            self._database = sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", uri=True, isolation_level=None)
            # Held until the run ends, so that a second server cannot drive the same run.
            self._database.executescript(
                "PRAGMA busy_timeout = 0; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT"
            )
            if self._database.execute("PRAGMA user_version").fetchone()[0] != FORMAT:
                raise UserError(f"{path}: this checkpoint is from another version of fedmoji; resume it with that one")
            plan, begun = self._database.execute("SELECT plan, settings FROM run").fetchone()
            self.plan, self.begun = Plan.decode(plan), Begun.model_validate_json(begun)
        except (sqlite3.Error, ValueError, TypeError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise UserError(f"{path}: a run is under way with this checkpoint; wait for it to end") from None
            raise UserError(f"{path}: cannot resume from this checkpoint ({error})") from None

    @classmethod
    def create(cls, path: Path, plan: Plan, begun: Begun) -> "Journal":
        with (
            atomic_file(path, replace=False) as partial,
            closing(sqlite3.connect(partial, isolation_level=None)) as database,
        ):
            database.executescript(_SCHEMA)
            database.execute("INSERT INTO run VALUES (?, ?)", (plan.encode(), begun.model_dump_json()))
        return cls(path)

    def entry(self, index: int) -> Entry | None:
        row = self._database.execute("SELECT name, nodes, total FROM releases WHERE position = ?", (index,)).fetchone()
        return row and Entry(row[0], row[1], None if row[2] is None else np.frombuffer(row[2], "<f8").copy())

    def begin(self, index: int, name: str) -> None:
        self._database.execute("INSERT INTO releases VALUES (?, ?, 0, NULL)", (index, name))

    def finish(self, index: int, nodes: int, total: Floats) -> None:
        update = "UPDATE releases SET nodes = ?, total = ? WHERE position = ?"
        self._database.execute(update, (nodes, total.astype("<f8").tobytes(), index))

    def close(self) -> None:
        self._database.close()


def checkpoint_of(out: Path) -> Path:
    """Beside the run folder, which appears only when the run is whole."""
    return beside(out, ".checkpoint")
