import json
import math
from dataclasses import replace
from datetime import date
from types import SimpleNamespace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import fedmoji as fm
from benchmarks.atlas_trials import TrialSums, begun, run_alone, study_of
from fedmoji.common.queries.atlas import MONTHS
from fedmoji.server.atlas import periods
from fedmoji.server.atlas.budget import Scale, allot
from fedmoji.server.atlas.options import ANALYSES
from fedmoji.server.atlas.releases import RELEASES
from fedmoji.simulations.exact import ExactSums
from tests.people import Person, batch_of, cohorts, phones_of
from tests.server.atlas.conftest import GENDER, LANGUAGE

BASIC = ["emoji shares", "the emoji message rate"]
ENGLISH = fm.Label("language", ["en"])

months = st.lists(st.integers(0, MONTHS), min_size=2, max_size=2).map(lambda ends: range(*sorted(ends)))
scales = st.builds(
    Scale,
    phones=st.integers(0, 8).map(lambda digits: 10.0**digits),
    classes=st.sampled_from([0, 1, 2, 5, 32]).map(lambda count: tuple(map(str, range(count)))),
    groups=st.sampled_from([0, 1, 10, 256]).map(lambda count: tuple(map(str, range(count)))),
    analyses=st.sets(st.sampled_from(ANALYSES), min_size=1).map(tuple),
    sigma=st.sampled_from([0, 0.01, 2, 10, 1000]),
    months=months,
)


@given(scales)
def test_any_cohort_gets_valid_queries_that_share_the_whole_budget(scale):
    allotments = allot(scale)
    assert math.fsum(each.part for each in allotments) == pytest.approx(1)
    assert min(each.part for each in allotments) > 1 / 1000
    assert set(BASIC) <= {each.release.name for each in allotments}
    for each in allotments:
        assert type(each.query).decode(each.query.encode()) == each.query


@given(months.filter(len))
def test_every_calendar_covers_the_months_with_distinct_labels(months):
    choices = periods.calendars(months)
    assert choices
    for edges in choices:
        assert edges[0] <= months.start < edges[1]
        assert edges[-2] < months.stop <= edges[-1] <= MONTHS
        assert len(set(periods.labels(edges))) == len(edges) - 1


def test_periods_are_named_as_people_name_them():
    choices = periods.calendars(periods.declared(date(2016, 11, 15), date(2021, 2, 3)))
    assert [(labels[0], labels[-1]) for labels in map(periods.labels, choices)] == [
        ("2016-11", "2021-02"),
        ("2016-Q4", "2021-Q1"),
        ("2016", "2021"),
        ("2016-2017", "2020-2021"),
    ]


def test_a_larger_cohort_gets_more_answers():
    def foreseen(phones, **settings):
        return fm.forecast(fm.Atlas(GENDER, group=LANGUAGE), phones, epsilon=2.5, **settings)

    counts = [
        sum(each.task == "stats" for each in foreseen(phones, period=("2025", "2025")).releases)
        for phones in (50, 500, 10**6)
    ]
    assert counts[0] == 3 < counts[1] < counts[2] == len(RELEASES)
    assert foreseen(10**6).too_small == []


@pytest.mark.parametrize(
    ("stats", "asked", "keys"),
    [
        ("model", [], []),
        ("sentiment", ["sentiment"], ["sentiment"]),
        ("preference", ["the information in telling emoji"], ["telling", "class_share"]),
    ],
)
def test_picked_analyses_get_the_budget(sums, stats, asked, keys):
    study = study_of(sums.again(0))
    result = run_alone(fm.Atlas(GENDER, analyses=stats), study, 50)
    spent = {name: rho for name, _, rho in study.sums.asked}
    assert set(spent) == {"the emoji in use", *BASIC, *asked}
    about = {"label", "group", "classes", "notes"}
    assert result.model_fields_set - about == {
        "analyses",
        "too_small",
        "false_discovery_rate",
        "popular",
        "unlisted_share_at_most",
        "emoji_message_rate",
        "emoji_share",
        "by_group",
        *keys,
    }
    assert stats != "sentiment" or spent["sentiment"] > 0.8 * 50


@pytest.mark.parametrize("rho", [0.15, 3, 200])
def test_the_forecast_is_what_a_run_asks_and_gets(sums, rho):
    atlas, study, foreseen = fm.Atlas(GENDER), study_of(sums.again(0)), {}
    study, rho = begun(atlas, study, rho)
    result = atlas.run(study, rho)
    forecast = atlas.forecast(study, SimpleNamespace(foresee=foreseen.__setitem__), rho)
    expected = {each.name: each for each in forecast.statistics}
    assert {name: cost for name, _, cost in study.sums.asked[1:]} == pytest.approx(foreseen)
    assert forecast.too_small == [each.what for each in result.too_small]
    for name, found in (
        ("emoji shares", result.emoji_share["all"]["❤️"]),
        *[("sentiment", each["faces"]) for name, each in result.sentiment.items() if name == "all"],
    ):
        assert found.high - found.value == pytest.approx(expected[name].errors["all"], rel=0.25)


class Losing(TrialSums):
    lost = ()

    def ask(self, name, query, rho):
        answer = super().ask(name, query, rho)
        return None if name in self.lost else answer


@pytest.mark.parametrize(
    "lost",
    [
        BASIC[:1],
        BASIC[1:],
        periods.RELEASE_NAMES,
        [each.name for each in RELEASES[1:]],
        [each.name for each in RELEASES],
    ],
)
def test_lost_releases_leave_unknowns_and_waste_no_more(sums, lost):
    losing = Losing(sums.batches, _sums=sums._sums)
    losing.lost = lost
    findings = run_alone(fm.Atlas(GENDER), study_of(losing), 20)
    assert math.fsum(rho for _, _, rho in losing.asked) == pytest.approx(20, rel=1e-12)
    assert (findings.emoji_message_rate["male"] is None) == (BASIC[1] in lost)
    assert (findings.emoji_share["male"] == {}) == (BASIC[0] in lost)
    assert any("lost" in note or "over time" in note for note in findings.notes)
    json.dumps(findings.model_dump(), allow_nan=False)


@pytest.mark.parametrize("rho", [1e-4, 1e6])
@pytest.mark.parametrize("typed", [(), ((0, "no emoji"),), ((0, "😂"),), ((0, "😂😭"), (2**32 - 1, "😂"))])
def test_next_to_no_data_gives_a_result_all_the_same(typed, rho):
    sums = TrialSums([batch_of(phones_of([Person("p", typed, "female")]))])
    findings = run_alone(fm.Atlas(GENDER, group=ENGLISH), replace(study_of(sums), phones=1000), rho)
    assert findings.emoji_message_rate["male"] is None
    assert set(findings.emoji_share["all"]) <= {"😂", "😭"}
    json.dumps(findings.model_dump(), allow_nan=False)


@settings(max_examples=10)
@given(cohorts)
@example([Person("p", ((0, "😂"),), "female")])
@example([Person("p")])
@pytest.mark.filterwarnings("error")
def test_without_noise_any_cohorts_shares_add_up(people):
    study = study_of(ExactSums([batch_of(phones_of(people))]))
    result = run_alone(fm.Atlas(fm.Label("gender", ["female", "male", "nobody"]), group=ENGLISH), study, 1)
    assert result.emoji_message_rate["nobody"] is None
    for shares in filter(None, result.emoji_share.values()):
        assert sum(share.value for share in shares.values()) == pytest.approx(1)
    json.dumps(result.model_dump(), allow_nan=False)


def test_the_same_sums_give_the_same_bytes(sums):
    first, second = (run_alone(fm.Atlas(GENDER), study_of(sums.again(3)), 200) for _ in range(2))
    assert first.model_dump() == second.model_dump()
    assert {
        name: content for name, content in first.files.items() if name.endswith(".csv")
    }.items() <= second.files.items()


def test_one_added_phones_date_shows_nowhere(sums):
    loner = batch_of(phones_of([Person("loner", ((794_000_000, "🦖🦕"),) * 50, "female")]))  # in 1995
    study = study_of(TrialSums([*sums.batches, loner]))
    findings = run_alone(fm.Atlas(GENDER), study, 10)
    assert findings.periods[0] in ("2025-01", "2025-Q1")
    assert '"1995' not in json.dumps(findings.model_dump())
    later = [query for name, query, _ in study.sums.asked if name != periods.RELEASE_NAMES[0]]
    assert all(min(getattr(query, "edges", [660])) == 660 for query in later)
