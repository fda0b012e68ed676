from collections import Counter
from statistics import mean, median

import numpy as np
from hypothesis import given

from fedmoji.client.features import features, inputs
from fedmoji.client.readers.scanner import scan
from fedmoji.common import lexicon
from fedmoji.common.vocabulary import EMOJI, INDEX
from tests.people import JANUARY_2025, Person, cohorts, phones_of


def test_a_history_worked_out_by_hand():
    texts = ["😂😂", "so ⚽", "❤️ or 😭😭😭", "nothing"]
    found = features(phones_of([Person("a", tuple((JANUARY_2025, text) for text in texts))]).histories)
    np.testing.assert_allclose(found.frequency[0], [3 / 4, 7 / 3, 4, 2, 1 / 3, 1 / 3, 1 / 3, 2 / 3, 2 / 3])
    np.testing.assert_allclose(found.sentiment[0], [3 / 7, 3 / 7, 2 / 3, 1 / 3, 1 / 3])
    assert found.preference[0, INDEX["😭"]] == 3 / 7


def slowly(person):
    scanned = [scan(text) for _, text in person.typed if scan(text)[0]]
    if not scanned:
        return [0] * (14 + len(EMOJI))
    lengths, typed = [len(emoji) for emoji, _ in scanned], [each for emoji, _ in scanned for each in emoji]
    patterns = [mean(bool(flags & 1 << bit) for _, flags in scanned) for bit in range(5)]
    moods = [(any(lexicon.POSITIVE[emoji]), any(lexicon.NEGATIVE[emoji])) for emoji, _ in scanned]
    counts = Counter(typed)
    return [
        *(len(scanned) / len(person.typed), mean(lengths), max(lengths), median(lengths), *patterns),
        *(counts[emoji] / len(typed) for emoji in range(len(EMOJI))),
        *(lexicon.POSITIVE[typed].mean(), lexicon.NEGATIVE[typed].mean()),
        *(mean(up for up, _ in moods), mean(down for _, down in moods), mean(up and down for up, down in moods)),
    ]


@given(cohorts)
def test_features_equal_a_slow_computation(people):
    found = features(phones_of(people).histories)
    together = np.hstack([found.frequency, found.preference.toarray(), found.sentiment])
    np.testing.assert_allclose(together, [slowly(person) for person in people])


@given(cohorts)
def test_inputs_are_as_small_as_the_bound_on_float_error_assumes(people):
    rows = inputs(phones_of(people).histories).toarray()
    assert rows.min() >= 0
    assert np.linalg.norm(rows, axis=1).max() < 1.3
