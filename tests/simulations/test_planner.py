"""The planner's predictions, against real runs on synthetic phones."""

import numpy as np
import pytest

from fedmoji.simulations import planner, synthetic
from fedmoji.simulations.engine import everyone, run_in_memory
from fedmoji.simulations.nodes import Cast
from fedmoji.simulations.planner.outlook import foresee
from fedmoji.simulations.populations import Synthetic
from fedmoji.simulations.tradeoff.statistics import Truth

PHONES, RATE, SHARES, ACCURACY = 4000, "the emoji message rate", "emoji shares", "the trait model's accuracy"
CAST = Cast(5, b"secret", b"split", b"1")


def half_width(estimate):
    return (estimate["high"] - estimate["low"]) / 2


def settings_of(**options):
    return planner.settings_of(",".join(synthetic.CLASSES), None, **options).changed(label=synthetic.LABEL)


@pytest.fixture(scope="module")
def hosted():
    return Synthetic(PHONES).hosted(CAST, range(CAST.nodes))


@pytest.fixture(scope="module")
def planned():
    return planner.plan(settings_of(rounds=4), PHONES, runs=3)


@pytest.fixture(scope="module")
def result(hosted):
    return run_in_memory(settings_of(rounds=4, seed=1), CAST, hosted, "synthetic").result


def test_the_split_of_the_budget_is_that_of_a_real_run(planned, result):
    real = result["privacy"]["releases"] + result["privacy"]["releases_of_other_role"]
    assert sorted((each["name"], each["count"]) for each in planned["releases"]) == sorted(
        (each["name"], each["count"]) for each in real
    )
    for column in ("rho", "noise_multiplier"):
        assert {each["name"]: each[column] for each in planned["releases"]} == pytest.approx(
            {each["name"]: each[column] for each in real}, rel=0.1
        )
    for role in ("trainers", "evaluators"):
        shares = [each["share"] for each in planned["releases"] if each["audience"] in ("everyone", role)]
        assert sum(shares) == pytest.approx(1)


def test_the_errors_are_those_of_a_real_run(planned, result):
    stats, errors = result["stats"], {each["name"]: each["error"] for each in planned["statistics"]}

    def typical(estimates):
        return np.median([half_width(each) for each in estimates.values() if each])

    pairs = [
        (planned["phones_error"], half_width(result["phones"])),
        (errors[RATE]["all"], half_width(stats["emoji_message_rate"]["all"])),
        (errors[RATE]["class"], half_width(stats["emoji_message_rate"]["female"])),
        (errors[SHARES]["all"], typical(stats["emoji_share"]["all"])),
        (errors[SHARES]["class"], typical(stats["emoji_share"]["male"])),
        (errors["sentiment"]["all"], typical(stats["sentiment"]["all"])),
        (errors["weekdays"]["all"], typical(stats["weekday"]["all"])),
        (errors[ACCURACY]["all"], half_width(result["trait"]["accuracy"])),
        (errors["the trait model's AUC"]["all"], half_width(result["trait"]["auc"])),
    ]
    foreseen, real = zip(*pairs, strict=True)
    assert foreseen == pytest.approx(real, rel=0.3)


@pytest.mark.parametrize(("trust", "epsilon"), [("distributed", 1), ("local", 100)])
def test_real_estimates_scatter_as_much_as_foreseen(hosted, trust, epsilon):
    settings = settings_of(tasks="stats", stats="model", trust=trust, epsilon=epsilon)
    truth, errors = Truth.of(everyone(hosted), settings), []
    for seed in range(8):
        cast = Cast(5, b"secret", b"split", b"%d" % seed)
        shares = run_in_memory(settings.changed(seed=seed), cast, hosted, "synthetic").result["stats"]["emoji_share"]
        errors += [shares["all"][emoji]["value"] - truth.top[emoji] for emoji in list(truth.top)[1:5]]
    foreseen = foresee(settings, PHONES).errors[SHARES]["all"]
    assert 1.96 * np.sqrt(np.mean(np.square(errors))) == pytest.approx(foreseen, rel=0.35)


@pytest.mark.parametrize("name", [RATE, SHARES, ACCURACY])
def test_the_phones_needed_are_enough_and_half_as_many_are_not(planned, name):
    (needed,) = (each["phones_needed"]["all"] for each in planned["statistics"] if each["name"] == name)
    enough, half = (foresee(settings_of(rounds=4), size).errors[name]["all"] for size in (needed, needed // 2))
    assert enough <= 0.0105
    assert half > 0.01
