import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedmoji.common.plan import Trust
from fedmoji.simulations.tradeoff.advice import advice, smallest_epsilon
from fedmoji.simulations.tradeoff.grid import Grid
from fedmoji.simulations.tradeoff.sweep import FEDERATED, Point, Trial
from tests.simulations.tradeoff.results import results_of

EPSILONS = Grid.epsilons


def results(accuracies, free=0.8, majority=0.5):
    found = {
        Point(FEDERATED, Trust.DISTRIBUTED, epsilon, 1000): value
        for epsilon, value in zip(EPSILONS, accuracies, strict=True)
    }
    found[Point(FEDERATED, Trust.NONE, math.inf, 1000)] = free
    found[Point("majority guess", Trust.NONE, math.inf, 1000)] = majority
    measured = {Trial(point, repeat): {"trait": {"accuracy": found[point]}} for point in found for repeat in range(3)}
    return results_of(measured)


@pytest.mark.parametrize(
    ("accuracies", "words"),
    [
        ((0.6, 0.7, 0.79, 0.795, 0.81), "ε = 2 is the smallest"),
        ((0.8, 0.7, 0.75, 0.795, 0.8), "ε = 4 is the smallest"),
        ((0.6, 0.7, 0.75, 0.76, 0.78), "no ε up to 8"),
    ],
)
def test_the_recommendation_is_the_smallest_epsilon_from_which_on_one_point_is_lost_at_most(accuracies, words):
    assert words in advice(results(accuracies))[0]


def test_a_model_that_is_useless_without_privacy_earns_no_recommendation():
    assert "no ε can be recommended" in advice(results([0.51] * 5, free=0.51))[0]


@pytest.mark.parametrize(
    ("publishing", "value", "words"),
    [
        ((0, 0, 0, 0, 0), 0.002, "too noisy to publish even at ε = 8"),
        ((0, 0, 1, 2, 2), 0.002, "published in only some repeats even at ε = 8"),
        ((0, 3, 2, 3, 3), 0.002, "under half a point on average from ε = 4 (the worst repeat there by 0.10)"),
        ((3, 3, 3, 3, 3), 0.021, "still off by 2.00 points on average at ε = 8"),
    ],
)
def test_a_rate_is_recommended_only_where_every_repeat_published_it(publishing, value, words):
    unknown = {"emoji_message_rate_published": 0, "emoji_share_error": 1, "top_emoji_found": 0, "emoji_shown": 0}
    known = unknown | {"emoji_message_rate_published": 1, "emoji_message_rate_error": value - 0.001}
    measured = {
        Trial(Point(FEDERATED, Trust.DISTRIBUTED, epsilon, 1000), repeat): {
            "stats": known if repeat < count else unknown
        }
        for epsilon, count in zip(EPSILONS, publishing, strict=True)
        for repeat in range(3)
    }
    assert words in advice(results_of(measured))[0]


@given(st.lists(st.sampled_from([0.25, 0.75]), min_size=5, max_size=5))
def test_the_smallest_epsilon_agrees_with_trying_them_all(accuracies):
    expected = min((epsilon for at, epsilon in enumerate(EPSILONS) if min(accuracies[at:]) > 0.5), default=None)
    assert smallest_epsilon(results(accuracies), Trust.DISTRIBUTED, "accuracy", lambda value: value > 0.5) == expected
