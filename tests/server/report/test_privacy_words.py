"""Each setting gets the claims that are true of it, and no others."""

import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

import fedmoji as fm
from fedmoji.server.guarantee import combined
from fedmoji.server.report.sections.cost import guessing_bound
from tests.server.report.conftest import changed
from tests.server.report.reading import Reading

PROTECTED = "is protected with"
FROM_THE_SERVER = "everything that the server received"
NO_ONE_SEEN = "Any one person's emoji"
NO_NODE_SEEN = "Any one node's vector"


@pytest.fixture(scope="module")
def small(simulate):
    return lambda *options: fm.load(simulate("--phones", 60, "--tasks", "trait", "--insist", *options))


@pytest.fixture(scope="module")
def distributed(small):
    return small()


def words(result, part=None):
    return Reading(result.to_html()).text(part)


@given(st.floats(1e-6, 50))
def test_no_guesser_beats_the_bound_on_a_gaussian_release(rho):
    assert norm.cdf(math.sqrt(2 * rho) / 2) <= guessing_bound(rho, 0) <= 1


def test_a_simulation_claims_nothing_against_its_own_machine(distributed):
    text = words(distributed)
    assert "protected with ε = 4 and δ = 10⁻⁶" in text
    assert "whoever ran the simulation held all the data" in text
    assert "played every part" in text
    assert FROM_THE_SERVER not in text


def test_the_other_epsilons_are_never_rounded_down(distributed):
    text, privacy = words(distributed, "cost"), distributed.privacy
    for key, pattern in [("replace", r"ε = ([\d.]+) between two"), ("colluding", r"ε = ([\d.]+) if they collude")]:
        assert 0 <= float(re.search(pattern, text)[1]) - getattr(privacy, f"epsilon_{key}") < 0.01
    assert "at least 4 of 5 helpers" in text
    twice = combined({name: changed(distributed, run=name) for name in "ab"}).spent
    assert 0 <= float(re.search(r"their total to ε = ([\d.]+\d)", text)[1]) - twice < 0.01


def test_each_role_is_shown_to_spend_the_whole_budget(distributed):
    shares = dict(re.findall(r"(Every phone|train|evaluate): ([\d.]+)% of the budget", words(distributed, "cost")))
    for role in ("train", "evaluate"):
        assert float(shares["Every phone"]) + float(shares[role]) == pytest.approx(100, abs=0.11)


def test_only_a_deployment_is_said_to_be_private_from_its_server(distributed):
    real = words(changed(distributed, source="deployment", remark=""))
    assert FROM_THE_SERVER in real
    assert NO_NODE_SEEN in real
    assert "simulation" not in real

    trial = words(changed(distributed, source="trial", trial=True))
    assert "could have taken the masks off" in trial
    assert FROM_THE_SERVER not in trial
    assert NO_NODE_SEEN not in trial


def test_central_trust_protects_only_what_is_published(small):
    text = words(small("--trust", "central"))
    assert "what is published, and only that: the server saw exact sums" in text
    assert not any(claim in text for claim in (NO_ONE_SEEN, "Any exact count", "collude", "noisy sum"))


def test_local_trust_needs_no_other_node(small):
    text = words(small("--trust", "local"))
    assert "whatever anyone else does" in text
    assert "collude" not in text


@pytest.mark.parametrize("options", [("--trust", "none"), ("--seed", 3), ("--seed", 3, "--trust", "central")])
def test_a_run_without_secret_noise_promises_nothing(small, options):
    page = Reading(small(*options).to_html())
    assert "Not private, do not publish" in page.text("top")
    assert page.all("p", class_="remark forbidden")
    assert "ε = 4 δ" not in page.text("top")
    assert PROTECTED not in page.text()
    assert NO_ONE_SEEN not in page.text()


def test_one_helper_is_all_that_stands_between_the_server_and_the_sum(small):
    text = words(small("--nodes", 1, "--helpers", 1))
    assert "No protection is left if the server and one helper work together" in text
    assert NO_NODE_SEEN not in text


def test_a_huge_epsilon_is_called_hollow(small):
    result = small("--epsilon", 1e6)
    assert "next to nothing" in words(result, "top")
    assert NO_ONE_SEEN not in words(result)
    assert PROTECTED not in words(result)


def test_names_that_were_not_declared_are_said_to_be_paid_for(distributed, hostile_run):
    text = words(fm.load(hostile_run), "cost")
    assert "were not declared, so the simulation looked for them in its table" in text
    assert "finding the values of “<b>label</b>”" in text
    assert "not declared" not in words(distributed)
