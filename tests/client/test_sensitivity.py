"""For every query, one phone moves a node's rounded sum by no more than the noise is sized for."""

import importlib
import pkgutil

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings

from fedmoji.client.answers.registry import KINDS, answer, answers
from fedmoji.client.contribution import rounded_sum
from fedmoji.client.vectors import Rows
from fedmoji.common.privacy import grid
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.queries.base import Query
from fedmoji.common.vocabulary import EMOJI
from fedmoji.simulations import synthetic
from tests import queries
from tests.people import JANUARY_2025, Person, batch_of, cohorts, persons, phones_of, with_invented_words
from tests.queries.core import CODE

EXAMPLES = [
    example
    for module in pkgutil.iter_modules(queries.__path__)
    for example in importlib.import_module(f"{queries.__name__}.{module.name}").EXAMPLES
]
every_query = pytest.mark.parametrize("query", EXAMPLES, ids=lambda query: type(query).__name__)

EXTREMES = [
    Person("only a label", (), "female", "en"),
    Person("no emoji", ((JANUARY_2025, "hi"),), "male", "en"),
    Person("one emoji", ((JANUARY_2025, "😂"),), "male"),
    Person("a flood", ((JANUARY_2025, "😂" * 70_000),), "female", "es"),
    Person("all at once", ((JANUARY_2025, " ".join(EMOJI)),), "female", "en"),
    Person("all in turn", tuple((JANUARY_2025 + 16_000 * at, f"{e}❤️x😂") for at, e in enumerate(EMOJI)), "male", "en"),
    Person(
        "wordy", tuple((JANUARY_2025 + at, f"lol happy pizza {at} moon 😂🍕 so happy ❤️") for at in range(300)), "male"
    ),
    Person("both ends of time", ((0, "❤️😭"), (1, "x"), (2**32 - 2, "x"), (2**32 - 1, "😭❤️")), "female"),
]
OTHERS = [
    Person(
        f"other {n}", tuple((JANUARY_2025 + 9_000_000 * at, "😂❤️ x pizza ⚽"[n % 2 :]) for at in range(n)), gender, "en"
    )
    for n, gender in enumerate(["female", "male", "male", None])
]


def total(query, phones):
    return rounded_sum(query, [batch_of(phones, query.audience is Audience.EVALUATORS, CODE)])


def distance(first, second):
    return np.linalg.norm((first - second).view(np.int64).astype(float))


@pytest.fixture(scope="module")
def neighbours():
    """Without the person, with their phone empty, and with each extreme history in it."""
    cohort = [[], [Person("empty")], *([person] for person in EXTREMES)]
    return [phones_of([*OTHERS[:2], *middle, *OTHERS[2:]], words=True) for middle in cohort]


@pytest.fixture(autouse=True)
def no_answer_fails(caplog, request):
    yield
    if "failing" not in request.node.name:
        assert not caplog.get_records("call")


def test_every_kind_that_a_node_answers_has_an_example():
    installed = {name for name, kind in KINDS.items() if kind.__module__.startswith("fedmoji.common.")}
    assert installed
    assert installed <= {type(example).__name__ for example in EXAMPLES}


@every_query
def test_extreme_phones_stay_within_the_sensitivity(query, neighbours):
    deleted, empty, *extremes = (total(query, phones) for phones in neighbours)
    assert distance(deleted, empty) <= np.sqrt(query.dimension), "an empty phone must pass for no phone"
    for extreme in extremes:
        assert max(distance(extreme, empty), distance(extreme, deleted)) <= grid.sensitivity(query.dimension)


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(others=cohorts, person=persons)
def test_any_phone_stays_within_the_sensitivity(others, person):
    without, with_person = phones_of(others, words=True), phones_of([person, *others], words=True)
    for query in EXAMPLES:
        assert distance(total(query, with_person), total(query, without)) <= grid.sensitivity(query.dimension)


@pytest.fixture(scope="module")
def together_and_alone():
    phones = with_invented_words(synthetic.generate(np.arange(12)))
    return phones, [phones.take(np.array([phone])) for phone in range(len(phones))]


@every_query
def test_phones_in_a_batch_answer_as_they_would_alone(query, together_and_alone):
    together, alone = together_and_alone
    one_by_one = rounded_sum(query, [batch_of(phone, query.audience is Audience.EVALUATORS, CODE) for phone in alone])
    assert np.abs((total(query, together) - one_by_one).view(np.int64)).max() <= 1


@every_query
def test_the_norm_that_is_clipped_is_the_norm_of_what_is_summed(query, together_and_alone):
    batch = batch_of(together_and_alone[0], query.audience is Audience.EVALUATORS, CODE).asked_of(query.audience)
    parts = list(answer(query, batch))
    assert parts
    for phones, vectors in parts:
        summed = [np.sum(vectors.weighted_sum(weights) ** 2) for weights in np.eye(len(phones))]
        np.testing.assert_allclose(vectors.squared_norms(), summed, rtol=1e-9, atol=1e-300)


@pytest.mark.parametrize("query", [q for q in EXAMPLES if q.audience is not Audience.EVERYONE], ids=lambda q: "")
def test_a_release_reads_nothing_of_the_other_role(query, together_and_alone):
    other_role = batch_of(together_and_alone[0], query.audience is Audience.TRAINERS, CODE)
    assert not rounded_sum(query, [other_role]).any()


class Fragile(Query):
    """Fails in its own way for phones with one, two and three messages."""

    @property
    def dimension(self):
        return 2


@answers(Fragile)
def fragile(query, batch):
    messages = batch.histories.messages
    if (messages == 1).any():
        raise ValueError("a secret")
    return Rows(np.column_stack([np.choose(messages, [3, 0, np.nan, np.inf, 30]), np.full(len(batch), 4)]))


def test_a_failing_phone_gives_zeros_and_changes_no_other():
    phones = phones_of([Person(str(count), ((JANUARY_2025, "x"),) * count) for count in (0, 1, 2, 3, 4, 1)])
    clipped = np.array([3, 4]) + 10 * np.array([30, 4]) / np.hypot(30, 4)
    np.testing.assert_allclose(grid.from_grid(total(Fragile(clip_norm=10), phones), 10), clipped, atol=1e-7)
