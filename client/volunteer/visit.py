"""Taking part in a study: what it is, and then a report for each release that is open."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from fedmoji.client.ledger import Ledger
from fedmoji.client.reporter import Reporter
from fedmoji.client.volunteer.line import Line, Unreachable, refusal
from fedmoji.common import protocol
from fedmoji.common.deployment import visiting
from fedmoji.common.deployment.enrolment import Enrolment
from fedmoji.common.deployment.visiting import Notice, State, digest
from fedmoji.common.errors import UserError
from fedmoji.common.plan import Plan
from fedmoji.common.protocol import Ask, Refusal

_FIRST_CONTACT = 15  # seconds for a server, or a study, that is just being started
_PATIENCE = 600  # seconds that a visitor of one visit waits for a seat, or for a server that has gone away
_LEAST_TURN = 0.2  # seconds, which bounds how fast a server can make a phone call it
_LATE = "the study is closed: its time is over, or it has all its volunteers"


@dataclass(frozen=True)
class Study:
    notice: Notice
    helpers: Enrolment  # as the server says
    on_loopback: bool
    done: bool  # this phone has sent all that the study wants of it


def look(line: Line, ledger: Ledger) -> Study:
    """It sends the ticket, and nothing else."""
    start, waits = time.monotonic(), {State.EARLY: _FIRST_CONTACT, State.WAIT: _PATIENCE}
    while (reply := line.call("study", visiting.MAX_NOTICE, _FIRST_CONTACT)).state in waits:
        if time.monotonic() > start + waits[reply.state]:
            raise UserError("no study is open yet; the ticket stays good, so try again when the organiser says")
        time.sleep(0.5)
    if reply.holder and reply.holder != digest(ledger.pseudonym(line.ticket.id)).hex():
        raise refusal(State.USED)
    try:
        notice = Notice.decode(reply.body)
    except ValueError:
        raise UserError(f"{line.ticket.server.address}: its study cannot be read; ask the organiser") from None
    done = reply.state is State.SENT or (notice.plan.one_visit and ledger.has_arrived(notice.plan))
    if reply.state is State.LATE and not done:
        raise UserError(f"{_LATE}. Nothing was sent")
    helpers = Enrolment.decode(notice.helpers, line.ticket.server.address)
    if not helpers.fits:
        raise UserError(f"{line.ticket.server.address}: its study has too many helpers; ask the organiser")
    return Study(notice, helpers, reply.on_loopback, done)


def take_part(line: Line, reporter: Reporter, plan: Plan, say: Callable[[str], None]) -> int:
    """Until the study wants no more of this phone. Gives the number of reports that it sent."""
    holder, sent = {visiting.HOLDER: reporter.ledger.pseudonym(line.ticket.id)}, 0
    patience = _PATIENCE if plan.one_visit else float("inf")
    end, waiting = time.monotonic() + patience, False
    while True:
        turn = time.monotonic() + _LEAST_TURN
        reply = line.call("call", protocol.MAX_BYTES, patience, holder)
        if reply.state is State.SENT:
            return sent
        if reply.state is State.LATE:
            raise UserError(_LATE)
        if reply.state is State.OPEN and _answer(line, reporter, plan, reply.body, holder):
            sent += 1
            if plan.one_visit:
                return sent
            say(f"Sent report {sent}.")
        elif time.monotonic() > end:
            raise UserError("the study is taking no reports just now, and nothing was sent; try the same command later")
        elif not waiting and not sent:
            waiting = True
            say("Waiting for the study to take this report.")
        time.sleep(max(turn - time.monotonic(), 0))


def _answer(line: Line, reporter: Reporter, plan: Plan, call: bytes, holder: dict[str, bytes]) -> bool:
    """Whether its report was taken."""
    try:
        ask = protocol.decode(call)
        if not isinstance(ask, Ask) or ask.request.plan != plan:
            raise UserError(
                "the server asks for another study than the one that you agreed to, so nothing more is sent"
            )
        report = reporter.report(ask)
    except Refusal as refused:
        spent = refused.reason is protocol.Reason.REPLAY and plan.one_visit
        cause = "this phone has made its one report for the study, and makes no second"
        raise UserError(f"nothing more is sent: {cause if spent else refused.reason.explanation}") from None
    headers = holder | {visiting.REPORT: digest(report), visiting.CONTEXT: ask.request.context}
    try:
        taken = line.call("report", 0, _PATIENCE, headers, report).state is State.SENT
    except Unreachable as error:
        if plan.one_visit:
            raise Unreachable(f"{error}. It then sends the same report, at no new charge") from None
        return False
    if taken:
        reporter.ledger.arrived(ask.request)
    elif plan.one_visit:
        raise UserError("the report came too late, as its part of the study had closed. It is in no figure")
    return taken
