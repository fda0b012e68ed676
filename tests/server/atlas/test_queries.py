import numpy as np
import pytest
from hypothesis import example, given, settings
from pydantic import ValidationError

from fedmoji.common.queries import atlas
from fedmoji.common.vocabulary import EMOJI, INDEX
from tests.people import JANUARY_2025, Person, answered, batch_of, cohorts, phones_of
from tests.queries.atlas import EXAMPLES

_MONTHS = [JANUARY_2025 + 31 * 86_400 * month for month in range(12)]
EXTREMES = [
    Person("nothing"),
    Person("one emoji", tuple((time, "😂") for time in [0, *_MONTHS, 2**32 - 1]), "female", "en"),
    Person("one pair", ((JANUARY_2025, "😂❤️"),), "male", "es"),
    Person("half", tuple((time, text) for time in _MONTHS for text in ("😂😭", "no")), "other"),
    Person("every emoji", ((JANUARY_2025, " ".join(EMOJI)), (JANUARY_2025, " ".join(EMOJI[:20])))),
    Person("endless", ((JANUARY_2025, "😂" * 5000),)),
]


@settings(max_examples=15)
@given(cohorts)
@example(EXTREMES)
def test_no_history_passes_a_bound_and_the_stated_norm_is_the_real_one(people):
    batch = batch_of(phones_of(people))
    for query in EXAMPLES:
        vectors = answered(query, batch)
        norms = [np.linalg.norm(vectors.weighted_sum(alone)) for alone in np.eye(len(people))]
        assert np.sqrt(vectors.squared_norms()) == pytest.approx(norms)
        assert max(norms) <= query.bound * (1 + 1e-12)


@pytest.mark.parametrize("query", [atlas.Rate(), atlas.Sentiment(), atlas.EmojiShares(), atlas.Hours()])
def test_bounds_are_reached_so_no_noise_is_wasted(query):
    assert answered(query, batch_of(phones_of(EXTREMES))).squared_norms().max() == pytest.approx(query.bound**2)


def test_a_pair_weighs_the_same_whichever_emoji_are_chosen():
    batch = batch_of(phones_of([Person("p", ((JANUARY_2025, "❤️😂😭"), (JANUARY_2025, "😂😭")))]))
    two = tuple(sorted(INDEX[emoji] for emoji in ("❤️", "😂")))
    few, more = (
        answered(atlas.Pairs(emoji=chosen), batch).weighted_sum(np.ones(1)) for chosen in (two, (*two, INDEX["😭"]))
    )
    assert few[0] == more[0] == more[2] / 2 > 0


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        (atlas.Pairs, {"emoji": (3, 3)}),
        (atlas.Pairs, {"emoji": (len(EMOJI),)}),
        (atlas.EverUsed, {"emoji": tuple(range(1000))}),
        (atlas.RateOverTime, {"edges": (5, 4)}),
        (atlas.Presence, {"edges": tuple(range(1000))}),
        (atlas.Rate, {"class_part": 0.7, "group_part": 0.7}),
        (atlas.SharesOverTime, {"edges": tuple(range(241)), "groups": tuple("abcdefgh"), "group_part": 1}),
    ],
)
def test_a_query_out_of_bounds_is_refused(kind, fields):
    with pytest.raises(ValidationError):
        kind(**fields)
