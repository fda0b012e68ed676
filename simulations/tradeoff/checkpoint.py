"""The finished trials of an unfinished sweep, kept beside its folder so that the same command goes on from them."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from fedmoji.common.errors import UserError
from fedmoji.common.files import atomic_file, beside
from fedmoji.simulations.tradeoff.sweep import Measured, Trial

FORMAT = 1
_SCHEMA = f"""
PRAGMA user_version = {FORMAT};
CREATE TABLE sweep (fingerprint TEXT, secret BLOB);
CREATE TABLE trials (trial TEXT PRIMARY KEY, measured TEXT);
"""


@dataclass(frozen=True)
class Checkpoint:
    database: sqlite3.Connection
    secret: bytes  # drawn when the sweep began

    def get(self, trial: Trial) -> Measured | None:
        row = self.database.execute("SELECT measured FROM trials WHERE trial = ?", (json.dumps(trial),)).fetchone()
        return row and json.loads(row[0])

    def put(self, trial: Trial, measured: Measured) -> None:
        self.database.execute("INSERT INTO trials VALUES (?, ?)", (json.dumps(trial), json.dumps(measured)))


def path_beside(out: Path) -> Path:
    return beside(out, ".unfinished")


@contextmanager
def opened(path: Path, fingerprint: str) -> Iterator[Checkpoint]:
    """`fingerprint` stands for all that a trial's outcome rests on. The file goes once the block ends well."""
    way_out = "move it away to start afresh, or choose another `out=`"
    if not path.exists():
        with (
            atomic_file(path, replace=False) as partial,
            closing(sqlite3.connect(partial, isolation_level=None)) as database,
        ):
            database.executescript(_SCHEMA)
            database.execute("INSERT INTO sweep VALUES (?, ?)", (fingerprint, os.urandom(32)))
    try:
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as database:
            # Held to the end, so that two sweeps cannot share the file.
            database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
            if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                raise UserError(f"{path}: this sweep was begun by a newer fedmoji; upgrade, or {way_out}")
            begun, secret = database.execute("SELECT fingerprint, secret FROM sweep").fetchone()
            if begun != fingerprint:
                raise UserError(
                    f"{path}: this holds an unfinished sweep with other data, options or code; "
                    f"repeat its command to finish it, {way_out}"
                )
            yield Checkpoint(database, secret)
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise UserError(f"{path}: another sweep is using this; wait for it, or choose another `out=`") from None
        raise UserError(f"{path}: cannot use this unfinished sweep ({error}); {way_out}") from None
    path.unlink()
