"""The generator's contract: a phone depends on its index alone, and is a valid history."""

import hashlib
import subprocess
import sys
from dataclasses import fields
from datetime import UTC, date, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedmoji.client.history import DAY
from fedmoji.client.phones import phone_ids
from fedmoji.client.readers.scanner import scan
from fedmoji.common.arrays import owners
from fedmoji.common.vocabulary import EMOJI, INDEX
from fedmoji.simulations import synthetic
from fedmoji.simulations.synthetic import chance, tables
from fedmoji.simulations.synthetic.chance import branch, uniform
from fedmoji.simulations.synthetic.tastes import tastes
from fedmoji.simulations.synthetic.year import EMOJI_MESSAGES_BEFORE_HOUR, MESSAGES_BY_HOUR, second_after

FROZEN = "ac597f82725efa3d"


def attributes(phones):
    return [
        phones.shared[synthetic.LABEL].among(synthetic.CLASSES).tolist(),
        phones.shared[synthetic.GROUP].among(synthetic.GROUPS).tolist(),
    ]


@pytest.fixture(scope="module")
def phones():
    return synthetic.generate(np.arange(1000))


def test_the_population_is_frozen(phones):
    """Published figures are measured on these phones. Emoji are spelled out, as their indices may shift."""
    histories = phones.histories
    digest = hashlib.sha256(repr(attributes(phones)).encode())
    digest.update(" ".join(EMOJI[index] for index in histories.emoji.tolist()).encode())
    for field in fields(histories):
        if field.name != "emoji":
            digest.update(getattr(histories, field.name).astype("<i8").tobytes())
    assert digest.hexdigest()[:16] == FROZEN


@given(st.lists(st.integers(0, 999), max_size=30))
def test_a_phone_is_the_same_in_any_company(phones, indices):
    indices = np.array(indices, np.int64)
    alone, among_all = synthetic.generate(indices), phones.take(indices)
    assert alone.histories == among_all.histories
    assert alone.ids.tolist() == among_all.ids.tolist()
    assert attributes(alone) == attributes(among_all)


def test_batches_and_ids_cover_the_first_phones(phones):
    batches = list(synthetic.batches(250, 100))
    assert [len(batch) for batch in batches] == [100, 100, 50]
    assert batches[2].histories == phones.histories.take(np.arange(200, 250))
    assert synthetic.ids(1000).tolist() == phones.ids.tolist()
    assert phones.ids[42] == phone_ids(["synthetic-000042"])[0]


@given(st.lists(st.integers(0, 2**40), min_size=1, max_size=10))
def test_any_index_gives_a_valid_history(indices):
    histories = synthetic.generate(np.array(indices)).histories
    first, last = ((day - date(1970, 1, 1)).days for day in synthetic.PERIOD)
    assert histories.between(first, last) == histories
    assert (histories.messages > 0).all()
    assert (histories.plain_count > 0).all()
    assert (np.diff(histories.emoji_start) > 0).all()
    assert (np.diff(histories.phone_of_message() * 2**32 + histories.time) >= 0).all()
    assert (np.diff(owners(histories.plain_start) * DAY + histories.plain_day) > 0).all()


def test_the_written_text_has_each_messages_emoji_and_pattern(phones):
    messages, histories = tables.rows_of(np.arange(100)).messages, phones.histories.take(np.arange(100))
    texts = [row.split(",")[2] for row in messages.to_pybytes().decode().splitlines() if not row.isascii()]
    emoji = np.split(histories.emoji, histories.emoji_start[1:-1])
    expected = [(typed.tolist(), pattern) for typed, pattern in zip(emoji, histories.pattern, strict=True)]
    assert [scan(text) for text in texts] == expected


def test_the_rows_are_those_that_a_plain_loop_writes():
    indices, expected = np.array([1_000_000, 7, 3, 11]), []
    phones = synthetic.generate(indices)
    knots = np.concatenate(([0], np.cumsum(MESSAGES_BY_HOUR))) / MESSAGES_BY_HOUR.sum()
    for at, index in enumerate(indices):
        history = phones.histories.take(np.array([at]))
        days = history.plain_day.astype(int).repeat(history.plain_count)
        seconds = np.interp(uniform(branch(phones.ids[[at]], np.arange(len(days)))), knots, 3600 * np.arange(25))
        times = [(time, False) for time in history.time.tolist()] + [(t, True) for t in days * DAY + seconds // 1]
        for time, is_plain in sorted(times):
            expected.append((synthetic.user_id(index), f"{datetime.fromtimestamp(time, UTC):%F %T}", is_plain, ""))
    rows = tables.rows_of(indices)
    cells = (row.split(",") for row in rows.messages.to_pybytes().decode().splitlines())
    assert [(user, time, text == "lorem ipsum", mark) for user, time, text, mark in cells] == expected
    assert rows.message_count == len(expected) > 1000


def test_every_emoji_that_can_be_drawn_reads_back_beside_itself():
    for index in set(tastes().urns.emoji.tolist()):
        assert scan(f"{EMOJI[index]} {EMOJI[index]}")[0] == [index, index]


def test_a_newer_emoji_package_changes_nothing():
    program = """
import sys, emoji, numpy
for code in range(int(sys.argv[1])):
    emoji.EMOJI_DATA[chr(0x2C00 + code)] = {"en": ":new:", "status": emoji.STATUS["fully_qualified"], "E": 99}
from fedmoji.common.vocabulary import EMOJI
from fedmoji.simulations.synthetic import generate
print(len(EMOJI), ascii([EMOJI[index] for index in generate(numpy.arange(200)).histories.emoji]))
"""
    size, typed = subprocess.check_output([sys.executable, "-c", program, "40"], text=True).split(" ", 1)
    assert int(size) == len(EMOJI) + 40
    today = synthetic.generate(np.arange(200)).histories.emoji
    assert typed.strip() == ascii([EMOJI[index] for index in today])


def test_the_words_are_splitmix64s():
    state, expected = 1234567, []
    for _ in range(5):
        state = (state + 0x9E3779B97F4A7C15) % 2**64
        word = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
        expected.append(word ^ word >> 31)
    assert chance.branch(np.array([1234567], np.uint64), np.arange(5)).tolist() == expected


def test_each_urn_keeps_to_its_own_emoji_and_weights():
    urns = chance.Urns.of([{"😂": 3, "🎉": 1}, {"⚽": 0.2}, {"🎂": 1, "😂": 1}])
    evenly = np.append(np.arange(1024, dtype=np.uint64) << np.uint64(54), np.uint64(2**64 - 1))
    for number, expected in enumerate([{"😂": 768, "🎉": 257}, {"⚽": 1025}, {"🎂": 512, "😂": 513}]):
        drawn = np.bincount(urns.draw(np.full(len(evenly), number), evenly), minlength=len(EMOJI))
        assert {emoji: drawn[INDEX[emoji]] for emoji in expected} == expected


def test_the_tables_find_what_a_search_finds():
    words, urns = branch(np.zeros(1, np.uint64), np.arange(200_000)), tastes().urns
    urn = np.arange(len(words)) % (urns.ends[-1] >> 32)
    searched = np.searchsorted(urns.ends, urn << 32 | (words >> np.uint64(32)).astype(np.int64), "right")
    np.testing.assert_array_equal(urns.draw(urn, words), urns.emoji[searched])

    knots = EMOJI_MESSAGES_BEFORE_HOUR
    messages = np.concatenate([uniform(words) * knots[-1], knots[:-1], knots[1:] - 0.01])
    seconds = np.interp(messages, knots, 3600 * np.arange(len(knots)))
    np.testing.assert_array_equal(second_after(messages), seconds.astype(int))
