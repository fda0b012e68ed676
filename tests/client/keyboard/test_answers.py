from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given

from fedmoji.client.keyboard.keyboard import Keyboard
from fedmoji.client.keyboard.typed import Typed
from fedmoji.common.queries.suggest import SuggestHits, TableCounts
from fedmoji.common.vocabulary import INDEX
from fedmoji.simulations import synthetic
from tests.people import JANUARY_2025, Person, answered, batch_of, persons, phones_of
from tests.queries.suggest import random_model

MODEL = random_model()
LAYOUT = MODEL.tables.layout
ANA = Person("Ana", ((JANUARY_2025, "😂😂❤️🦔😂"), (JANUARY_2025 + 35 * 86_400, "❤️")), "male", "fr")


def vector(query, phones):
    return answered(query, batch_of(phones)).weighted_sum(np.ones(len(phones)))


def test_the_tables_count_frequent_emoji_and_no_repeats():
    tables = LAYOUT.tables(vector(TableCounts(layout=LAYOUT), phones_of([ANA])) ** 2)

    def cells(name):
        return {(row, LAYOUT.emoji[column]): tables[name][row, column] for row, column in np.argwhere(tables[name])}

    assert cells("after") == pytest.approx({(0, "❤️"): 0.55})
    assert cells("month") == pytest.approx({(0, "😂"): 0.15 / 2, (0, "❤️"): 0.15 / 4, (1, "❤️"): 0.15 / 4})
    assert cells("class") == pytest.approx({(1, "😂"): 0.04, (1, "❤️"): 0.04})
    assert cells("group") == {}


def outcomes(phones):
    """By part and row, the shares of first, shown and missed, from a whole replay and a list of recent emoji."""
    keyboard, typed, not_given = Keyboard(MODEL), Typed.of(phones.histories), np.array([-1])
    rows = [
        [INDEX[keyboard.emoji[at]] for at in row] for row in keyboard.replay(phones.histories, not_given, not_given)
    ]
    counts, recent = np.zeros((3, 2, 3)), []
    for number, (emoji, depth, row) in enumerate(zip(typed.emoji, typed.depth, rows, strict=True)):
        for which, shown in enumerate((row, recent)):
            counts[:, which, 0 if shown[:1] == [emoji] else 1 if emoji in shown else 2] += [1, depth == 0, number < 20]
        recent = [emoji, *(other for other in recent if other != emoji)][:5]
    return (counts / np.maximum(counts.sum(axis=2, keepdims=True), 1)).ravel()


@given(persons)
def test_hits_are_those_of_a_replay(person):
    phones = phones_of([replace(person, gender=None, language=None)])
    np.testing.assert_allclose(vector(SuggestHits(model=MODEL, by_part=True), phones), outcomes(phones))


def test_a_long_history_is_scored_on_a_sample_that_agrees_with_all_of_it():
    phones = synthetic.generate(np.arange(100))
    long = phones.take(np.flatnonzero(Typed.of(phones.histories).lengths > 1000)[:1])
    long = replace(long, shared=phones_of([Person("nothing given")]).shared)
    np.testing.assert_allclose(vector(SuggestHits(model=MODEL, by_part=True), long), outcomes(long), atol=0.07)
