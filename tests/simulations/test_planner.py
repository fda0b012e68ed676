"""The planner's predictions, against real runs on synthetic phones."""

import numpy as np
import pytest

import fedmoji as fm
from fedmoji.server.guarantee import SIZE_TESTS
from fedmoji.simulations import synthetic
from fedmoji.simulations.planner import needs

PHONES, RATE, SHARES, ACCURACY = 4000, "the emoji message rate", "emoji shares", "the trait model's accuracy"
GENDER = fm.Label(synthetic.LABEL, synthetic.CLASSES)
TASKS = [fm.Atlas(GENDER), fm.Trait(GENDER, rounds=4)]
PERIOD = synthetic.PERIOD


def half_width(estimate):
    return (estimate.high - estimate.low) / 2


def errors_of(forecast):
    return {each.name: each.error for each in forecast.statistics}


@pytest.fixture(scope="module")
def phones():
    return fm.Phones.synthetic(PHONES)


@pytest.fixture(scope="module")
def planned():
    return fm.forecast(TASKS, PHONES, runs=3, period=PERIOD)


@pytest.fixture(scope="module")
def result(phones):
    return fm.simulate(phones, TASKS, seed=1, progress=False)


def test_the_split_of_the_budget_is_that_of_a_real_run(planned, result):
    real = [each for each in result.privacy.releases + result.privacy.releases_of_other_role if each.name != SIZE_TESTS]
    assert sorted((each.name, each.count) for each in planned.releases) == sorted(
        (each.name, each.count) for each in real
    )
    for column in ("rho", "noise_multiplier"):
        assert {each.name: getattr(each, column) for each in planned.releases} == pytest.approx(
            {each.name: getattr(each, column) for each in real}, rel=0.1
        )
    for role in ("trainers", "evaluators"):
        shares = [each.share for each in planned.releases if each.audience in ("everyone", role)]
        assert sum(shares) == pytest.approx(1)


def test_the_errors_are_those_of_a_real_run(planned, result):
    stats, errors = result["stats"], errors_of(planned)

    def typical(estimates):
        """Of the first few: one that only just clears the noise has a wider interval."""
        return np.median([half_width(each) for each in estimates.values() if each][:7])

    pairs = [
        (planned.phones_error, half_width(result.phones)),
        (errors[RATE]["all"], half_width(stats.emoji_message_rate["all"])),
        (errors[RATE]["class"], half_width(stats.emoji_message_rate["female"])),
        (errors[SHARES]["all"], typical(stats.emoji_share["all"])),
        (errors[SHARES]["class"], typical(stats.emoji_share["male"])),
        (errors["sentiment"]["all"], typical(stats.sentiment["all"])),
        (errors["weekdays"]["all"], typical(stats.weekday["all"])),
        (errors[ACCURACY]["all"], half_width(result["trait"].accuracy)),
        (errors["the trait model's AUC"]["all"], half_width(result["trait"].auc)),
    ]
    foreseen, real = zip(*pairs, strict=True)
    assert foreseen == pytest.approx(real, rel=0.3)


@pytest.mark.parametrize(("trust", "epsilon"), [("distributed", 1), ("local", 100)])
def test_real_estimates_scatter_as_much_as_foreseen(phones, trust, epsilon):
    atlas, settings, errors = fm.Atlas(GENDER, analyses=["model"]), {"trust": trust, "epsilon": epsilon}, []
    for seed in range(8):
        result = fm.simulate(phones, atlas, seed=seed, exact=True, progress=False, **settings)
        shares, truth = (each[atlas].emoji_share["all"] for each in (result, result.exact))
        errors += [shares[emoji].value - truth[emoji].value for emoji in list(truth)[1:5]]
    foreseen = errors_of(fm.forecast(atlas, PHONES, **settings))[SHARES]["all"]
    assert 1.96 * np.sqrt(np.mean(np.square(errors))) == pytest.approx(foreseen, rel=0.35)


@pytest.mark.parametrize("name", [RATE, SHARES, ACCURACY])
def test_the_phones_needed_are_enough_and_half_as_many_are_not(planned, name):
    (needed,) = (each.phones_needed["all"] for each in planned.statistics if each.name == name)
    enough, half = (errors_of(fm.forecast(TASKS, size, period=PERIOD))[name]["all"] for size in (needed, needed // 2))
    assert enough <= 0.0105
    assert half > 0.01


@pytest.mark.parametrize("settings", [{}, {"epsilon": 0.1, "error": 0.2}, {"trust": "local"}, {"visits": 1}])
def test_leaving_out_the_largest_sizes_changes_no_need(monkeypatch, settings):
    atlas = fm.Atlas(fm.Label("class", list(map(str, range(32)))), group=fm.Label("group", list(map(str, range(256)))))
    quick = fm.forecast(atlas, 5000, period=PERIOD, **settings).statistics
    monkeypatch.setattr(needs, "_LANDMARKS", ())
    assert fm.forecast(atlas, 5000, period=PERIOD, **settings).statistics == quick
