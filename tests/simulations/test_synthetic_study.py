"""The calibration, at the study's own size. The population is frozen, so nothing here fails by chance."""

import math
from collections import Counter

import numpy as np
import pytest

from fedmoji.common.lexicon import FACE
from fedmoji.common.vocabulary import EMOJI, INDEX
from fedmoji.simulations import synthetic
from fedmoji.simulations.synthetic import study


def test_the_population_has_the_studys_figures():
    # One test, so that workers that share the suite do not each generate the population.
    found = study.measure(synthetic.batches(study.USERS))

    assert found.messages == pytest.approx(study.MESSAGES, rel=0.01)
    assert found.kinds == study.KINDS
    assert found.women == pytest.approx(study.WOMEN, abs=0.005)
    assert found.women_among_most_active == pytest.approx(study.WOMEN_AMONG_MOST_ACTIVE, abs=0.005)
    assert found.bands * study.USERS == pytest.approx(list(study.BANDS.values()), rel=0.1)
    assert 1 - found.bands[0] == pytest.approx(0.839, abs=0.005)
    assert found.over_5_percent == pytest.approx(study.OVER_5_PERCENT, abs=0.005)

    for name, (women, men) in study.SHARES.items():
        for shares in (found.pooled[name], found.personal[name]):
            assert shares == pytest.approx([women, men], rel=0.02), name
            assert 0.6 < (shares[0] - shares[1]) / (women - men) < 2, name

    assert found.top(0)[0] == found.top(1)[0] == "😂"
    assert len(set(found.top(0)) & set(found.top(1))) == 8

    telling = [EMOJI[index] for index in np.argsort(-found.information)]
    assert telling[:3] == list(study.TELLING)
    assert tuple(telling[:10]) == synthetic.TELLING
    for emoji, (information, women) in study.TELLING.items():
        assert found.information[INDEX[emoji]] == pytest.approx(information, rel=0.03)
        assert found.women_among_users[INDEX[emoji]] == pytest.approx(women, abs=0.005)
    for emoji in synthetic.LEANING_MALE:
        assert found.women_among_users[INDEX[emoji]] < 0.4

    shares = np.sort(found.typed.sum(axis=0))[::-1] / found.typed.sum()
    assert shares[:10].sum() > 0.4
    assert 0.005 < shares[356:].sum() < 0.05


def test_the_measurement_equals_a_count_by_hand():
    phones = synthetic.generate(np.arange(400))
    found = study.measure(synthetic.batches(400, 150))
    people = []
    for phone, gender in enumerate(phones.shared["gender"].among(synthetic.CLASSES)):
        history = phones.histories.take(np.array([phone]))
        if gender >= 0:
            rate = len(history.time) / (len(history.time) + history.plain_count.sum())
            people.append((gender, rate, history.emoji.tolist()))

    men = [(rate, typed) for gender, rate, typed in people if gender == 1]
    assert found.over_5_percent[1] == pytest.approx(np.mean([rate > 0.05 for rate, _ in men]))
    assert found.personal["messages with emoji"][1] == pytest.approx(np.mean([rate for rate, _ in men]))
    assert found.personal["faces"][1] == pytest.approx(np.mean([FACE[t].mean() for _, t in men if t]))
    assert found.pooled["faces"][1] == pytest.approx(FACE[[e for _, typed in men for e in typed]].mean())

    def entropy(values):
        return -sum(n / len(values) * math.log(n / len(values)) for n in Counter(values).values())

    genders, used = [p[0] for p in people], [INDEX["🎉"] in p[2] for p in people]
    information = entropy(genders) + entropy(used) - entropy(list(zip(genders, used, strict=True)))
    assert found.information[INDEX["🎉"]] == pytest.approx(information)
