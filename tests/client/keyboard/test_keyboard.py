from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedmoji.client.history import DAY
from fedmoji.client.keyboard import experts, memory
from fedmoji.client.keyboard.experts import Experts
from fedmoji.client.keyboard.keyboard import Keyboard
from fedmoji.client.keyboard.population import Population, date_rows
from fedmoji.client.keyboard.ranking import probabilities
from fedmoji.client.keyboard.typed import Typed
from fedmoji.client.readers.scanner import scan
from fedmoji.common.suggest_model import Layout, SuggestModel, Tables, weight_count
from fedmoji.common.wire import pack
from fedmoji.simulations import synthetic
from tests.people import JANUARY_2025, Person, cohorts, persons, phones_of, texts
from tests.queries.suggest import random_model

KEYBOARD = Keyboard(random_model())
COMMON = ("😂", "❤️", "😍", "👍", "😭", "🙏", "🎉", "🎄")
JULY, DECEMBER = JANUARY_2025 + 190 * DAY, JANUARY_2025 + 350 * DAY


def replayed(people):
    phones = phones_of(people)
    label, group = phones.shared["gender"].among(("female", "male")), phones.shared["language"].among(("en", "es"))
    return [[KEYBOARD.emoji[at] for at in row] for row in KEYBOARD.replay(phones.histories, label, group)]


def planted(emoji=COMMON, date="early", **cells):
    """An untrained keyboard, whose tables have strong lifts at each (row, emoji) given."""
    layout = Layout(emoji=emoji, classes=("female", "male"), groups=("en", "es"), date=date)
    lifts, shares = np.ones(layout.cells), 1 / np.arange(3, len(emoji) + 3)
    for table, (row, lifted) in cells.items():
        layout.tables(lifts)[table.removesuffix("_")][row, [emoji.index(each) for each in lifted.split()]] = 30
    tables = Tables(layout=layout, shares=pack(shares / shares.sum()), lifts=pack(lifts))
    return Keyboard(SuggestModel(tables=tables, weights=pack(np.zeros(weight_count(date)))))


def row(keyboard, typed=(), time=JULY, begun="", **given):
    history = phones_of([Person("owner", tuple(typed))]).histories
    return [emoji for emoji, _ in keyboard.suggest(history, time, scan(begun)[0], **given)]


@given(persons, st.data())
def test_changing_later_emoji_changes_no_earlier_suggestion(person, data):
    """Not even the row for the first emoji that differs, which may be in the middle of a message."""
    typed = [*person.typed, (JANUARY_2025 + 365 * DAY, "😂")]
    cut = data.draw(st.integers(0, len(typed) - 1))
    time, text = typed[cut]
    begun = text if cut == len(typed) - 1 else text + data.draw(texts)

    def future(first):
        later = [(time + pause, data.draw(texts)) for pause in (0, DAY)]
        return replace(person, typed=(*typed[:cut], (time, begun + first + data.draw(texts)), *later))

    same = sum(len(scan(text)[0]) for _, text in typed[:cut]) + len(scan(begun)[0]) + 1
    assert replayed([future("🦄")])[:same] == replayed([future("❤️")])[:same]


@given(cohorts)
def test_a_replay_of_many_is_the_replay_of_each(people):
    assert replayed(people) == [row for person in people for row in replayed([person])]


@given(cohorts)
def test_the_next_rows_of_many_are_the_suggestions_for_each(people):
    histories, label = phones_of(people).histories, np.arange(len(people)) % 3 - 1
    for at, row in enumerate(KEYBOARD.next_rows(histories, label, label[::-1])):
        own = histories.take(np.array([at]))
        alone = KEYBOARD.suggest(own, int(own.time.max(initial=0)) + 1, (), label[at], label[-1 - at])
        assert [KEYBOARD.emoji[each] for each in row] == [emoji for emoji, _ in alone]


@given(persons)
def test_a_replay_shows_what_the_keyboard_offered_at_the_time(person):
    person, offered = replace(person, gender="male", language=None), []
    for at, (time, text) in enumerate(person.typed):
        history, emoji = phones_of([replace(person, typed=person.typed[:at])]).histories, scan(text)[0]
        offered += [KEYBOARD.suggest(history, time, emoji[:depth], label=1) for depth in range(len(emoji))]
    assert replayed([person]) == [[emoji for emoji, _ in row] for row in offered]
    assert all(len({emoji for emoji, _ in row}) == 5 for row in offered)


@pytest.mark.parametrize("date", ["none", "early", "late"])
def test_the_blend_is_a_distribution(date):
    model, typed = random_model(date), Typed.of(synthetic.generate(np.arange(8)).histories, most=60)
    eight = Experts(Population.of(model.tables), typed, np.arange(8) % 3 - 1, np.arange(8) % 2)
    chances = probabilities(model.layers, eight.offers(np.arange(len(typed.emoji))))
    assert chances.min() >= 0
    np.testing.assert_allclose(chances.sum(axis=1), 1, rtol=1e-5)


def likeliest(histories):
    found, given = np.zeros((len(histories.emoji), 5)), np.zeros(len(histories), int)
    for chances in KEYBOARD.chances(histories, given, given, np.ones(len(found), bool)):
        found[chances.place] = np.sort(chances.values)[:, -5:]
    return found


def test_a_phones_probabilities_are_the_same_to_the_last_bit_in_any_company_and_nearly_so_in_parts(monkeypatch):
    histories, found = synthetic.generate(np.arange(12)).histories, []
    monkeypatch.setattr(memory, "STRIDE", 16)
    for at_once in (experts._AT_ONCE, 2**12):
        monkeypatch.setattr(experts, "_AT_ONCE", at_once)
        found.append(likeliest(histories))
        alone = [likeliest(histories.take(np.array([phone]))) for phone in range(len(histories))]
        np.testing.assert_array_equal(found[-1], np.vstack(alone))
    assert not np.array_equal(*found)
    np.testing.assert_allclose(*found, rtol=1e-4)


def test_an_empty_history_gets_the_order_of_the_population_or_of_the_owners_class_or_group():
    keyboard = planted(class_=(1, "🙏"), group=(0, "🎉"))
    assert row(keyboard) == row(keyboard, label=0, group=1) == list(COMMON[:5])
    assert row(keyboard, label=1) == ["🙏", *COMMON[:4]]
    assert row(keyboard, label=1, group=0) == ["🙏", "🎉", *COMMON[:3]]


def test_the_date_brings_up_its_emoji():
    keyboard = planted(month=(11, "🎄"))
    assert "🎄" in row(keyboard, time=DECEMBER)
    assert "🎄" not in row(keyboard, time=JULY)


def test_an_emoji_in_season_brings_up_the_others_of_its_season():
    keyboard, empty = planted(month=(11, "🎄 🎉")), phones_of([Person("owner")]).histories

    def chance(begun, time):
        return dict(keyboard.suggest(empty, time, scan(begun)[0])).get("🎉", 0)

    assert chance("🎄", DECEMBER) > 1.3 * chance("🙏", DECEMBER) > chance("🎄", JULY)


def test_a_model_with_no_date_ignores_it():
    keyboard, history = Keyboard(random_model("none")), phones_of([Person("owner", ((0, "😂⚽"),))]).histories
    assert keyboard.suggest(history, JULY) == keyboard.suggest(history, DECEMBER + 40_000)


def test_the_rows_of_a_date():
    friday_noon_in_march = JANUARY_2025 + (31 + 28 + 13) * DAY + 12 * 3600
    rows = date_rows(np.array([friday_noon_in_march]))
    assert {name: row.item() for name, row in rows.items()} == {"month": 2, "weekday": 4, "hour": 6}


def test_the_message_so_far_brings_up_what_goes_with_it():
    assert row(planted(after=(COMMON.index("🎄"), "🎉")), begun="x 🎄")[:2] in (["🎉", "🎄"], ["🎄", "🎉"])


def test_an_emoji_that_only_the_owner_uses_is_offered_however_long_the_phone_was_silent():
    typed = [(JANUARY_2025 + at * DAY, "🦔") for at in range(5)]
    assert row(planted(), typed)[0] == row(planted(), typed, time=2**32 - 1)[0] == "🦔"


def test_the_owners_own_sequences_are_learned():
    typed = [(JANUARY_2025 + at * DAY, text) for at, text in enumerate(["🔴⚪🔵", "🟢⚪🟠"] * 6)]
    assert [row(planted(), typed, begun=begun)[0] for begun in ("🔴", "🔴⚪", "🟢⚪")] == ["⚪", "🔵", "🟠"]


def test_a_model_from_another_unicode_release_keeps_its_emoji():
    unknown = "\U0001fbf0"
    assert row(planted((unknown, *COMMON)))[:2] == [unknown, "😂"]
