"""Several queries in one release give what each would alone."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings

from benchmarks.atlas_trials import TrialSums
from fedmoji.client.features import inputs
from fedmoji.client.training import linear
from fedmoji.common.capacity import Capacity
from fedmoji.common.features import SUMMARIES
from fedmoji.common.queries import atlas
from fedmoji.common.queries.bundle import Bundle, EvaluatorsBundle, Part, TrainersBundle
from fedmoji.common.queries.cohort import Size
from fedmoji.common.queries.own import Vector
from fedmoji.common.queries.scores import EmojiScores
from fedmoji.common.queries.trait import CONSTANT_INPUT
from fedmoji.common.timing import Schedule
from fedmoji.common.vocabulary import INDEX
from fedmoji.common.wire import unpack
from fedmoji.server.bundling import ask_together
from fedmoji.simulations import synthetic
from fedmoji.simulations.exact import ExactSums
from tests.people import JANUARY_2025, Person, answered, batch_of, cohorts, phones_of
from tests.queries.core import SCALING
from tests.queries.shared import BY_CLASS, RATE, SUMMARISED, USED


def with_rate(emoji_messages, messages=100):
    typed = ((JANUARY_2025, "😂"),) * emoji_messages + ((JANUARY_2025, "x"),) * (messages - emoji_messages)
    return batch_of(phones_of([Person("p", typed)]))


@settings(max_examples=15)
@given(cohorts)
def test_each_part_is_its_own_clipped_sum_whatever_fills_the_rest(people):
    batches = [batch_of(phones_of(people))]
    claims = {RATE: 0.5, atlas.Habits(clip_norm=0.7): 0.3, EmojiScores(): 0.2}
    for query, total in ask_together(ExactSums(batches), "all", claims, 1, filler=USED).items():
        assert query is USED or total.values == pytest.approx(TrialSums(batches).exact(query), abs=1e-6)


def test_each_part_has_the_noise_that_its_claim_would_buy():
    sums, claims = TrialSums([with_rate(0)]), {EmojiScores(clip_norm=3): 0.1, Size(): 0.3}
    found = ask_together(sums, "both", claims, 0.4)
    assert [rho for *_, rho in sums.asked] == [0.4]
    for query, rho in claims.items():
        assert found[query].sigma == pytest.approx(sums.sigma(rho) * query.clip_norm)
    scores = next(iter(found.values()))
    assert scores.values.std() == pytest.approx(scores.sigma, rel=0.1)


@pytest.mark.parametrize(("emoji_messages", "least", "most"), [(7, 0.85, 1), (20, 0.5, 0.85), (100, 0, 1e-6)])
def test_the_filler_takes_what_the_phone_has_left(emoji_messages, least, most):
    vectors = answered(Bundle(parts=(Part.of(RATE, 1),), filler=Part.of(USED, 1)), with_rate(emoji_messages))
    vector = vectors.weighted_sum(np.ones(1))
    assert np.linalg.norm(vector) == pytest.approx(1)
    assert least <= np.linalg.norm(vector[RATE.dimension :]) <= most


_SIZE, _TRAINERS = Part.of(Size(), 1), Part.of(BY_CLASS, 1)


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        (EvaluatorsBundle, {"parts": (_TRAINERS,)}),
        (Bundle, {"parts": (_TRAINERS,)}),
        (Bundle, {"parts": (_SIZE,), "filler": _TRAINERS}),
        (TrainersBundle, {"parts": (Part.of(Bundle(parts=(_SIZE,)), 1),)}),
        (Bundle, {"parts": (Part(kind="os.system", body=b"", weight=1),)}),
        (Bundle, {"parts": (Part(kind=_TRAINERS.kind, body=b"x", weight=1),)}),
    ],
    ids=["other role", "one role", "in the filler", "nested", "unknown", "garbled"],
)
def test_a_bundle_with_a_part_that_does_not_belong_is_refused(kind, fields):
    with pytest.raises(ValueError, match="validation error"):
        kind.decode(kind.model_construct(**fields).encode())


def test_a_bundle_names_its_parts_code_and_is_given_their_time():
    parts = [atlas.Pairs(emoji=(1, 2)), *(Vector(function=name, size=1) for name in "ab")]
    bundle, capacity = Bundle(parts=tuple(Part.of(each, 0.5) for each in parts)), Capacity(phones=100, emoji=10**5)
    assert bundle.code == ("a", "b")
    assert Schedule.of(bundle, capacity, None).fading == pytest.approx(
        sum(Schedule.of(each, capacity, None).fading for each in parts)
    )


@pytest.mark.parametrize("centre", [0, 0.075, 0.25])
def test_a_capped_rate_holds_the_whole_rate_and_a_lower_bound(centre):
    query = atlas.CappedRate(centre=centre, count_weight=0.3)
    for percent in range(0, 101, 4):
        vector = answered(query, with_rate(percent)).weighted_sum(np.ones(1))
        capped, excess, inner = vector[1:] / query.radius
        rate, floor = percent / 100, centre + query.reach * capped
        assert np.linalg.norm(vector) <= 1 + 1e-12
        assert floor + query.beyond * excess == pytest.approx(rate, abs=1e-12)
        assert floor == pytest.approx(rate) if rate <= query.cap else floor <= query.cap + 1e-12
        assert capped - inner >= capped**2 - 1e-12


def test_scores_are_fourth_roots_of_shares_at_length_one():
    ana = Person("Ana", ((JANUARY_2025, "😂" * 16 + "⚽"),), "male")
    vector = answered(BY_CLASS, batch_of(phones_of([ana, Person("silent", (), "female")]))).weighted_sum(np.ones(2))
    row, expected = len(INDEX) + 1, Counter()
    for emoji, score in (("😂", 2 / 5**0.5), ("⚽", 1 / 5**0.5)):
        expected |= {row + INDEX[emoji]: score, 3 * row + INDEX[emoji]: 0.3 * score**2}
    assert {at: vector[at] for at in np.flatnonzero(vector)} == pytest.approx({**expected, 2 * row - 1: 0.2})


def test_a_model_with_summaries_folds_into_one_layer():
    rows, summaries = inputs(synthetic.generate(np.arange(9)).histories), SUMMARISED.summaries
    sums, scale, constant = rows @ SUMMARIES, unpack(SCALING.scale), np.full(9, CONSTANT_INPUT)
    pooled = (sums - sums[:, -1:] * unpack(summaries.usual) - unpack(summaries.centre)) * unpack(summaries.scale)
    own = ((rows.toarray() - unpack(SCALING.centre)) * scale)[:, scale > 0]
    expected = np.column_stack([own, constant, pooled, constant]) @ unpack(SUMMARISED.weights).reshape(-1, 2)
    assert linear.logits(SUMMARISED, rows) == pytest.approx(expected)
