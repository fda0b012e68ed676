"""What a helper remembers of each run's latest release, in its ledger. It is on disk before any reply leaves."""

from dataclasses import dataclass
from datetime import UTC, datetime

from fedmoji.client.store import OPEN_RUNS, Store
from fedmoji.common.plan import Plan, ReleaseKey
from fedmoji.common.protocol import Probed, Share
from fedmoji.common.wire import Digest, Wire

_REMEMBERED = 10_000  # runs. Forgetting one is safe, since its key is gone: no seed of it opens again


class Duty(Wire):
    index: int
    key: ReleaseKey
    secret: Digest | None  # behind the key, until the release is closed
    coin: Digest
    context: Digest | None = None  # of the one request that it answers
    probed: tuple[Digest, Probed] | None = None  # the message that it answered, and how
    closed: tuple[Digest, Share] | None = None


@dataclass(frozen=True)
class Service:
    run: str
    time: str
    releases: int
    title: str


@dataclass(frozen=True)
class Duties:
    store: Store

    def latest(self, plan: Plan) -> tuple[int, Duty | None]:
        """The index of the run's last release here, or -1; and its duty, unless newer runs have pushed it out."""
        with self.store.transaction():
            rows = self.store.rows("SELECT position, duty FROM duties WHERE plan = ?", plan.digest())
        return (rows[0][0], rows[0][1] and Duty.decode(rows[0][1])) if rows else (-1, None)

    def keep(self, plan: Plan, duty: Duty) -> None:
        """In place of the run's last one, whose key is so erased."""
        store, now = self.store, datetime.now(UTC).isoformat(timespec="seconds")
        with store.transaction():
            rows = store.rows("SELECT time, served FROM duties WHERE plan = ?", plan.digest())
            time, served = rows[0] if rows else (now, 0)
            store.put(
                "duties",
                plan.digest(),
                plan.run,
                time,
                duty.index,
                served + bool(duty.closed),
                plan.title,
                duty.encode(),
            )
            older = (
                "SELECT plan, run, time, position, served, title FROM duties WHERE duty NOT NULL ORDER BY rowid DESC"
            )
            for row in store.rows(f"{older} LIMIT -1 OFFSET ?", OPEN_RUNS):
                store.put("duties", *row, None)
            oldest = "SELECT rowid FROM duties ORDER BY rowid DESC LIMIT -1 OFFSET ?"
            store.rows(f"DELETE FROM duties WHERE rowid IN ({oldest})", _REMEMBERED)

    def served(self) -> list[Service]:
        query = "SELECT run, time, served, title FROM duties WHERE served ORDER BY time"
        rows = self.store.rows(query) if self.store.format > 1 else []
        return [Service(run.hex()[:16], *rest) for run, *rest in rows]
