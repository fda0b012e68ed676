"""Each setting gets the claims that are true of it, and no others."""

import math
import re
from functools import cache

import pytest
from scipy.stats import norm

import fedmoji as fm
from fedmoji.server.guarantee import TRIAL, combined
from tests.server.report.conftest import changed
from tests.server.report.reading import Reading

PROTECTED = "is protected with"
FROM_THE_SERVER = "everything that the server received"
NO_ONE_SEEN = "Any one person's emoji"
NO_NODE_SEEN = "Any one node's vector"


@pytest.fixture(scope="module")
def small(simulate):
    return cache(lambda *options: fm.load(simulate("--phones", 60, "--tasks", "trait", "--insist", *options)))


@pytest.fixture(scope="module")
def distributed(small):
    return small()


def words(result, part=None):
    return Reading(result.to_html()).text(part)


def test_the_best_guess_is_that_of_all_that_the_statement_covers(distributed, small, released):
    def said(run):
        return int(re.search(r"at most (\d+) times in 100", words(run, "cost"))[1])

    assert said(distributed) == said(small("--trust", "local")) == 67  # as a volunteer is told
    for run in (small("--after", distributed.folder), fm.load(released / "linear-run")):
        assert 0 < said(run) - 100 * norm.cdf(math.sqrt(run.privacy.rho / 2)) < 1.01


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
    assert "A server that works together with 4 of the 5 helpers. It could read" in real
    assert "simulation" not in real

    trial = words(changed(distributed, source="trial", trial=True))
    assert "could have taken the masks off" in trial
    assert FROM_THE_SERVER not in trial
    assert NO_NODE_SEEN not in trial
    assert FROM_THE_SERVER not in words(changed(distributed, source="deployment", remark=TRIAL))


def test_a_follow_up_keeps_the_limits_of_the_runs_before_it(distributed, small):
    assert "they may have had fewer helpers" in words(small("--after", distributed.folder), "cost")
    assert "fewer helpers" not in words(distributed, "cost")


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


PRIVATE = "are (ε, δ)-differentially private"
NOT_PRIVATE = "are not differentially private"


def test_the_methods_give_the_runs_own_figures_and_cite_what_they_name(distributed):
    paragraph, *references = distributed.methods_text().strip().split("\n\n")
    for fact in (
        f"fedmoji {distributed.version} (run {distributed.run})",
        "a synthetic population, which describes no real people",
        f"{PRIVATE} (Dwork et al. 2006) with ε = 4 and δ = 10⁻⁶.",
        "one person's whole history",
        "between any two histories, ε is 8.9",
        "at least 4 of 5 helpers",
        "whoever ran the simulation held all the data",
    ):
        assert fact in paragraph
    cited = re.findall(r"([A-Z]\w+)(?: et al\.|(?:, \w+)? and \w+)? (\d{4})[;),]", paragraph)
    assert sorted(cited) == [re.match(r"(\w+),.*?\((\d{4})\)", each).groups() for each in references]


@pytest.mark.parametrize(
    ("options", "said", "unsaid"),
    [
        (("--trust", "central"), ["saw the exact sums", PRIVATE], ["helper", "masked", "projections"]),
        (("--trust", "local"), ["Each node added the whole", PRIVATE], ["helper", "masked", "projections"]),
        (("--trust", "none"), ["No noise was added", NOT_PRIVATE], ["ε =", "Gaussian", "guarantee"]),
        (("--seed", 3), ["The noise came from a known seed", NOT_PRIVATE], [PRIVATE, "guarantee"]),
        (("--epsilon", 1e6), ["next to no protection"], []),
        (("--visits", 1), ["one visit", "in one round", PRIVATE], ["federated averaging"]),
    ],
    ids=["central", "local", "none", "seeded", "hollow", "one visit"],
)
def test_the_methods_are_true_of_each_setting(small, options, said, unsaid):
    paragraph = small(*options).methods_text().split("\n")[0]
    assert [each for each in said if each not in paragraph] + [each for each in unsaid if each in paragraph] == []


def test_a_model_of_one_visit_is_not_said_to_be_averaged(small):
    assert "federated averaging" not in words(small("--visits", 1), "model")


@pytest.mark.parametrize(
    ("before", "said", "unsaid"),
    [
        ((), ["with ε = 5.9", "for these 2 runs together", "4 of 5 helpers"], ["ε = 4 ", "weaker"]),
        (("--trust", "central"), ["An earlier run had central trust", "its helpers each added"], ["0 helpers"]),
        (("--trust", "none"), [f"{NOT_PRIVATE}, since a run that they follow", "masked"], [PRIVATE, "No noise was"]),
        (("--seed", 3), ["The noise of an earlier run came from a known seed"], [PRIVATE]),
    ],
    ids=["alike", "central", "none", "seeded"],
)
def test_a_follow_ups_methods_give_its_own_mechanism_and_the_promise_of_both(small, before, said, unsaid):
    paragraph = small("--after", small(*before).folder).methods_text()
    assert [each for each in said if each not in paragraph] + [each for each in unsaid if each in paragraph] == []


def test_the_methods_claim_privacy_from_the_server_only_of_a_deployment(distributed, small):
    def methods(run, **changes):
        return changed(run, source="deployment", **{"remark": ""} | changes).methods_text()

    claim = "covers the sums that this run's server learned"
    assert f"{claim}, provided that no helper colludes with it; with one that does, ε is 4.7" in methods(distributed)
    assert f"{claim}." in methods(small("--trust", "local"))
    assert "no protection is left" in methods(small("--nodes", 1, "--helpers", 1))
    assert claim not in methods(distributed, remark=TRIAL) + methods(small("--trust", "central"))


def test_the_methods_of_the_first_release_claim_nothing_of_later_ones(released):
    paragraph = fm.load(released / "linear-run").methods_text()
    assert "The nodes masked their sums" in paragraph
    assert not re.search("helper|exact curve|false discovery|projections", paragraph)
