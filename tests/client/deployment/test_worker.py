"""When a real node replies, by a fake clock."""

import contextlib
from concurrent.futures import Future
from types import SimpleNamespace
from unittest.mock import Mock, patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from fedmoji.client import contribution
from fedmoji.client.answers.registry import answers
from fedmoji.client.deployment import hosting, worker
from fedmoji.client.deployment.folder import NodeFolder
from fedmoji.client.deployment.size import NodeSize, within_capacity
from fedmoji.client.ledger import Ledger
from fedmoji.client.node import Node
from fedmoji.client.work import Direct
from fedmoji.common.capacity import Capacity
from fedmoji.common.errors import UserError
from fedmoji.common.privacy import grid
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.protocol import Hello
from fedmoji.common.queries.bundle import Bundle, Part
from fedmoji.common.queries.cohort import Declared, Size
from fedmoji.common.timing import Schedule
from fedmoji.server.deployment.folder import ServerFolder
from tests.federation import Federation, Tally, person, plan_of, tally
from tests.people import JANUARY_2025, Person, phones_of
from tests.queries.core import EXAMPLES

CAPACITY = Capacity(phones=50, emoji=1000)


class Clock:
    def __init__(self):
        self.now = 1000.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


class Running(Future):
    """Work that is done on the side, and takes `seconds`."""

    def __init__(self, clock, seconds, work):
        super().__init__()
        self.set_running_or_notify_cancel()
        self.clock, self.end = clock, clock.now + seconds
        start, clock.now = clock.now, self.end
        try:
            self.set_result(work())
        except Exception as error:
            self.set_exception(error)
        clock.now = start

    def done(self):
        return self.clock.now >= self.end


@contextlib.contextmanager
def timed(people, seconds, federation=None, ledger=None):
    """Yields `answer(query)`, which gives the node's sum, in clip norms, and the time that its report took."""
    clock, federation, phones = Clock(), federation or Federation.of(1), [phones_of(people)]
    pool = SimpleNamespace(submit=lambda work, *given: Running(clock, seconds, lambda: work(*given)))
    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(worker, "time", clock)
        patched.setattr(worker, "_phones", Direct(phones, {}), raising=False)
        patched.setattr(worker, "_stopped_at", lambda moment: contextlib.nullcontext())
        patched.setattr(worker.Worker, "_started", lambda self: pool)
        hosted = worker.Worker(phones, [], CAPACITY, print)
        federation.nodes[0] = Node(federation.keys[0], federation.roster, ledger or Ledger.in_memory(), hosted)

        def answer(plan, query, index=0):
            start, report = clock.now, federation.say(0, federation.opened(plan, query, index, share=0.02))
            return grid.from_grid(np.frombuffer(report.vector, "<u8"), 1), clock.now - start

        yield answer


def quiet():
    return Federation.of(1).plan(trust="local", epsilon=1e6, holdout=0.5)  # a release has a noise of 0.007


@given(st.lists(st.integers(0, 30), max_size=4), st.floats(0, 5), st.sampled_from(EXAMPLES[:3]))
def test_a_reply_leaves_when_it_is_due_whatever_the_data_and_however_long_the_work(messages, seconds, query):
    people, plan = [person(count, str(at)) for at, count in enumerate([0, *messages])], quiet()
    with timed(people, seconds) as answer:
        times = [answer(plan, query, index)[1] for index in range(2)]
    assert times == pytest.approx([Schedule.of(query, CAPACITY, opens).due for opens in (plan, None)], abs=1e-9)


def test_nothing_that_is_free_makes_the_node_read_its_data(monkeypatch):
    federation, read = Federation.of(1), []
    monkeypatch.setattr(Direct, "batches", lambda *given: read.append(given) or [])
    monkeypatch.setattr(worker, "mismatches", lambda *given: read.append(given) or [])
    with timed([person(1)], 0, federation) as answer:
        plan = federation.plan(trust="local", labels=[Declared(label="gender", classes=("a", "b"))])
        federation.say(0, Hello(plan=plan, challenge=bytes(32)))
        federation.say(0, federation.opened(plan, share=2))
        assert not read
        answer(plan, Tally())
        assert len(read) == 2


def test_after_a_stop_that_the_server_caused_the_next_connection_does_not_time_the_reading(tmp_path, monkeypatch):
    clock, connected = Clock(), []

    def life(reading, end):
        def attend(*given):
            connected.append(clock.now - started)
            raise end

        monkeypatch.setattr(hosting, "attend", attend)
        started, clock.now = clock.now, clock.now + reading
        with pytest.raises(type(end)):
            hosting.host(node, Ledger.in_memory(), None, None, started, print)

    monkeypatch.setattr(hosting, "time", clock)
    with (
        ServerFolder.create(tmp_path / "server", "localhost", 9092, trial=False) as server,
        NodeFolder.create(tmp_path / "node", server.invitation) as node,
    ):
        for reading, end in [
            (1, UserError("refused")),
            (2, UserError("refused")),
            (9, KeyboardInterrupt()),
            (3, KeyboardInterrupt()),
        ]:
            life(reading, end)
    assert connected == [1, 15, 15, 3]


def test_a_failure_in_the_work_gives_zeros_at_the_same_moment(monkeypatch):
    monkeypatch.setattr(worker, "rounded_sum", lambda *given: 1 / 0)
    with timed([person(1)], 0) as answer:
        total, seconds = answer(quiet(), Tally(size=1))
    assert (total[0], seconds) == (
        pytest.approx(0, abs=0.05),
        pytest.approx(Schedule.of(Tally(), CAPACITY, quiet()).due, abs=1e-5),
    )


@given(st.floats(0, 1.2))
def test_one_phones_whole_allowance_of_time_moves_an_overrun_sum_by_one_phone_at_most(late):
    schedule, people = Schedule.of(Tally(size=1), CAPACITY, quiet()), [person(1, str(at)) for at in range(50)]

    def total(seconds):
        with timed(people, seconds) as answer:
            return answer(quiet(), Tally(size=1))[0][0]

    seconds = schedule.steady + late * schedule.fading
    assert total(seconds) == pytest.approx(50 * max(1 - late, 0), abs=0.05)
    assert total(seconds) - total(seconds + schedule.fading / 50) <= 1.07


@given(arrays(float, 2, elements=st.floats(-7, 7)), st.floats(0, 7), st.floats(0, 12), st.floats(0, 1))
def test_in_an_overrun_a_phone_and_its_delay_together_move_the_sum_by_root_two_at_most(others, angle, room, delay):
    def summed(total, room):
        with patch.object(contribution, "clipped_sum", lambda query, batch: total):
            return grid.from_grid(contribution.rounded_sum(Tally(size=2), [Mock()], lambda: max(room, 0)), 1)

    own = np.array([np.cos(angle), np.sin(angle)])
    assert np.linalg.norm(summed(others + own, room - delay) - summed(others, room)) <= 2**0.5 + 1e-6


class Trainers(Tally):
    audience = Audience.TRAINERS


answers(Trainers)(tally)


def test_a_role_holds_for_a_whole_run_when_a_node_gains_a_phone_or_renames_one():
    seen = set()
    for _ in range(24):
        plan, ledger, trains = quiet(), Ledger.in_memory(), []
        lives = [[person(1, "Ana")], [person(1, "Ana"), person(0, "Bo")], [person(1, "Ana Silva")]]
        for index, people in enumerate(lives):
            with timed(people, 0, ledger=ledger) as answer:
                trains.append(round(answer(plan, Trainers(size=1), index)[0][0]))
        seen.add(tuple(trains))
    assert seen == {(1, 1, 0), (0, 0, 0)}


def test_the_declared_size_follows_from_the_options_and_bounds_what_is_read():
    assert [NodeSize().capacity(is_table).phones for is_table in (False, True)] == [1, 1000]
    people, said = [Person(name, ((JANUARY_2025, "😂😂"), (JANUARY_2025 + 9, "⚽⚽"))) for name in "ab"], []
    with pytest.raises(UserError, match="holds 2 people"):
        within_capacity(phones_of(people), Capacity(phones=1, emoji=9), said.append)
    (kept,) = within_capacity(phones_of(people), Capacity(phones=2, emoji=3), said.append)
    assert kept.histories.messages.tolist() == [1, 1]
    assert "Only their latest are read" in said[0]


def test_the_schedule_allows_for_the_number_and_the_length_of_the_names_that_a_server_sends():
    def steady(classes, length, opens=False):
        label = Declared(label="pet", classes=tuple(f"{at}".rjust(length, "x") for at in range(classes)))
        query, plan = Size(labels=(label,) * (not opens)), plan_of(labels=(label,))
        return Schedule.of(
            Bundle(parts=(Part.of(query, 1),)), Capacity(phones=1, emoji=1), plan if opens else None
        ).steady

    for opens in (False, True):
        assert steady(256, 200, opens) - 0.2 > steady(256, 3, opens) > steady(2, 3, opens) + 0.01
