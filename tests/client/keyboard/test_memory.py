from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedmoji.client.history import DAY
from fedmoji.client.keyboard import memory
from fedmoji.client.keyboard.typed import Typed
from fedmoji.common.arrays import offsets
from fedmoji.common.suggest_model import HALF_LIVES
from fedmoji.common.vocabulary import EMOJI
from tests.people import JANUARY_2025, Person, phones_of

events = st.lists(
    st.tuples(st.integers(0, 2), st.integers(0, 4), st.integers(0, 60 * DAY), st.booleans()), min_size=1, max_size=40
)


@given(events, st.sampled_from([1, 3, 100]), st.booleans())
def test_counts_are_those_of_a_plain_loop_over_the_past(listed, stride, from_marks):
    context, kind, pause, wanted = np.array(listed).T
    contexts, time = [np.zeros_like(context), context], np.cumsum(pause)
    asked, until = np.union1d(np.flatnonzero(wanted), len(listed) - 1)[::-1], time - pause // 2
    with mock.patch.object(memory, "STRIDE", stride):
        counts = memory.Memory(contexts, kind, time, until).before(asked, 5, from_marks)

    expected = np.zeros((len(contexts), len(HALF_LIVES), len(asked), 5))
    for own, context in zip(expected, contexts, strict=True):
        for at, now in enumerate(asked):
            past = [then for then in range(now) if context[then] == context[now]]
            for uses, then in enumerate(reversed(past), 1):
                days = (until[now] - time[then]) / DAY
                own[:, at, kind[then]] += 0.5 ** (uses / HALF_LIVES[:, 0]) * 0.5 ** (days / HALF_LIVES[:, 1])
    by_expert = expected.reshape(-1, len(asked), 5)
    factors = 1 + np.arange(by_expert[..., 0].size, dtype=np.float32).reshape(len(by_expert), -1)
    for found, plain in [
        (counts.longest(), expected[0, -1]),
        (counts.totals(), expected.sum(axis=3)),
        (counts.of(kind[asked]), expected[:, :, np.arange(len(asked)), kind[asked]]),
        (counts.blended(factors), (factors[..., None] * by_expert).sum(axis=0)),
    ]:
        np.testing.assert_allclose(found, plain, rtol=2e-5, atol=1e-14)
        assert not found[plain == 0].any()


def test_a_count_that_has_faded_away_is_not_subnormal():
    kind, time = np.minimum(np.arange(400), 1), np.zeros(400, int)
    table = memory.Memory([time], kind, time, time).before(np.arange(400), 2).table
    assert table[-1, 0, 1] < 1e-18
    assert table[table > 0].min() > 1e-19


def typed_of(lengths):
    positions = np.arange(sum(lengths))
    return Typed(offsets(np.array(lengths)), positions, positions % 2, positions)


@given(st.lists(st.integers(1, 200), min_size=1, max_size=5), st.integers(1, 50))
def test_a_phones_sample_is_within_its_history_and_follows_from_its_length(lengths, count):
    typed = typed_of(lengths)
    samples = typed.spread(np.full(len(lengths), count)).reshape(-1, count) - typed.start[:-1, None]
    for length, sample in zip(lengths, samples, strict=True):
        assert sample.tolist() == typed_of([length]).spread(np.array([count])).tolist()
        assert 0 <= sample.min() <= sample.max() < length


def test_a_sample_as_long_as_the_history_is_all_of_it():
    assert typed_of([3, 500]).spread(np.array([3, 500])).tolist() == list(range(503))


def test_a_sample_does_not_fall_in_step_with_messages_of_two_emoji():
    typed = typed_of([2048])
    assert typed.depth[typed.spread(np.array([512]))].mean() == pytest.approx(0.5, abs=0.02)


def test_the_latest_emoji_stand_as_a_history_of_their_own():
    texts = {"a": ["😂⚽"], "b": ["🎉🎉", "🎄🦔⚽", "❤️"], "c": ["🎉"]}
    people = [Person(name, tuple(enumerate(own, JANUARY_2025))) for name, own in texts.items()]
    latest = Typed.of(phones_of(people).histories, np.array([1, 0]), most=3)
    assert [EMOJI[at] for at in latest.emoji] == ["🦔", "⚽", "❤️", "😂", "⚽"]
    assert (latest.start.tolist(), latest.depth.tolist()) == ([0, 3, 5], [0, 1, 0, 0, 1])
    assert (latest.time - JANUARY_2025).tolist() == [1, 1, 2, 0, 0]
