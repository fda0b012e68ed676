"""A run's side of the volunteers' desk: it posts each release there, and waits until enough have answered."""

import os
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fedmoji.common import protocol
from fedmoji.common.deployment.enrolment import Enrolment
from fedmoji.common.deployment.visiting import Notice, Published
from fedmoji.common.errors import UserError
from fedmoji.common.plan import Plan
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.privacy.masks import SEALED_BYTES
from fedmoji.common.protocol import Ask
from fedmoji.server.deployment.desk import Call, Desk, Posted
from fedmoji.server.inbox import Inbox
from fedmoji.server.job import Job
from fedmoji.server.record import About
from fedmoji.server.troubles import Lost, TooFewNodes

_POLL = 0.1


class TooFewCame(UserError):
    """The time has come, and no sum was opened. The message has the ways on."""


@dataclass
class Gathering:
    desk: Desk
    checkpoint: Path
    helpers: Enrolment
    wanted: int
    until: float | None

    @cached_property
    def inbox(self) -> Inbox:
        return Inbox(self.desk.database)

    def require_free(self) -> None:
        if (study := self.desk.study()) and not study.ended and study.checkpoint != os.fsencode(self.checkpoint):
            other = os.fsdecode(study.checkpoint)
            raise UserError(
                f"another study is open to volunteers, and they have paid for it; finish it with `resume=True`, or "
                f"give it up by deleting {other}"
            )

    def begin(self, plan: Plan, job: Job) -> None:
        """Also for a study that is resumed, perhaps with more time or for another number."""
        about, desk = job.about or About(), self.desk
        notice = Notice(
            plan=plan,
            purpose=about.purpose,
            contact=about.contact,
            asks=tuple(item.task.heading for item in job.agenda.items),
            volunteers=self.wanted,
            helpers=self.helpers.encode(),
        )
        with desk.transaction():
            came = desk.row("SELECT came FROM studies WHERE run = ?", plan.run)
            for table in () if came else ("calls", "seats", "asked", "reports"):
                desk.row(f"DELETE FROM {table}")
            desk.announce(0)
            desk.row("UPDATE studies SET over = 1")
            row = (
                plan.run,
                os.fsencode(self.checkpoint),
                plan.one_visit,
                self.wanted,
                came[0] if came else 0,
                self.until,
            )
            desk.row("REPLACE INTO studies VALUES (?, ?, ?, ?, ?, ?, 0, ?, NULL)", *row, notice.encode())

    def collect(self, ask: Ask, audience: Audience, job: Job, fewest: float) -> None:
        """Closes the inbox when its time has come. `fewest` people are enough for a first figure."""
        request, start = ask.request, time.monotonic()
        is_round = request.index > 0 and not request.plan.one_visit
        enough = self._post(ask, audience, is_round)

        def is_time() -> bool:
            study, call = self._now()
            late = time.monotonic() > start + job.limits.patience and call.came > 0 if is_round else study.expired
            return (call.came >= enough or late) and not self.desk.seated()

        while True:
            if is_time():
                with self.desk.transaction():
                    if is_time():  # someone may have been given a seat since
                        _, call = self._now()
                        if not request.index and call.came < min(fewest, call.quota):
                            raise TooFewCame(_too_few(call.came, self.wanted, fewest))
                        self.inbox.close()
                        break
            if not is_round:
                job.progress("Waiting for volunteers", min(self.came, self.wanted), self.wanted)
            elif not self._now()[1].came and time.monotonic() > start + job.limits.wait + job.limits.patience:
                raise TooFewNodes("no volunteer is online")
            time.sleep(_POLL)
        # A sum of nothing but the helpers' zeros would only add its noise to the figures of the others.
        if request.index and not call.came and self.inbox.phones() <= len(self.helpers.cards):
            raise Lost("no volunteer came to score the model")

    def publish(self, plan: Plan, published: Published) -> None:
        self.desk.row("UPDATE studies SET over = 1, published = ? WHERE run = ?", published.encode(), plan.run)
        self.desk.row("PRAGMA wal_checkpoint(TRUNCATE)")  # which still has the last reports

    @property
    def came(self) -> int:
        study = self.desk.study()
        return study.came if study else 0

    def _post(self, ask: Ask, audience: Audience, is_round: bool) -> int:
        """Gives how many reports to wait for. A round waits for as many as the last one had."""
        request, desk = ask.request, self.desk
        with desk.transaction():
            context, before = desk.row("SELECT context, came FROM calls") or (None, 0)
            came, quota = before * (context == request.context), self.wanted
            if request.plan.one_visit and audience is Audience.TRAINERS:
                quota = max(round(self.wanted * (1 - request.plan.holdout)), 1)
            elif request.plan.one_visit:
                quota = self.wanted - self.came + came
            sizes = 8 * request.dimension, SEALED_BYTES * len(request.keys)
            desk.row("DELETE FROM calls")
            desk.row(
                "INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?)",
                request.index,
                request.context,
                quota,
                came,
                *sizes,
                protocol.encode(ask),
            )
            if is_round:
                desk.row("UPDATE studies SET until = NULL WHERE run = ?", request.plan.run)
        return min(before or quota, quota) if is_round and context != request.context else quota

    def _now(self) -> tuple[Posted, Call]:
        study, call = self.desk.study(), self.desk.call()
        assert study
        assert call
        return study, call


def _too_few(came: int, wanted: int, fewest: float) -> str:
    opening = f", or open the sum of these with `resume=True` and `volunteers={came}`" * bool(came)
    return (
        f"the time has come, and only {came:,} of {wanted:,} volunteers have sent; the first figure takes about "
        f"{max(fewest, 1):,.0f}. Nothing was opened or lost. Extend the study with `resume=True` and a later "
        f"`until=`{opening}"
    )
