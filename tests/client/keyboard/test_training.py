from dataclasses import replace

import numpy as np
import pytest

from fedmoji.client.keyboard import training
from fedmoji.client.keyboard.experts import Experts
from fedmoji.client.keyboard.population import Population
from fedmoji.client.keyboard.ranking import probabilities
from fedmoji.client.keyboard.typed import Typed
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.queries.suggest import SuggestUpdate
from fedmoji.common.suggest_model import SuggestModel
from fedmoji.common.wire import pack, unpack
from fedmoji.simulations import synthetic
from tests.people import JANUARY_2025, Person, batch_of, phones_of
from tests.queries.suggest import random_model

TWELVE = Person("a", tuple((JANUARY_2025 + 4_000_000 * at, text) for at, text in enumerate(["😂⚽😂", "❤️🦔⚽"] * 2)))


def changes(query, batch):
    rows = np.zeros((len(batch), query.dimension))
    for phones, own in training.changes(query, batch):
        rows[phones] = own
    return rows


@pytest.mark.parametrize(
    ("date", "spread", "steps", "examples"), [("early", 0.5, 3, 12), ("late", 3, 100, 36), ("none", 3, 1, 96)]
)
def test_phones_at_once_train_as_one_at_a_time_to_the_last_bit(date, spread, steps, examples):
    """Many long steps would blow up any difference in rounding, and one phone would then move another's vector."""
    query = SuggestUpdate(model=random_model(date, spread), examples=examples, local_steps=steps, learning_rate=2)
    phones = synthetic.generate(np.arange(45))
    together = changes(query, batch_of(phones))
    alone = [changes(query, batch_of(phones.take(np.array([phone]))))[0] for phone in range(len(phones))]
    moved, messages = together.any(axis=1), phones.histories.emoji_messages
    assert (moved[messages > 3].all(), moved[messages == 0].any()) == (True, False)
    np.testing.assert_array_equal(together, alone)


@pytest.mark.parametrize("date", ["none", "early", "late"])
def test_two_steps_follow_the_slope_of_the_keyboards_own_surprise(date):
    model, phones = random_model(date), phones_of([TWELVE])
    experts = Experts(Population.of(model.tables), Typed.of(phones.histories), np.array([-1]), np.array([-1]))

    def descended(weights, positions):
        offers = experts.offers(positions)

        def surprise(weights):
            layers = SuggestModel(tables=model.tables, weights=pack(weights)).layers
            chances = probabilities(layers, offers).astype(float)
            return -np.log(chances[np.arange(len(positions)), experts.column[positions]] + 1e-4).mean()

        nudges = 0.01 * np.eye(len(weights))
        return (
            weights - 0.5 * np.array([surprise(weights + nudge) - surprise(weights - nudge) for nudge in nudges]) / 0.02
        )

    start = unpack(model.weights)
    expected = descended(descended(start, np.arange(0, 12, 2)), np.arange(1, 12, 2)) - start
    query = SuggestUpdate(model=model, examples=12, local_steps=2, learning_rate=0.5)
    assert np.abs(expected).max() > 0.01
    np.testing.assert_allclose(changes(query, batch_of(phones))[0], expected, atol=1.5e-4)


def test_examples_are_not_kept_across_other_tables_labels_or_roles():
    def update(model):
        return SuggestUpdate(model=model, examples=12, local_steps=1, learning_rate=1)

    def fresh(query, batch):
        return changes(query, replace(batch, histories=batch.histories.take(np.arange(len(batch)))))

    first, other = update(random_model()), update(random_model(emoji=("⚽", "🦔", "😂", "🎉", "🎄")))
    batch = batch_of(phones_of([replace(TWELVE, gender="male")])).asked_of(Audience.TRAINERS)
    relabelled = replace(batch, labels=phones_of([replace(TWELVE, gender="female")]).shared)
    asked = [
        (first, batch),
        (other, batch),
        (other, relabelled),
        (other, replace(relabelled, evaluates=np.ones(1, bool))),
    ]
    answers = [changes(query, batch) for query, batch in asked]
    assert len({answer.tobytes() for answer in answers}) == len(asked)
    np.testing.assert_array_equal(answers, [fresh(query, batch) for query, batch in asked])
