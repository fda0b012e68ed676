"""A phone's update follows from that phone alone, to the last bit, even where rounding errors grow."""

from functools import cache

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fedmoji.client.answers.registry import answer
from fedmoji.client.features import inputs
from fedmoji.client.phones import NOT_GIVEN
from fedmoji.simulations import synthetic
from tests.people import JANUARY_2025, Person, batch_of, phones_of
from tests.plain_network import updates
from tests.queries.core import network, update

PHONES = 600  # more than one block


@cache
def rows():
    return inputs(synthetic.generate(np.arange(PHONES)).histories)


def query(hidden, classes, steps):
    start, names = network(hidden, classes, spread=3), tuple(map(str, range(classes)))
    return update(start, steps, 100, classes=names)


@settings(max_examples=30, deadline=None)
@example(hidden=32, classes=2, steps=9, present=1.0, seed=0)
@given(
    hidden=st.sampled_from([0, 1, 3, 5, 32, 33]),
    classes=st.sampled_from([2, 3, 9]),
    steps=st.sampled_from([1, 2, 9]),
    present=st.floats(0.01, 1),
    seed=st.integers(0, 2**32),
)
def test_a_phone_gives_the_same_bits_alone_as_anywhere_in_a_batch(hidden, classes, steps, present, seed):
    random, asked = np.random.default_rng(seed), query(hidden, classes, steps)
    labels, training = random.integers(classes, size=PHONES), random.random(PHONES) < present
    training[-1] = True
    ids, chosen = synthetic.ids(PHONES), [*random.choice(np.flatnonzero(training), 3), PHONES - 1]
    together = updates(asked, rows(), np.where(training, labels, NOT_GIVEN), chosen, ids)
    for phone, vector, norm in zip(chosen, *together, strict=True):
        (alone,), (own_norm,) = updates(asked, rows()[[phone]], labels[[phone]], [0], ids[[phone]])
        np.testing.assert_array_equal(vector, alone)
        assert norm == own_norm


@given(hidden=st.sampled_from([0, 5]), steps=st.sampled_from([1, 3]), labelled=st.booleans())
def test_phones_with_no_label_or_another_role_give_zeros(hidden, steps, labelled):
    asked = update(network(hidden, spread=3), steps, 100)
    phones = phones_of([Person("a", ((JANUARY_2025, "😂"),), "male" if labelled else None)])
    for own, changes in answer(asked, batch_of(phones, evaluates=labelled).asked_of(asked.audience)):
        assert not changes.squared_norms().any()
        np.testing.assert_array_equal(changes.weighted_sum(np.ones(len(own))), np.zeros(asked.dimension))
