"""The checkpoint of a run: each release as it is begun, and its noisy sum once it is finished.

The server's work is a function of those sums. So a run resumes by starting again, with the finished
releases answered from here.
"""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fedmoji.common.arrays import Floats
from fedmoji.common.errors import UserError
from fedmoji.common.files import atomic_file
from fedmoji.common.plan import Plan
from fedmoji.server.settings import Settings

FORMAT = 1
_SCHEMA = f"""
PRAGMA user_version = {FORMAT};
CREATE TABLE run (plan BLOB, settings TEXT);
CREATE TABLE releases (position INTEGER PRIMARY KEY, name TEXT, nodes INTEGER, total BLOB);
"""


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
            if self._database.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                raise UserError(f"{path}: this checkpoint is from a newer fedmoji; upgrade to resume it")
            plan, settings = self._database.execute("SELECT plan, settings FROM run").fetchone()
        except sqlite3.Error as error:
            raise UserError(f"{path}: cannot resume from this checkpoint ({error})") from None
        self.plan, self.settings = Plan.decode(plan), Settings.model_validate_json(settings)

    @classmethod
    def create(cls, path: Path, plan: Plan, settings: Settings) -> "Journal":
        with (
            atomic_file(path) as partial,
            closing(sqlite3.connect(partial, isolation_level=None)) as database,
        ):
            database.executescript(_SCHEMA)
            database.execute("INSERT INTO run VALUES (?, ?)", (plan.encode(), settings.model_dump_json()))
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
    folder = out.resolve()
    return folder.with_name(f"{folder.name}.checkpoint")
