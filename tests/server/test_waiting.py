"""What a run shows while the nodes take their fixed time."""

import itertools

from fedmoji.common import progress
from fedmoji.common.capacity import Capacity
from fedmoji.common.timing import Schedule
from tests.federation import Federation, Tally


def waits(capacity):
    sums, shown = Federation.of(2, 1).sums(), []
    sums.link.progress = lambda stage, done, total: shown.append((done, total))
    sums.link.guests = dict.fromkeys(sums.link.guests, capacity)
    for _ in range(2):
        sums.ask("tally", Tally(), 0.01)
    return sums.plan, shown


def test_a_long_wait_is_shown_with_the_time_that_the_nodes_take():
    plan, shown = waits(capacity := Capacity(phones=2000, emoji=20_000))
    first, later = (Schedule.of(Tally(), capacity, opens).due for opens in (plan, None))
    assert shown == [(0, first), (first, first), (0, later), (later, later)]


def test_a_short_wait_is_not():
    assert waits(Capacity(phones=1, emoji=100))[1] == []


def test_a_stage_that_begins_anew_is_named_once_and_estimated_anew(monkeypatch, capsys):
    monkeypatch.setattr(progress.time, "monotonic", itertools.count(step=10).__next__)
    with progress.display() as shown:
        for done in (0, 1, 0, 5):
            shown.progress("Waiting", done, 10)
    named, first, second = capsys.readouterr().err.splitlines()
    assert (named, first, second) == ("Waiting ...", "Waiting: 10%, about 3 min left", "Waiting: 50%, about 20 s left")
