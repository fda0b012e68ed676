from dataclasses import fields, replace
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedmoji.client.history import DAY, Histories, wall_clock
from fedmoji.client.phones import phone_ids
from fedmoji.client.roles import evaluators
from tests.people import JANUARY_2025, Person, cohorts, phones_of, times


def test_a_history_cannot_hold_text():
    history = phones_of([Person("a", ((JANUARY_2025, "secret 😂"),))]).histories
    for field in fields(Histories):
        with pytest.raises(TypeError, match="integers only"):
            replace(history, **{field.name: np.array(["secret"])})


@given(cohorts, st.data())
def test_taking_phones_equals_reading_only_them(people, data):
    chosen = data.draw(st.lists(st.integers(0, len(people) - 1), unique=True))
    assert phones_of(people).histories.take(np.array(chosen, int)) == phones_of([people[i] for i in chosen]).histories


@given(cohorts, times, times)
def test_a_period_equals_reading_only_its_messages(people, start, end):
    first, last = start // DAY, end // DAY
    inside = [replace(p, typed=tuple(each for each in p.typed if first <= each[0] // DAY <= last)) for p in people]
    assert phones_of(people).histories.between(first, last) == phones_of(inside).histories


@given(times, st.sampled_from(["Europe/Berlin", "Asia/Kathmandu", "Australia/Lord_Howe", "Etc/GMT+5"]))
def test_times_are_on_the_owners_clock(time, name):
    shown = datetime.fromtimestamp(time, ZoneInfo(name)).replace(tzinfo=None)
    assert wall_clock(np.array([time]), ZoneInfo(name))[0] == (shown - datetime(1970, 1, 1)).total_seconds()


def test_a_role_follows_from_the_id_and_the_secret_alone():
    ids = phone_ids(map(str, range(20_000)))
    roles = evaluators(ids, b"secret", 0.2)
    assert roles.mean() == pytest.approx(0.2, abs=0.015)
    assert (evaluators(ids[:0:-1], b"secret", 0.2) == roles[:0:-1]).all()
    assert (evaluators(ids, b"another", 0.2) & roles).mean() == pytest.approx(0.04, abs=0.01)
    assert not evaluators(ids, b"secret", 0).any()
