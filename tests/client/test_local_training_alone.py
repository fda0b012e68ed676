"""A phone's update follows from that phone alone, to the last bit, even where rounding errors grow."""

from functools import cache

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fedmoji.client.features import inputs
from fedmoji.client.local_training import updates
from fedmoji.client.phones import NOT_GIVEN
from fedmoji.common.queries.trait import TraitUpdate
from fedmoji.simulations import synthetic
from tests.queries.core import network

PHONES = 1100  # more than one block of 32 hidden units


@cache
def rows():
    return inputs(synthetic.generate(np.arange(PHONES)).histories)


def query(hidden, classes, steps):
    start, names = network(hidden, classes, spread=3), tuple(map(str, range(classes)))
    return TraitUpdate(classes=names, min_emoji_messages=1, network=start, local_steps=steps, learning_rate=100)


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
    together = updates(asked, rows(), labels, training)
    for phone in [*random.choice(np.flatnonzero(training), 3), PHONES - 1]:
        alone = updates(asked, rows()[[phone]], labels[[phone]], training[[phone]])
        own = together.weighted_sum(1.0 * (np.arange(PHONES) == phone))
        np.testing.assert_array_equal(own, alone.weighted_sum(np.ones(1)))
        assert together.squared_norms()[phone] == alone.squared_norms()[0]


@given(hidden=st.sampled_from([0, 5]), steps=st.sampled_from([1, 3]), labelled=st.booleans())
def test_phones_with_no_label_or_another_role_give_zeros(hidden, steps, labelled):
    labels = np.full(PHONES, 1 if labelled else NOT_GIVEN)
    asked = query(hidden, 2, steps)
    changes = updates(asked, rows(), labels, np.full(PHONES, not labelled))
    np.testing.assert_array_equal(changes.squared_norms(), np.zeros(PHONES))
    np.testing.assert_array_equal(changes.weighted_sum(np.ones(PHONES)), np.zeros(asked.dimension))
