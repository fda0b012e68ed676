"""A follow-up reuses what fits, and never claims less than all its runs cost."""

import json
import math

import dp_accounting
import numpy as np
import pytest

import fedmoji as fm
from fedmoji.common.queries.cohort import Size
from fedmoji.server.released import Released, Reusing, key_of
from fedmoji.server.sums import NoisySum
from tests.federation import Tally

PET = fm.Label("pet", ["cat", "dog"])
CATS, JOY = fm.Share("🐱", by=PET, name="cats"), fm.Used("😂", by=PET, name="joy")


def run(phones, tasks, **options):
    return fm.simulate(phones, tasks, helpers=2, nodes=2, progress=False, **options)


def bought(result):
    return {each.name for each in result.privacy.releases} - {"testing the reports' sizes"}


@pytest.fixture(scope="module")
def first(owners, tmp_path_factory):
    return run(owners, CATS, epsilon=2, out=tmp_path_factory.mktemp("after") / "first")


def test_the_count_and_an_answered_question_are_not_paid_again(owners, first):
    second = run(owners, [JOY, CATS], epsilon=3, after=first.folder)
    assert bought(second) == {"the earlier runs", "joy"}
    assert (second.phones, second[CATS].cells) == (first.phones, first[CATS].cells)
    assert second.reused == ["the count", "“cats”"]
    assert "2 runs together" in str(second)
    assert "in this run and the 1 run before it" in second.to_html()


def test_epsilon_is_that_of_the_whole_chain_and_no_run_counts_twice(owners, first, tmp_path, cli):
    second = run(owners, fm.Rate(error=0.2), epsilon=3, after=first, out=tmp_path / "second")  # it spends little
    third = run(owners, [CATS, JOY], epsilon=1, delta=1e-7, after=tmp_path / "second", out=tmp_path / "third")
    assert third[CATS].cells == first[CATS].cells
    multipliers = [dp_accounting.get_sigma_gaussian(*each) for each in ((2, 1e-6), (3, 1e-6), (1, 1e-7))]
    together = sum(each**-2 for each in multipliers) ** -0.5
    privacy = fm.load(tmp_path / "third").privacy
    assert privacy.delta == 1e-7
    for found, multiplier in (
        (privacy.epsilon, 1),
        (privacy.epsilon_replace, 0.5),
        (privacy.epsilon_colluding, 0.5**0.5),
    ):
        assert found == pytest.approx(dp_accounting.get_epsilon_gaussian(together * multiplier, 1e-7), rel=1e-3)
    for folders in ([third.folder], [first.folder, third.folder, second.folder]):
        assert json.loads(cli("budget", *folders, "--json").out)["spent"] == pytest.approx(privacy.epsilon, abs=1e-3)


def test_classes_that_were_found_are_reused_and_the_deltas_of_searches_add(owners):
    first = run(owners, fm.Rate(by="pet"))
    second = run(owners, fm.Share("🐱", by="pet"), after=first)
    third = run(owners, fm.Share("🐱", by=["pet", "town"]), after=second)
    assert second["share"].axes[0].classes == ("cat", "dog")
    assert [name for name in bought(second) | bought(third) if "finding" in name] == ["finding the values of “town”"]
    assert [each.privacy.delta_names for each in (first, second, third)] == pytest.approx(
        [1e-7, 1e-7, 2e-7], rel=1e-6, abs=0
    )
    assert third.privacy.delta == pytest.approx(1.1e-6, rel=1e-6, abs=0)


@pytest.mark.parametrize("options", [{"seed": 1}, {"trust": "none"}])
def test_not_private_is_inherited_down_the_chain(owners, options, tmp_path, cli):
    second = run(owners, CATS, after=run(owners, CATS, **options))
    run(owners, [JOY, CATS], after=second, period="2024:2024", out=tmp_path / "third")
    third = fm.load(tmp_path / "third")
    assert not third.privacy.publishable
    for name in ("report.html", "joy/used.csv", "sums.json"):
        assert "Not private, do not publish" in (tmp_path / "third" / name).read_text()
    assert "not private" in cli("budget", tmp_path / "third").err


def test_the_weaker_trust_counts(owners):
    second = run(owners, JOY, after=run(owners, CATS, trust="central"))
    assert (second.privacy.trust, second.settings["trust"]) == ("central", "distributed")


@pytest.mark.parametrize(
    ("question", "options", "reused"),
    [
        (CATS, {"period": "2024:2024"}, []),
        (fm.Share("🐱", by=fm.Label("pet", ["dog", "cat"])), {}, []),
        (fm.Share("🐱", by=fm.Label("town", ["a", "b"])), {}, []),
        (fm.Share("🐱", by=PET, periods=2024), {}, ["the count"]),
        (fm.Share("😂", by=PET), {}, ["the count"]),
    ],
)
def test_what_does_not_fit_is_bought(owners, first, question, options, reused):
    second = run(owners, question, after=first, **options)
    assert second.reused == reused
    assert second.privacy.epsilon > 4


def test_nothing_is_reused_of_other_phones_or_of_a_function_that_is_only_named(owners):
    first = run(fm.Phones.synthetic(300), fm.Rate())
    assert [run(fm.Phones.synthetic(size), fm.Rate(), after=first).reused[:1] for size in (300, 301)] == [
        ["the count"],
        [],
    ]
    first = run(owners, fm.Mean(lambda history: 0, (0, 1)))
    assert run(owners, [fm.Mean(lambda history: 1, (0, 1)), JOY], after=first)["mean"].cells[0].estimate.value > 0.9


def test_a_question_that_is_asked_again_alone_or_for_a_smaller_error_gets_sharper(owners, first):
    sigma = first[CATS].sums.sigma
    assert run(owners, CATS, epsilon=2, after=first)[CATS].sums.sigma == pytest.approx(sigma / math.sqrt(2), rel=0.01)
    cells = run(owners, [fm.Share("🐱", by=PET, error=0.003), JOY], after=first)["share"].to_frame()
    assert (cells.high - cells.value).max() == pytest.approx(0.003, rel=0.05)


def test_the_atlas_reuses_its_first_releases(owners):
    atlas = fm.Atlas(PET, analyses="popularity")
    first = run(owners, atlas)
    second = run(owners, fm.Atlas(PET, analyses="popularity,sentiment"), epsilon=2, after=first)
    assert bought(first) - bought(second) > {"cohort size"}
    assert "unspent" not in bought(second)


class Recording:
    def __init__(self):
        self.costs = []

    def ask(self, name, query, rho):
        self.costs.append(rho)
        return NoisySum(np.zeros(query.dimension), self.sigma(rho))

    def sigma(self, rho):
        return rho**-0.5


def test_a_task_buys_only_the_missing_precision_and_spends_what_that_saves_later():
    earlier = {key_of(Size()): NoisySum(np.ones(1), 1), key_of(Tally()): NoisySum(np.ones(3), 1)}
    sums = Reusing(account := Recording(), Released(earlier), left=7)
    free, topped_up, again = (sums.ask("", *each) for each in ((Size(), 1), (Tally(), 3), (Size(), 3)))
    assert account.costs == pytest.approx([2.5, 4.5])
    assert [each.sigma**-2 for each in (free, topped_up, again)] == pytest.approx([1, 3.5, 4.5])
    assert (topped_up.values[0], again.values[0]) == pytest.approx((1 / 3.5, 0))


def test_a_run_of_the_first_release_can_be_followed(owners, released):
    earlier = fm.load(released / "run")
    privacy = run(owners, CATS, after=earlier).privacy
    assert privacy.publishable == earlier.privacy.publishable
    assert privacy.rho == pytest.approx(earlier.privacy.rho + run(owners, CATS).privacy.rho)


def test_sums_that_are_damaged_or_of_another_run_are_refused(owners, first, tmp_path):
    run(owners, CATS).save(tmp_path / "run")
    sums = tmp_path / "run" / "sums.json"
    for content in ((first.folder / "sums.json").read_bytes(), sums.read_bytes()[:-9]):
        sums.write_bytes(content)
        with pytest.raises(fm.UserError, match=r"sums\.json: these are not"):
            run(owners, JOY, after=tmp_path / "run")
