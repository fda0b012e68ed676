import json

import pytest

from fedmoji.common.plan import Request


def test_a_sound_installation_passes(cli):
    outcome = cli("audit", "--epsilon", 4, "--trials", 3000, "--json")
    result = json.loads(outcome.out)
    assert outcome.status == 0
    assert (result["epsilon_claimed"], result["confidence"], result["passed"]) == (4, 0.95, True)
    assert 1.5 <= result["epsilon_lower_bound"] <= 4
    assert "Gaussian" in result["assumption"]


def test_a_false_claim_ends_with_a_failure(cli, monkeypatch):
    share_of = Request.share_of
    monkeypatch.setattr(Request, "share_of", lambda *arguments: share_of(*arguments) / 4)
    outcome = cli("audit", "--trials", 100)
    assert outcome.status != 0
    assert "The claim is FALSE" in outcome.out
    assert "where 4 is claimed" in outcome.err


@pytest.mark.parametrize("arguments", [("--trials", 4), ("--epsilon", 1000)])
def test_an_audit_that_could_not_fail_is_refused(cli, arguments):
    outcome = cli("audit", *arguments)
    assert (outcome.status, outcome.out) == (1, "")
    assert "no privacy at all would pass" in outcome.err


@pytest.mark.parametrize(
    "arguments", [("--trials", 0), ("--trials", 10**9), ("--epsilon", 0), ("--epsilon", "nan"), ("--trust", "central")]
)
def test_bad_options_are_named(cli, arguments):
    outcome = cli("audit", *arguments)
    assert (outcome.status, outcome.out) == (1, "")
    assert arguments[0] in outcome.err
