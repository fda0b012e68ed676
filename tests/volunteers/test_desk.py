"""The desk, with the server's calls and a run's gathering in one process."""

import os
import time
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.applications import Starlette
from starlette.testclient import TestClient

import fedmoji as fm
from fedmoji.common import protocol
from fedmoji.common.deployment import visiting
from fedmoji.common.deployment.enrolment import Enrolment
from fedmoji.common.deployment.visiting import State, digest
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.protocol import Report
from fedmoji.server.agenda import Agenda
from fedmoji.server.deployment.deadline import moment_of
from fedmoji.server.deployment.desk import Desk
from fedmoji.server.deployment.gathering import Gathering, TooFewCame
from fedmoji.server.deployment.reception import Reception
from fedmoji.server.job import Job
from fedmoji.server.settings import Settings
from fedmoji.server.troubles import Lost
from tests.federation import Federation, ask_of, plan_of

SECRETS = [bytes([at]) * 32 for at in range(6)]


class Closed(Exception):
    pass


@dataclass
class Front:
    gathering: Gathering
    client: TestClient
    job: Job
    plan: object

    def call(self, verb, ticket, body=b"", holder=None, **headers):
        sent = {"authorization": SECRETS[ticket].hex(), visiting.HOLDER: (holder or SECRETS[ticket][::-1]).hex()}
        sent |= {f"fedmoji-{name}": value.hex() for name, value in headers.items()}
        response = self.client.post(visiting.PATH + verb, content=body, headers=sent)
        return State(response.headers[visiting.STATE]) if response.status_code == 200 else response.status_code

    def send(self, ticket, ask, vector=None, **more):
        body = protocol.encode(Report(vector=vector or os.urandom(24), seeds=b""))
        return self.call("report", ticket, body, **{"report": digest(body), "context": ask.request.context} | more)

    def collect(self, ask, audience=Audience.TRAINERS, fewest=1):
        """Whether it closed the inbox, where it would otherwise wait."""
        if not self.gathering.inbox.asked(ask.request.index):
            self.gathering.inbox.begin(ask)
        try:
            self.gathering.collect(ask, audience, self.job, fewest)
        except Closed:
            return False
        return True

    def resume(self, **changes):
        self.gathering = replace(self.gathering, **changes)
        self.gathering.begin(self.plan, self.job)


@pytest.fixture
def front(cli, tmp_path, monkeypatch):
    def progress(*_):
        raise Closed

    monkeypatch.setattr(visiting, "HOLD", 0)
    cli("init", tmp_path, "--clients", 1)
    (checkpoint := tmp_path / "run.checkpoint").touch()
    job = Job(Settings(), Agenda.of(fm.Atlas()), Federation.of(1).roster, "trial", progress=progress)
    with closing(Desk(tmp_path)) as desk, closing(Desk(tmp_path)) as servers:
        desk.issue(SECRETS)
        gathering = Gathering(desk, checkpoint, Enrolment.read(tmp_path / "server" / "roster.json"), 5, None)
        front = Front(
            gathering,
            TestClient(Starlette(routes=Reception(servers).routes)),
            job,
            plan_of(trust="local", one_visit=True),
        )
        assert front.call("study", 0) is State.EARLY
        desk.announce(600)
        assert front.call("study", 0) is State.WAIT
        front.resume()
        yield front


def test_the_trainers_seats_are_counted_and_the_rest_wait_for_the_second_visit(front):
    first, second = ask_of(front.plan), ask_of(front.plan, index=1)
    assert not front.collect(first)
    assert [front.call("call", at) for at in range(5)] == [*[State.OPEN] * 4, State.WAIT]
    assert [front.send(at, first) for at in range(3)] == [State.SENT] * 3
    assert not front.collect(first)
    front.send(3, first)
    assert front.collect(first)
    front.gathering.inbox.begin(second)
    assert (front.call("call", 4), front.send(4, first)) == (State.WAIT, State.LATE), "the first is not offered again"
    assert not front.collect(second, Audience.EVALUATORS)
    assert (front.call("call", 0), front.send(0, second), front.call("call", 4)) == (State.SENT, State.SENT, State.OPEN)
    front.send(4, second)
    assert front.call("study", 5) is State.LATE
    assert front.collect(second, Audience.EVALUATORS)
    assert len(front.gathering.inbox.senders()) == 1


def test_one_report_counts_once_under_any_ticket_and_at_any_time(front):
    front.collect(ask := ask_of(front.plan))
    assert [front.send(ticket, ask, b"x" * 24) for ticket in (0, 0, 1)] == [State.SENT] * 3
    assert (front.send(0, ask), front.send(0, ask, holder=b"another")) == (State.SENT, State.USED)
    front.gathering.inbox.close()
    assert (front.send(0, ask, b"x" * 24), front.send(2, ask)) == (State.SENT, State.LATE)
    assert (front.gathering.came, len(front.gathering.inbox.senders())) == (1, 1)


def test_a_report_of_another_size_or_with_no_digest_does_not_use_the_ticket(front):
    front.collect(ask := ask_of(front.plan))
    assert (front.send(0, ask, b"short"), front.send(0, ask, report=b"")) == (State.MALFORMED,) * 2
    assert front.send(0, ask, bytes(2 * protocol.SMALL)) == 413
    assert front.gathering.desk.counts() == (len(SECRETS), 0, 0)


def test_strangers_and_tickets_are_limited_in_their_rate(front, monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 0)
    statuses = [front.client.post(visiting.PATH + "study").status_code for _ in range(200)]
    assert (statuses[0], statuses[-1], front.call("study", 0)) == (200, 429, State.OPEN)


def test_too_few_at_the_deadline_open_nothing_and_the_study_can_be_extended_or_opened(front):
    front.collect(ask := ask_of(front.plan))
    front.send(0, ask)
    front.resume(until=1.0)
    assert front.call("study", 1) is front.call("call", 1) is State.LATE
    with pytest.raises(TooFewCame, match=r"only 1 of 5 .* later `until=`.*`volunteers=1`"):
        front.collect(ask, fewest=3)
    front.resume(until=None)
    assert (front.collect(ask, fewest=3), front.send(1, ask)) == (False, State.SENT)
    front.resume(until=1.0, wanted=2)
    assert front.collect(ask, fewest=3)
    assert len(front.gathering.inbox.senders()) == 2
    with pytest.raises(Lost, match="no volunteer came to score"):
        front.collect(ask_of(front.plan, index=1), Audience.EVALUATORS)


def test_a_volunteer_with_a_seat_is_waited_for_past_the_deadline(front):
    front.collect(ask := ask_of(front.plan))
    front.send(0, ask)
    front.call("call", 1)
    front.resume(until=1.0)
    assert (front.collect(ask), front.send(1, ask), front.collect(ask)) == (False, State.SENT, True)


def test_a_study_blocks_another_until_it_is_given_up(front):
    other = replace(front.gathering, checkpoint=front.gathering.checkpoint.with_name("other"))
    with pytest.raises(fm.UserError, match="another study is open"):
        other.require_free()
    front.gathering.checkpoint.unlink()
    other.require_free()
    assert front.call("study", 0) is State.LATE


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("invite", "--count", 0, "--out", "t"), "--count"),
        (("invite", "--count", 3), "--out"),
        (("invite", "--revoke", "00000000"), "no such ticket"),
        (("run", "--volunteers", 3, "--out", "r"), "no ticket"),
        (("run", "--until", "1d", "--out", "r"), "--until goes with --volunteers"),
        (("run", "--volunteers", 3, "--until", "2001-01-01", "--out", "r"), "past"),
        (("run", "--volunteers", 3, "--until", "soon", "--out", "r"), "2030-01-31T18:00"),
    ],
    ids=str,
)
def test_an_organisers_mistakes(cli, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    cli("init", ".", "--clients", 1)
    outcome = cli(arguments[0], "server", *arguments[1:])
    assert (outcome.status, cause in outcome.err) == (1, True), outcome.err
    assert sorted(each.name for each in tmp_path.iterdir()) == ["client-1", "server"]


@given(st.datetimes(datetime(2000, 1, 1), datetime(2100, 1, 1)), st.integers(1, 500))
def test_a_deadline_in_each_spelling(moment, hours):
    assert moment_of(moment.isoformat()) == moment_of(f" {moment} ") == moment_of(moment) == moment.astimezone()
    assert moment_of(f"{moment.isoformat()}Z").timestamp() == pytest.approx(
        (moment - datetime(1970, 1, 1)).total_seconds()
    )
    assert timedelta(0) <= moment_of(moment.date()) - moment.astimezone() < timedelta(hours=25)
    assert moment_of(f"{hours}H").timestamp() == pytest.approx(moment_of(timedelta(hours=hours)).timestamp(), abs=600)


def test_a_revoked_report_is_taken_out_while_it_can_be_and_may_come_again_with_a_new_ticket(front):
    front.collect(ask := ask_of(front.plan))
    front.send(0, ask, b"x" * 24)
    desk, inbox = front.gathering.desk, front.gathering.inbox
    assert [desk.revoke(digest(SECRETS[0])).withdrawn for _ in range(2)] == [True, False]
    assert (front.gathering.came, inbox.senders(), front.send(0, ask)) == (0, [], State.REVOKED)
    assert (front.send(1, ask, b"x" * 24), len(inbox.senders())) == (State.SENT, 1)
    inbox.close()
    assert (desk.revoke(digest(SECRETS[1])).stays, len(inbox.senders())) == (True, 1)
