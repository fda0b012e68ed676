"""How questions are written, refused, paid for and foreseen."""

import pandas
import pytest

import fedmoji as fm
from fedmoji.common import lexicon
from fedmoji.common.queries.questions import QuestionMoments
from fedmoji.common.vocabulary import EMOJI
from fedmoji.server.questions.sets import members
from fedmoji.server.settings import Settings
from fedmoji.server.study import Study
from fedmoji.simulations.exact import ExactSums
from tests.queries.questions import EXAMPLES

PET, AGE = fm.Label("pet", ["cat", "dog"]), fm.Label("age", bins=[18, 30, 50, 80])


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("❤", "❤️"),
        ("⚽️", "⚽"),
        ("🙏🏽", "🙏"),
        ("😂🤣, 1⃣ ℹ", "😂 🤣 1️⃣ ℹ️"),
        (["🇺🇸🇬🇧", ":thumbs_up:", "Red Heart"], "🇺🇸 🇬🇧 👍 ❤️"),
        ("🏳‍🌈", "🏳️‍🌈"),
    ],
)
def test_emoji_are_taken_as_people_paste_them(typed, meant):
    assert {EMOJI[at] for at in members(fm.Share(typed).emoji)} == set(meant.split())


def test_unicodes_groups_are_sets():
    assert len(members(["food and drink"])) == len(members(["Food & Drink"])) == lexicon.GROUP.count("Food & Drink")


@pytest.mark.parametrize(
    ("filters", "said"),
    [
        ({"hours": "22:5", "by": PET}, "at 22:00–5:59, by pet"),
        ({"hours": [0, 8, 9, 23]}, "at 8:00–9:59 or 23:00–0:59"),
        ({"hours": "0:23"}, "at 0:00–23:59"),
        (
            {"periods": 2024, "weekdays": "weekend", "where": {PET: "cat"}},
            "in 2024 on Saturday or Sunday where pet is cat",
        ),
    ],
)
def test_a_heading_names_the_filters(filters, said):
    assert fm.Share("😂", **filters).heading == f"the share of 😂 {said}"


def test_periods_hours_and_weekdays_have_short_forms():
    question = fm.Share("😂", periods="2023-11-15:2025 by year", joined=[2020, ("2021", "2022-06")], hours="22:1")
    assert (question.periods, question.joined) == (("2023-11-15:2023-12-31", "2024", "2025"), ("2020", "2021:2022-06"))
    assert question.hours == (0, 1, 22, 23)
    assert fm.Rate(periods="2024-02:2024-06 by quarter").periods == ("2024-02:2024-03", "2024-04:2024-06")
    assert fm.Rate(weekdays=["Fri", "weekend", 0]).weekdays == (0, 4, 5, 6)


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        (lambda: fm.Share("harts"), "did you mean “hearts”"),
        (lambda: fm.Share(["😂", "thumbs upp"]), "did you mean 👍"),
        (lambda: fm.Share(":joy:"), "did you mean 😂"),
        (lambda: fm.Share("😂x"), "did you mean 😂"),
        (lambda: fm.Share("🇺"), "is no emoji"),
        (lambda: fm.Share(","), "is no emoji"),
        (lambda: fm.Used([]), "give an emoji"),
        (lambda: fm.Share("😂", period="2020"), "did you mean `periods=`"),
        (lambda: fm.Share("😂", periods=["2020", "2020-12:2021"]), "let none overlap"),
        (lambda: fm.Share("😂", periods="2020-13"), "is no period"),
        (lambda: fm.Share("😂", periods="2000:2020 by month"), "at most 64"),
        (lambda: fm.Share("😂", periods="2020 by quater"), "did you mean “quarter”"),
        (lambda: fm.Share("😂", hours="22:00"), "from 0 to 23"),
        (lambda: fm.Share("😂", weekdays="wensday"), "did you mean “wednesday”"),
        (lambda: fm.Share("😂", where={PET: "cats"}), "did you mean “cat”"),
        (lambda: fm.Share("😂", where="cat"), "by their label"),
        (lambda: fm.Share("😂", by=[PET, "Pet"]), "“pet” twice"),
        (lambda: fm.Share("😂", by=[fm.Label(name, range(99)) for name in "ab"]), "9,801 cells"),
        (lambda: fm.Share("😂", error=2), "two points of a share are 0.02"),
        (lambda: fm.Rate(hours=[3]), "keeps the hour only"),
        (lambda: fm.Rate(by=PET, compare=fm.Difference("pets")), "did you mean “pet”"),
        (lambda: fm.Rate(by=PET, compare=fm.Difference(PET, ["cat", "dogg"])), "did you mean “dog”"),
        (lambda: fm.Rate(by="pet", compare=fm.Difference("pet", ["cat", "dog"])), "its `classes=`"),
        (lambda: fm.Rate(by=PET, compare=fm.Change()), "two `periods=`"),
        (lambda: fm.Rate(by=PET, compare=fm.Slope(PET)), "a slope needs two bins"),
        (lambda: fm.Rate(by=PET, periods=[2020, 2021], compare=fm.Difference(PET, pooling="period")), "same people"),
        (lambda: fm.Histogram(fm.Atlas()), "give a question"),
        (lambda: fm.Histogram(fm.Rate(), [1, 5]), "no edge lies between"),
        (lambda: fm.Quantiles(fm.Rate(), 50), "between 0 and 1"),
    ],
)
def test_a_mistake_is_refused_with_its_way_out(mistake, said):
    with pytest.raises(fm.UserError, match=said):
        mistake()


@pytest.mark.parametrize(
    ("question", "said"),
    [
        (fm.Rate(by="gendre"), "did you mean “gender”"),
        (fm.Quantiles(fm.Rate(where={"langauge": "en"})), "did you mean “language”"),
        (fm.Rate(where={"gender": "femal"}), "did you mean “female”"),
        (fm.Histogram(fm.Rate(periods=2019)), "asks about 2019, and the run reads only 2025"),
    ],
)
def test_what_the_phones_cannot_answer_is_refused_before_any_release(question, said):
    stages = []
    with pytest.raises(fm.UserError, match=said):
        fm.simulate(fm.Phones.synthetic(10), question, progress=lambda stage, *_: stages.append(stage))
    assert "Counting the phones" not in stages


@pytest.mark.parametrize(
    "change",
    [
        {"pairs": [(1, 3)]},
        {"numbers": [0]},
        {"numbers": [1]},
        {"selection": {"periods": [(5, 9), (9, 12), (20, 30)]}},
        {"measure": {"kind": "share", "emoji": [len(EMOJI)]}},
        {"measure": {"kind": "share", "function": "os:system"}},
    ],
)
def test_a_node_takes_no_query_that_could_not_be_answered(change):
    with pytest.raises(ValueError, match="validation error"):
        QuestionMoments.model_validate(EXAMPLES[0].model_dump() | change)


def spent(result):
    return pandas.DataFrame(map(dict, result.privacy.releases)).groupby("name").rho.sum() / result.privacy.rho


def test_questions_alone_hold_nobody_out_and_buy_only_themselves_by_their_weights(owners):
    tasks = {fm.Share("🐱", by=PET, name="cats"): 3, fm.Used("😂", name="joy"): 1}
    result = fm.simulate(owners, tasks, progress=False)
    assert result.settings["holdout"] == 0
    assert set(spent(result).index) == {"cohort size", "cats", "joy", "testing the reports' sizes"}
    assert spent(result)["cats"] == pytest.approx(3 * spent(result)["joy"])
    assert (result["joy"].sums.pairs, result["cats"].sums.numbers) == ((), ())


@pytest.mark.parametrize(
    "kind",
    [
        lambda **options: fm.Share("🐱", by=PET, **options),
        lambda **options: fm.Histogram(fm.Share("🐱", by=AGE), 3, **options),
    ],
)
def test_an_error_is_reached_in_the_smallest_cell_and_the_rest_goes_to_the_others(owners, kind):
    sized, other = kind(error=0.02, name="sized"), fm.Rate(name="other")
    result = fm.simulate(owners, [other, sized], seed=0, progress=False)
    cells = result[sized].to_frame()
    assert 0.015 < max((cells.high - cells.value).max(), (cells.value - cells.low).max()) < 0.0205
    assert spent(result)["other"] > spent(result)["sized"]
    assert "unspent" not in spent(result)


def test_an_error_that_is_out_of_reach_is_said_to_be_and_leaves_the_others_a_tenth(owners):
    result = fm.simulate(owners, [fm.Share("🐱", error=1e-5), fm.Rate(name="other")], progress=False)
    assert "was to have an error of ±1e-05" in result.notes[0]
    assert spent(result)["other"] == pytest.approx(0.1, rel=0.05)


def test_a_forecast_gives_the_errors_and_the_power_that_a_run_has():
    question = fm.Used("😂", by=fm.Label("town", ["a", "b"]), effect=0.06)
    users = pandas.DataFrame({"user": range(3400), "town": ["a", "b"] * 1700, "time": "2024-01-01"})
    phones = fm.Phones.from_frames(users.assign(text=["😂", "😂", "🙂", "🙂"] * 850))
    answer = fm.simulate(phones, question, epsilon=0.5, seed=0, progress=False)[question]
    planned = fm.forecast(question, phones=4000, epsilon=0.5)  # it takes 85% of them to have a value
    (cell, _), (test,), (power,) = (
        each.itertuples() for each in (answer.to_frame(), answer.compare(), planned.power())
    )
    assert planned[question][0].error["class"] == pytest.approx(cell.high - cell.value, rel=0.05)
    assert (power.noise, power.error) == pytest.approx(
        (test.high - test.value, test.population_high - test.value), rel=0.05
    )
    # 80% power takes 2.8 standard errors.
    assert (power.power > 0.8) == (2.8 * power.error / 1.96 < 0.06) == (power.phones_needed <= 4000)
    assert fm.forecast(question, phones=power.phones_needed, epsilon=0.5).tests[0].power >= 0.8
    assert (
        fm.forecast([question, fm.Rate(by=AGE)], phones=4000, epsilon=100).tests[0].power
        < fm.forecast(question, phones=4000, epsilon=100).tests[0].power
    )


def test_a_forecast_tells_the_epsilon_that_an_error_takes():
    question = fm.Share("😂", by=PET, error=0.01)
    needed = fm.forecast(question, phones=5000).epsilon_needed
    assert needed < 2
    errors = [
        fm.forecast(question, phones=5000, epsilon=needed * factor)[question][0].error["class"] for factor in (0.9, 1)
    ]
    assert errors[0] > 0.0105
    assert errors[1] == pytest.approx(0.01)


@pytest.mark.parametrize("spread", [fm.Histogram, fm.Quantiles])
def test_a_volunteer_is_offered_no_own_value_of_slang_since_their_page_reads_no_words(spread):
    study = Study(ExactSums([]), Settings(), 1000, {}, {})
    assert spread(fm.Slang()).personal(study) is None
    assert spread(fm.Rate()).personal(study).measure.kind == "rate"
