"""Any question stays within its bound, and without noise gives what pandas does."""

from itertools import product

import numpy as np
import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fedmoji as fm
from benchmarks.question_trials import exactly, study_of
from fedmoji.common.moments import Layout

EMOJI = ["😂", "❤️", "💙", "🇺🇸"]
SETS = {"😂": {"😂"}, "hearts": {"❤️", "💙"}, ("Flags", "❤"): {"🇺🇸", "❤️"}}
PERIODS = {"2024-01": ("2024-01-01", "2024-01-31"), "2024-02-10:2024-03": ("2024-02-10", "2024-03-31")}
PERIODS |= {"2024-04-01": ("2024-04-01", "2024-04-01")}
COHORTS = {"2023:2024-01-03": ("2023-01-01", "2024-01-03"), "2024-01-04:2024-02": ("2024-01-04", "2024-02-29")}
PARTY, AGE = fm.Label("party", ["D", "R"]), fm.Label("age", bins=[18, 30, 50, 100])
TOWN = fm.Label("town", ["a", "b", "c"])


def _tables():
    random, people = np.random.default_rng(1), 150
    users = pandas.DataFrame({"user": range(people), "age": random.integers(14, 80, people)})
    users["party"], users["town"] = (
        random.choice(["D", "R", "R", "I", None], people),
        random.choice(list("abc"), people),
    )
    user = np.repeat(users.user.to_numpy(), random.integers(0, 40, people))
    typed = [list(random.choice(EMOJI, count)) for count in random.choice([0, 0, 1, 1, 2, 5], len(user))]
    time = pandas.Timestamp("2023-12-30") + pandas.to_timedelta(random.integers(0, 95 * 24, len(user)), "h")
    messages = pandas.DataFrame({"user": user, "time": time, "typed": typed})
    return messages.assign(text=[" ".join(["so", *each]) for each in typed]), users


MESSAGES, USERS = _tables()


@pytest.fixture(scope="module")
def phones():
    return fm.Phones.from_frames(MESSAGES.drop(columns="typed"), users=USERS)


def evening_length(history):
    return history.lengths[history.hours > 11].mean() + history.messages / 100


filters = st.fixed_dictionaries(
    {},
    optional={
        "by": st.lists(st.sampled_from([PARTY, AGE]), unique=True),
        "joined": st.just(list(COHORTS)),
        "periods": st.lists(st.sampled_from(list(PERIODS)), min_size=1, unique=True).map(sorted),
        "where": st.sampled_from([{TOWN: ["a", "c"]}, {"town": "b"}, {AGE: "[30, 50)"}]),
        "hours": st.sets(st.integers(0, 23), min_size=6),
        "weekdays": st.sets(st.integers(0, 6), min_size=2),
    },
)


@st.composite
def measures(draw):
    options, emoji = draw(filters), draw(st.sampled_from(list(SETS)))
    kind = draw(st.sampled_from([fm.Share, fm.Rate, fm.Used, fm.Mean]))
    if kind is fm.Mean:
        return fm.Mean(evening_length, (1.5, 4), **options)
    if kind is fm.Share:
        return fm.Share(emoji, bounds=draw(st.sampled_from([(0, 1), (0.1, 0.5)])), **options)
    if (kind is fm.Rate and "hours" in options) or draw(st.booleans()):
        return kind(emoji, among="emoji messages", **options)
    return kind(draw(st.sampled_from([emoji, None])), **options)


def within(days, ends):
    return days.dt.normalize().between(*map(pandas.Timestamp, ends))


def by_pandas(question):
    """A row for each person and period: their cell, and their value."""
    people = USERS.set_index("user").assign(years=lambda users: users.age)
    people["age"] = pandas.cut(people.years, AGE.bins, right=False, labels=AGE.classes).astype(object)
    people["party"], people["joined"] = people.party.where(people.party.isin(PARTY.classes)), None
    first = MESSAGES.groupby("user").time.min()
    for name, ends in COHORTS.items():
        people.loc[first.index[within(first, ends)], "joined"] = name
    for label, kept in question.where:
        people = people[people[label.name].isin(kept)]
    parts = []
    for period in question.periods or ["all"]:
        rows = MESSAGES[within(MESSAGES.time, PERIODS.get(period, ("2000", "2030")))]
        rows = rows[rows.time.dt.day_of_week.isin(question.weekdays or range(7))]
        parts.append(people.assign(period=period, x=values_of(question, rows).clip(*question.limits)))
    axes = [*(label.name for label in question.by), *["joined"] * bool(question.joined), "period"]
    return pandas.concat(parts).dropna(subset=[*axes, "x"]), axes


def values_of(question, rows):
    rows = rows.assign(length=rows.typed.map(len).astype(int))
    timely = rows[(rows.length > 0) & rows.time.dt.hour.isin(question.hours or range(24))]
    if isinstance(question, fm.Mean):
        messages = (timely if question.hours else rows).groupby("user").size()
        return timely[timely.time.dt.hour > 11].groupby("user").length.mean() + messages / 100
    asked = set(EMOJI) if question.emoji is None else SETS.get(question.emoji) or SETS[question.emoji[0]]
    hits = timely.typed.map(lambda typed: sum(each in asked for each in typed)).astype(int)
    if isinstance(question, fm.Share):
        return hits.groupby(timely.user).sum() / timely.groupby("user").length.sum()
    messages = (rows if question.among == "messages" else timely).groupby("user").size()
    holding = (hits > 0).groupby(timely.user).sum().reindex(messages.index, fill_value=0)
    return holding / messages if isinstance(question, fm.Rate) else (holding > 0) * 1.0


def cells_of(found, axes):
    return dict(list(found.to_frame().dropna(subset="value").groupby(axes, sort=False)))


@settings(max_examples=60)
@given(measures())
def test_means_are_those_of_pandas(phones, question):
    rows, axes = by_pandas(question)
    expected = {key: each.x.mean() for key, each in rows.groupby(axes)}
    found = cells_of(exactly(phones.parts(), question), axes)
    assert {key: each.value.item() for key, each in found.items()} == pytest.approx(expected)


@settings(max_examples=15)
@given(measures())
def test_histograms_and_quantiles_are_those_of_pandas(phones, question):
    (rows, axes), (low, high) = by_pandas(question), question.limits
    edges, shares = [low, low + (high - low) / 4, (low + high) / 2, high], [0.1, 0.5, 0.75]
    bins = cells_of(exactly(phones.parts(), fm.Histogram(question, edges[1:3])), axes)
    quantiles = cells_of(exactly(phones.parts(), fm.Quantiles(question, shares)), axes)
    assert bins.keys() == quantiles.keys() == dict(list(rows.groupby(axes))).keys()
    for key, each in rows.groupby(axes):
        assert list(bins[key].value) == pytest.approx(np.histogram(each.x, edges)[0] / len(each), abs=1e-9)
        true, found = np.quantile(each.x, shares, method="inverted_cdf"), quantiles[key]
        assert ((found.low <= true) & (true <= found.high)).all()
        assert list(found.value) == pytest.approx(true, abs=(high - low) / 1000)


@settings(max_examples=25)
@given(measures(), st.sampled_from([lambda question: question, fm.Histogram]))
def test_no_phone_needs_clipping(phones, measured, kind):
    study = study_of(phones.parts(), measured)
    assert np.linalg.norm(study.sums.rows(kind(measured).query(study)), axis=1).max() <= 1 + 1e-12


@pytest.mark.parametrize("kind", [lambda question: question, fm.Histogram, fm.Quantiles])
def test_a_phone_at_a_bound_in_every_period_fills_the_norm(phones, kind):
    question = kind(fm.Used("😂", periods=list(PERIODS)[:2]))
    study = study_of(phones.parts(), question)
    assert np.linalg.norm(study.sums.rows(question.query(study)), axis=1).max() == pytest.approx(1)


@given(st.integers(1, 64), st.integers(0, 3), st.booleans(), st.randoms(use_true_random=False))
def test_any_values_in_any_periods_stay_within_the_norm_and_are_read_back(periods, numbers, paired, seeds):
    random = np.random.default_rng(seeds.getrandbits(32))
    layout = Layout(periods, tuple((at, at + 1) for at in range(periods - 1) if paired), numbers)
    present = np.tile(np.tri(periods + 1, periods, -1, bool), (3, 1))  # in no period, in one, in two and so on
    centred = np.clip(random.normal(0, np.repeat([1e9, 1, 0], periods + 1)[:, None], present.shape), -1, 1)
    rows = layout.written(present, centred, random.choice([-1.0, 1.0], (len(present), numbers)))
    assert np.linalg.norm(rows, axis=1).max() == pytest.approx(1, abs=1e-12)
    moments = layout.read(rows.sum(axis=0), 0, ())
    assert moments.count == pytest.approx(present.sum(axis=0))
    assert moments.centred == pytest.approx((centred * present).sum(axis=0))


def coefficient(rows, score, strata):
    """Of `score` in a regression with a level for each stratum."""
    levels = pandas.get_dummies(rows[strata].astype(str).sum(axis=1) if strata else np.zeros(len(rows)))
    return np.linalg.lstsq(np.column_stack([score, levels]).astype(float), rows.x.to_numpy())[0][0]


def test_comparisons_are_those_of_a_regression(phones):
    early, late = periods = list(PERIODS)[:2]
    question = fm.Share("hearts", by=[AGE, PARTY], periods=periods, compare=fm.Slope(AGE))
    answer, rows = exactly(phones.parts(), question), by_pandas(question)[0]

    def values(comparison):
        return list(answer.compare(comparison).value)

    means = rows.groupby(["age", "party", "period"]).x.mean()
    changes = means.xs(late, level="period") - means.xs(early, level="period")
    assert values(fm.Change()) == pytest.approx(list(changes))
    gaps = changes.xs("R", level="party") - changes.xs("D", level="party")
    assert values(fm.DifferenceInDifferences(PARTY, ["R", "D"])) == pytest.approx(list(gaps))

    by_period = [rows[rows.period == period] for period in periods]
    for manner, strata in (("adjusted_for", ["age"]), ("pooling", [])):
        expected = [coefficient(own, own.party == "D", strata) for own in by_period]
        assert values(fm.Difference(PARTY, **{manner: AGE})) == pytest.approx(expected)
    overall = coefficient(rows, rows.period == late, ["age", "party"])
    assert values(fm.Change(adjusted_for=[AGE, PARTY])) == pytest.approx([overall])

    def slope(own, strata):
        return coefficient(own, own.groupby(["age", "party"]).years.transform("mean"), strata)

    assert values(fm.Slope(AGE, adjusted_for=PARTY)) == pytest.approx([slope(own, ["party"]) for own in by_period])
    expected = [slope(own[own.party == party], []) for party, own in product("DR", by_period)]
    assert list(answer.compare().value) == pytest.approx(expected)


def test_the_error_of_a_change_is_that_of_each_persons_part_in_it(phones):
    question = fm.Rate(periods=list(PERIODS)[:2])
    table = by_pandas(question)[0].pivot(columns="period", values="x")
    parts = ((table - table.mean()) / table.count()).fillna(0)
    expected = np.sqrt((parts.diff(axis=1).iloc[:, 1] ** 2).sum() + (1 / table.count() ** 2).sum())
    (change,) = exactly(phones.parts(), question).compare().itertuples()
    assert change.population_high - change.value == pytest.approx(1.96 * expected, rel=1e-3)
