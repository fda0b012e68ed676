"""Intervals hold and tests keep their level, over seeded samples of a population."""

import numpy as np
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fedmoji as fm
from benchmarks.question_trials import Sampler, in_every_class
from fedmoji.server.figures import Ratios
from fedmoji.server.questions.inference import holm

GENDER, COIN = fm.Label("gender", ["female", "male"]), fm.Label("coin", ["heads", "tails"])
AGE, PET = fm.Label("age", bins=[16, 30, 50, 80]), fm.Label("pet", ["cat", "dog"])
HALVES, TRIALS = ["2025-01:2025-06", "2025-07:2025-12"], 250


@pytest.fixture(scope="module")
def parts():
    return fm.Phones.synthetic(1200).parts()


def shares(counts, what):
    return {kind: counts[kind, what] / counts[kind, "known"] for kind, key in counts if key == "known"}


@pytest.mark.parametrize(
    ("question", "sigma"),
    [
        (fm.Used("hearts", by=GENDER, periods=HALVES), 0.3),
        (fm.Share("faces", by=GENDER, periods=HALVES), 8),
        (fm.Share("😂", by=[AGE, GENDER]), 3),
        (fm.Rate(by=[GENDER, AGE]), 1),
        (fm.Histogram(fm.Rate(), [0.02, 0.1]), 5),
    ],
    ids=lambda each: getattr(each, "kind", each),
)
def test_both_intervals_hold_95_times_in_100_and_are_not_much_wider(parts, question, sigma):
    counts = Sampler(parts, question).tally(2000, sigma, TRIALS)
    assert min(counts[kind, "known"] for kind, _ in counts) >= TRIALS
    for what in ("noise", "sampling"):
        assert all(0.915 < share < 0.995 for share in shares(counts, what).values()), (what, shares(counts, what))


@pytest.mark.parametrize("bound", [0, 1])
def test_a_mean_that_noise_carries_far_past_a_bound_does_not_seem_exact(bound):
    total = np.array([-20.0, 120.0])[[bound]]  # of 100 people, with a σ of 5
    means = Ratios.of(total, 100.0, 25.0, 0.0, 0.0, 0.0).means()
    assert means.value == bound
    assert 0.09 < means.high - means.low <= means.population_high - means.population_low < 0.11


def test_the_intervals_of_quantiles_hold(parts):
    counts = Sampler(parts, fm.Quantiles(fm.Share("faces"), [0.2, 0.5])).tally(1000, 3, 100)
    assert counts["quantile", "known"] == 200
    assert min(counts["quantile", "noise"], counts["quantile", "sampling"]) >= 188


def test_a_label_that_makes_no_difference_is_seldom_found_to(parts):
    compare = [fm.Difference(COIN), fm.Difference(COIN, adjusted_for=GENDER), fm.DifferenceInDifferences(COIN)]
    question = fm.Share("😂", by=[GENDER, COIN], periods=HALVES, compare=compare)
    counts = Sampler(in_every_class(parts, COIN.name, COIN.classes), question).tally(1000, 2, TRIALS)
    rejected = shares(counts, "rejected")
    assert all(0.01 < share < 0.06 for kind, share in rejected.items() if kind != "mean"), rejected


@pytest.mark.parametrize(("later", "planned"), [("🙂🎂", True), ("🙂🎂", False), ("🎂🙂", True)])
def test_a_change_allows_for_the_same_people_being_in_both_periods(later, planned):
    """Whoever types 🎂 in one year does not in the other, or else nearly always does."""
    first, second = ["🎂", "🙂"] * 10, [*later] * 9 + ["🙂", "🎂"]
    messages = pandas.DataFrame({"user": [*range(20)] * 2, "time": ["2023-01-01"] * 20 + ["2024-01-01"] * 20})
    phones = fm.Phones.from_frames(messages.assign(text=first + second))
    sampler = Sampler(phones.parts(), fm.Used("🎂", periods=[2023, 2024], compare=fm.Change() if planned else []))
    totals = sampler.random.poisson(50, (TRIALS, 20)) @ sampler.rows
    noisy = totals + sampler.random.normal(0, 1, totals.shape)
    changes = pandas.concat(sampler.read(total, 1).compare(fm.Change()) for total in noisy)
    stated = (changes.population_high - changes.value) / 1.96
    assert stated.mean() == pytest.approx(changes.value.std(), rel=0.2)
    assert (changes.p < 0.05).mean() < 0.08


def test_intervals_hold_when_other_nodes_drop_out_of_each_release(owners):
    """The people of a cell are alike, so whoever is left has the same mean."""
    questions = [fm.Share("🐱", by=PET, periods=[2023, 2024], error=error) for error in np.linspace(0.05, 0.06, 25)]
    result = fm.simulate(owners, questions, epsilon=8, dropout=0.4, helpers=1, seed=1, progress=False)
    assert result.server_saw.missed >= 50
    cells, tests = (
        pandas.concat(map(table, map(result.__getitem__, questions)))
        for table in (fm.Answer.to_frame, fm.Answer.compare)
    )
    assert cells.pet.map({"cat": 0.25, "dog": 0.5}).between(cells.low, cells.high).mean() >= 0.9
    assert ((tests.low < 0) & (tests.high > 0)).mean() >= 0.88
    assert (tests.p_adjusted > 0.05).all()


@given(st.lists(st.floats(0, 1) | st.just(0.01), min_size=1, max_size=8), st.floats(0.001, 0.999))
def test_the_correction_rejects_what_holms_steps_do(chances, level):
    rejected = []
    for p in sorted(chances):
        if p * (len(chances) - len(rejected)) > level:
            break
        rejected.append(p)
    assert sorted(p for p, own in zip(chances, holm(chances, chances), strict=True) if own <= level) == rejected


def test_tests_are_corrected_for_those_of_all_questions_also_in_their_files(owners, tmp_path):
    pets, towns = fm.Share("🐱", by=PET), fm.Share("🐱", by=fm.Label("town", ["a", "b", "c", "nowhere"]))
    result = fm.simulate(owners, [pets, towns], epsilon=0.3, seed=0, out=tmp_path / "run", progress=False)
    (test,) = result[pets].compare().itertuples()
    assert test.p_adjusted == pytest.approx(4 * test.p, rel=1e-6, abs=0)
    assert pandas.read_csv(tmp_path / "run" / "share-tests.csv").p_adjusted[0] == pytest.approx(
        test.p_adjusted, rel=1e-6, abs=0
    )
    assert list(result[towns].compare().p.isna()) == [False, False, True]
    (later,) = fm.load(tmp_path / "run")[pets].compare(fm.Difference(PET, ["dog", "cat"])).itertuples()
    assert (later.value, later.p_adjusted) == pytest.approx((-test.value, 5 * test.p), rel=1e-6, abs=0)
