import json
import math

import dp_accounting
import pytest

from fedmoji.common.privacy import size_test

QUICK = ("--tasks", "stats", "--stats", "model")


def epsilon_of(noise_multiplier, runs):
    return dp_accounting.get_epsilon_gaussian(noise_multiplier / math.sqrt(runs), 1e-6)


def test_the_noise_and_the_cost_of_several_runs(cli):
    planned = json.loads(cli("plan", "--phones", 5000, "--epsilon", 1, "--runs", 12, *QUICK, "--json").out)
    assert planned["noise_multiplier"] == pytest.approx(4.225, abs=0.005)
    assert planned["sigma"] == pytest.approx(planned["noise_multiplier"] * math.sqrt(6 / 5 / (1 - size_test.SHARE)))
    runs, multiplier = planned["runs"], planned["noise_multiplier"]
    assert runs["epsilon"] == pytest.approx(epsilon_of(multiplier, 12), rel=1e-3)
    assert (
        epsilon_of(multiplier, runs["within_node_budget"]) <= 8 < epsilon_of(multiplier, runs["within_node_budget"] + 1)
    )


def test_local_noise_grows_with_the_cohort(cli):
    options = ("--phones", 10**8, "--epsilon", 1, "--trust", "local", "--classes", 0)
    assert json.loads(cli("plan", *options, *QUICK, "--json").out)["sigma"] == pytest.approx(42_250, rel=1e-3)


def test_a_cohort_that_is_too_small_is_told_so(cli):
    outcome = cli("plan", "--phones", 20, "--epsilon", 0.5, "--classes", "a,b,c", "--groups", 4, "--stats", "sentiment")
    rows = {line[:44].strip(): line[44:] for line in outcome.out.splitlines()}
    assert outcome.status == 0
    assert "too few" in rows["sentiment"]
    assert "too few" in rows["the trait model's accuracy"]
    assert "lost in the noise" in outcome.out


@pytest.mark.parametrize(
    "arguments",
    [
        ("--phones", 0),
        ("--epsilon", -1),
        ("--runs", 0),
        ("--error", 5),
        ("--error", "nan"),
        ("--trust", "none"),
        ("--classes", 1),
        ("--classes", 0, "--tasks", "trait"),
        ("--classes", ""),
        ("--groups", 10**9),
        ("--groups", -2),
        ("--groups", 2.5),
        ("--tasks", "everything"),
    ],
)
def test_bad_options_are_named(cli, arguments):
    outcome = cli("plan", *["--phones", 1000] * ("--phones" not in arguments), *arguments)
    assert (outcome.status, outcome.out) == (1, "")
    assert outcome.err.startswith(f"fedmoji: {arguments[0]}")
