from zoneinfo import ZoneInfo

import numpy as np

from fedmoji.client.history import histories_of
from fedmoji.client.keyboard.keyboard import Keyboard
from fedmoji.client.keyboard.owners import Owners
from fedmoji.client.messages import Messages
from fedmoji.common.arrays import offsets, owners
from tests.people import JANUARY_2025
from tests.queries.suggest import random_model

KEYBOARD, ZONE = Keyboard(random_model()), ZoneInfo("Europe/Madrid")


def chatting(count):
    """Three people, of whom one uses few kinds of emoji and one many."""
    random = np.random.default_rng(0)
    user, starts = random.integers(3, size=count), offsets(random.integers(4, size=count))
    emoji = random.integers(np.array([4, 40, 400])[user[owners(starts)]])
    time = JANUARY_2025 + np.cumsum(random.integers(20_000, size=count))
    messages = Messages(("a", "b", "c"), user, time, np.zeros(count, int), starts, emoji)
    return Owners(messages, ZONE, np.array([0, 1, -1]), np.array([-1, 0, 1]))


def test_a_replay_in_time_order_has_the_rows_of_each_whole_history():
    people = chatting(4000)
    messages, parts = people.messages, list(people.replay(KEYBOARD))
    user, time, typed, rows = (
        np.concatenate(column) for column in zip(*(vars(part).values() for part in parts), strict=True)
    )

    message = owners(messages.emoji_start)
    np.testing.assert_array_equal([user, time, typed], [messages.user[message], messages.time[message], messages.emoji])
    whole = KEYBOARD.replay(histories_of(messages, ZONE), people.label, people.group)
    np.testing.assert_array_equal(rows[np.argsort(user, kind="stable")], whole)


def test_the_first_rows_come_before_the_rest_is_worked_on():
    people, done = chatting(10_000), []
    replay = people.replay(KEYBOARD, lambda stage, count, total: done.append(count / total))
    assert len(next(replay).typed) > 0
    assert done[-1] < 0.1
    list(replay)
    assert (done[-1], done) == (1, sorted(done))
