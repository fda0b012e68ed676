"""A study of one visit, through the real private sum."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import fedmoji as fm
from benchmarks.atlas_trials import TrialSums, batches_of, study_of
from fedmoji.common.protocol import Ask, Hello, Reason, Refused, Report
from fedmoji.common.queries.bundle import EvaluatorsBundle, Part, TrainersBundle
from fedmoji.server.visit import NAMES, Visit
from fedmoji.simulations import synthetic
from tests.federation import Federation, Tally, ask_of, person
from tests.people import phones_of

GENDER = fm.Label(synthetic.LABEL, synthetic.CLASSES)
NIGHT = fm.Mean(lambda history: (history.hours < 6).mean(), bounds=(0, 1), by=GENDER)
TASKS = [fm.Atlas(GENDER), fm.Trait(GENDER), NIGHT]


@pytest.fixture(scope="module")
def phones():
    return fm.Phones.synthetic(2500)


@pytest.fixture(scope="module")
def result(phones):
    return fm.simulate(phones, TASKS, visits=1, epsilon=8, seed=1, exact=True, progress=False)


def half_width(estimate):
    return (estimate.high - estimate.low) / 2


def test_each_role_answers_one_release_that_takes_its_whole_budget(result):
    privacy = result.privacy
    listed = privacy.releases, privacy.releases_of_other_role
    releases = [each for own in listed for each in own if each.name != "testing the reports' sizes"]
    assert [(each.name, each.audience, each.count) for each in releases] == [
        (NAMES[0], "trainers", 1),
        (NAMES[1], "evaluators", 1),
    ]
    assert [sum(each.rho for each in own) for own in listed] == pytest.approx([privacy.rho] * 2)
    assert result.server_saw.sums == 2


def test_all_three_tasks_find_what_is_there(result, tmp_path):
    stats, trait = result["stats"], result["trait"]
    assert abs(result.phones.value - result.exact.phones.value) < 2 * half_width(result.phones) < 150
    assert stats.popular[0].emoji == "😂"
    assert {"👭", "🎂"} <= set(stats.leanings["female"])
    assert trait.beats_majority
    assert result.exact["trait"].auc.value > 0.68
    for own, exact in zip(result[NIGHT].cells, result.exact[NIGHT].cells, strict=True):
        assert abs(own.estimate.value - exact.estimate.value) < 2 * half_width(own.estimate) < 0.02
    result.save(tmp_path / "run")
    assert fm.load(tmp_path / "run")["stats"].model_dump() == stats.model_dump()


def test_the_evaluators_count_in_the_statistics(phones):
    result = fm.simulate(phones, TASKS, visits=1, trust="none", holdout=0.5, exact=True, progress=False)
    for key in ("emoji_message_rate", "emoji_users"):
        found, exact = (getattr(each["stats"], key) for each in (result, result.exact))
        assert [each.value for each in found.values()] == pytest.approx(
            [each.value for each in exact.values()], abs=1e-6
        )


def test_with_no_model_to_score_there_is_one_release_of_all_phones(phones):
    result = fm.simulate(phones, NIGHT, visits=1, seed=1, progress=False)
    assert (result.server_saw.sums, result.settings["holdout"]) == (1, 0)
    assert result.phones.value == pytest.approx(2500, abs=80)


def test_the_plan_foresees_it(result):
    planned = fm.forecast(TASKS, 2500, visits=1, epsilon=8, period=synthetic.PERIOD)
    assert [(each.name, each.share) for each in planned.releases] == [(name, pytest.approx(1)) for name in NAMES]
    errors = {each.name: each.error for each in planned.statistics}
    stats = result["stats"]
    foreseen = [
        errors["the emoji message rate"]["class"],
        errors["emoji shares"]["all"],
        errors[NIGHT.heading]["class"],
    ]
    real = [stats.emoji_message_rate["male"], stats.emoji_share["all"]["❤️"], result[NIGHT].cells[0].estimate]
    assert foreseen == pytest.approx(list(map(half_width, real)), rel=0.25)


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        (fm.Keyboard(), "`suggest` chooses queries"),
        (fm.Trait(GENDER, hidden=4), "`hidden=`"),
        (fm.Trait(GENDER, rounds=5), "`rounds=`"),
    ],
)
def test_a_task_that_needs_rounds_is_refused(phones, task, cause):
    with pytest.raises(fm.UserError, match=cause):
        fm.simulate(phones, [NIGHT, task], visits=1, progress=False)


def test_only_one_visit_can_be_asked_for(phones):
    with pytest.raises(fm.UserError, match="`visits=`: give 1"):
        fm.simulate(phones, NIGHT, visits=2)


@pytest.mark.parametrize(("classes", "groups"), [(2, 0), (2, 10), (32, 256)])
@pytest.mark.parametrize("size", [500, 10**5, 10**8])
def test_the_message_is_well_under_a_megabyte(classes, groups, size):
    label, group = (fm.Label(name, range(count)) if count else None for name, count in (("a", classes), ("b", groups)))
    sums = TrialSums(batches_of(synthetic.batches(1)))
    study = replace(study_of(sums, visits=1, holdout=0, period=(2005, 2024)), phones=size)
    visit = Visit(sums, study, 0.35)
    visit.tasks = [(fm.Atlas(label, group=group), 0.17), (fm.Trait(label), 0.17)]
    visit.size()
    ((_, bundle, _),) = sums.asked
    assert 8 * bundle.dimension < 700_000
    assert np.sum([part.weight**2 for part in bundle.parts]) == pytest.approx(1)


def of_role(kind):
    return kind(parts=(Part.of(Tally(clip_norm=100), 1),))


def test_a_node_of_one_person_sends_one_report_in_all():
    federation, reports = Federation.of(24), Counter()

    def between(node, message, reply):
        reports[node] += isinstance(message, Ask)
        return reply()

    sums = federation.sums(between, one_visit=True, holdout=0.5, epsilon=1e5, trust="local")
    totals = [sums.ask("visit", of_role(kind), sums.plan.rho) for kind in (TrainersBundle, EvaluatorsBundle)]
    assert list(reports.values()) == [1] * 24
    assert not sums.link.missed
    assert sum(100 * total.values.mean() for total in totals) == pytest.approx(sum(range(25)), abs=6)


@pytest.mark.parametrize("grows", [False, True])
def test_a_public_role_cannot_be_joined_with_the_other(grows):
    federation = Federation.of(1, helpers=1)
    plan = federation.plan(one_visit=True, trust="local")
    own, other = TrainersBundle, EvaluatorsBundle
    if federation.say(0, Hello(plan=plan, challenge=bytes(32))).role is not own.audience:
        own, other = other, own
    assert isinstance(federation.say(0, ask_of(plan, of_role(other), share=0.6)), Refused)
    assert isinstance(federation.say(0, ask_of(plan, of_role(own), share=0.6)), Report)
    if grows:
        federation.restart(0, federation.nodes[0].ledger, phones_of([person(1), person(2, "b")]))
    again = ask_of(plan, of_role(other), 1, 0.6) if grows else ask_of(plan, of_role(own), 1, 0.1)
    assert federation.say(0, again) == Refused(reason=Reason.OVERSPENT if grows else Reason.REPLAY)


@pytest.mark.parametrize("lost", NAMES)
def test_the_statistics_outlive_one_lost_visit(lost):
    class Losing(TrialSums):
        def ask(self, name, query, rho):
            return None if name == lost else super().ask(name, query, rho)

    batches = [replace(each, evaluates=np.arange(len(each)) % 2 > 0) for each in batches_of(synthetic.batches(1000))]
    sums, atlas = Losing(batches), fm.Atlas(analyses="popularity")
    visit = Visit(sums, study_of(sums, visits=1), 5)
    visit.tasks = [(atlas, visit.for_tasks)]
    assert 0.05 < atlas.run(visit.study, visit.for_tasks).emoji_message_rate["all"].value < 0.1
    assert visit.size().value == pytest.approx(500, abs=25)
