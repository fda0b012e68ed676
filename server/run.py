"""One run, from the plan to the result."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from flwr.serverapp import Grid

from fedmoji.common import protocol
from fedmoji.common.deployment.enrolment import name_of
from fedmoji.common.labels import MAX_CLASSES, MAX_GROUPS
from fedmoji.common.names import fold
from fedmoji.common.plan import Trust
from fedmoji.common.privacy.accounting import HOLLOW_EPSILON
from fedmoji.server import transcript
from fedmoji.server.agenda import Agenda
from fedmoji.server.cohort import Cohort, fewest, survey
from fedmoji.server.earlier import encode_sums
from fedmoji.server.findings import Findings, together
from fedmoji.server.guarantee import following, guarantee, remark_on
from fedmoji.server.job import Job, Outcome
from fedmoji.server.journal import Journal
from fedmoji.server.link import Link
from fedmoji.server.post import Post
from fedmoji.server.private_sum import PrivateSum
from fedmoji.server.record import Counted, ServerSaw
from fedmoji.server.released import Released
from fedmoji.server.report.wording import counted, listed, quoted
from fedmoji.server.result import Result
from fedmoji.server.schedule import Schedule
from fedmoji.server.study import Study
from fedmoji.server.sums import Account
from fedmoji.server.task import Task

_NAMED = 5  # nodes, in a note
_NEARLY_ALL = 0.9  # of the budget


def conduct(grid: Grid, job: Job) -> Outcome:
    with ExitStack() as stack:
        resumed = job.checkpoint and job.checkpoint.exists()
        journal = stack.enter_context(closing(Journal(job.checkpoint))) if job.checkpoint and resumed else None
        plan = journal.plan if journal else job.plan()
        link = Link(Post(grid, job.transcript), job.roster, plan, job.limits, job.progress)
        if job.transcript and not job.transcript.tell():
            transcript.begin(job.transcript)
        expected = max(job.expected, len(job.roster))
        link.connect(expected, lambda nodes: job.progress("Reaching the nodes", nodes, expected), not job.volunteers)
        if job.checkpoint and not journal:
            nodes = len(link.guests) + (job.volunteers.wanted if job.volunteers else 0)
            journal = stack.enter_context(closing(Journal.create(job.checkpoint, link.plan, job.begun(), nodes)))
        if journal and job.find_names:
            job = replace(job, find_names=partial(journal.names, job.find_names))
        sums = PrivateSum(link, journal, job.settings.noise_seed)
        if job.volunteers:
            job.volunteers.begin(link.plan, job)
            least = 1 if job.settings.insist else max(fewest(sums, job), 1)
            sums.inbox, sums.gather = job.volunteers.inbox, partial(job.volunteers.collect, job=job, fewest=least)
        study, cohort, found = investigate(sums, job)
        return Outcome(_result(job, sums, study, cohort, found), study, link.plan)


def investigate(sums: Account, job: Job) -> tuple[Study, Cohort, dict[str, Findings]]:
    """Spends the plan's budget on the tasks, and gives their findings by key."""
    plan, settings, agenda = sums.plan, job.settings, job.agenda
    job.progress("Counting the phones", 0, 1)
    cohort = survey(sums, job)
    job.progress("Counting the phones", 1, 1)
    seed = int.from_bytes(plan.run[:7]) if settings.seed is None else settings.seed
    remark = remark_on(plan, job.source, job.after.run if job.after else None)
    released = Released(job.earlier.sums if job.earlier else {})
    study = Study(
        sums,
        settings,
        cohort.phones,
        cohort.found,
        agenda.code,
        seed,
        remark,
        job.progress,
        released,
        scored_only=job.scored_only,
    )
    schedule = Schedule(sums, study, Agenda([]) if cohort.stopped else agenda)
    found: dict[str, Findings] = {}
    for item, rho in schedule.turns():
        found[item.key] = item.task.run(replace(schedule.for_task(rho), findings=dict(found)), rho)
    return study, replace(cohort, size=schedule.size(cohort.size)), found


def _result(job: Job, sums: PrivateSum, study: Study, cohort: Cohort, found: Mapping[str, Findings]) -> Result:
    plan, agenda = sums.link.plan, job.agenda
    tasks = {item.key: item.task for item in agenda.items}
    asked = [
        each.model_copy(
            update={"files": list(found[each.key].files)}
            if each.key in found
            else {"obstacle": cohort.stopped or tasks[each.key].obstacle(study)}
        )
        for each in agenda.asked
    ]
    reused = list(dict.fromkeys([*cohort.reused, *map(quoted, study.released.reused.values())]))
    notes = [
        *_on_the_order(job, reused),
        *_notes(sums, cohort, job),
        *_on_the_rest(sums, study, [tasks[key] for key in found]),
        *(each.obstacle for each in asked if each.obstacle),
        *(note for each in found.values() for note in each.notes),
    ]
    label, group = (agenda.first(option) for option in ("label", "group"))
    run, privacy = plan.run.hex()[:16], guarantee(job.settings, plan, sums.spent, len(job.roster))
    result = Result(
        version=protocol.VERSION,
        run=run,
        source=job.source,
        trial=job.source == "trial",
        remark=study.remark,
        study=job.about,
        after=job.after.run.run if job.after else None,
        privacy=following(privacy, run, job.after.run) if job.after else privacy,
        settings=agenda.settings(job.settings),
        nodes=max(
            len(sums.link.guests) + (job.volunteers.came if job.volunteers else 0),
            *(each.nodes for each in sums.spent),
            1,
        ),
        reads_words=bool(plan.words),
        stopped=cohort.stopped,
        phones=cohort.size,
        classes=list(study.classes(label, MAX_CLASSES)),
        groups=list(study.classes(group)),
        searched=agenda.undeclared,
        labels=_labels(job, cohort),
        reused=reused,
        notes=list(dict.fromkeys(notes)),
        server_saw=_server_saw(sums),
        tasks=asked,
    )
    if kept := study.released.kept():
        result = result.keeping(encode_sums(kept, result))
    return result.holding(together({key: found[key] for key in tasks if key in found}, study.remark), tasks)


def _labels(job: Job, cohort: Cohort) -> list[Counted]:
    own = [
        Counted(name=each.name, declared=tuple(each.classes or ()), found=cohort.found.get(fold(each.name), ()))
        for each in job.agenda.labels
    ]
    return list(dict.fromkeys([*(job.earlier.run.labels if job.earlier else []), *own]))


def _on_the_order(job: Job, reused: Sequence[str]) -> Iterator[str]:
    if job.about and job.about.changed:
        yield f"This run departs from its study file in {listed(job.about.changed)}."
    if not job.after:
        return
    before, misfit = job.after.run, job.after.misfit(job.settings, job.source)
    taken = f"It reuses {listed(reused)}, as the phones were then." if reused else "It reuses nothing"
    taken += f", since {misfit or 'it asks for other things'}." * (not reused)
    yield f"This run follows run {before.run}, and its privacy is that of both together. {taken}"
    if before.privacy.trust != job.settings.trust:
        yield f"This run's trust is {job.settings.trust}, and that run's {before.privacy.trust}. The weaker one counts."


def _on_the_rest(sums: PrivateSum, study: Study, tasks: Sequence[Task[Any]]) -> Iterator[str]:
    spent = 1 - sums.remaining / sums.plan.rho
    if spent < _NEARLY_ALL and tasks and all(task.need(study) is not None for task in tasks):
        yield (
            f"The errors that were asked for took {spent:.0%} of the budget, and the nodes were charged no more. "
            "The run still claims the ε that it was given; a forecast tells how little would do."
        )


def _notes(sums: PrivateSum, cohort: Cohort, job: Job) -> list[str]:
    notes, epsilon = _on_the_nodes(sums, job), job.settings.epsilon
    if epsilon > HOLLOW_EPSILON and sums.plan.trust is not Trust.NONE:
        notes.append(f"At ε = {epsilon:g}, this run protects next to nothing. Treat its results as if they were exact.")
    if cohort.size is None and not cohort.stopped:
        notes.append("The cohort is too small for this ε: even the number of phones is lost in the noise.")
    notes += [
        f"“{label}” has more than {MAX_GROUPS} values, so only the commonest are kept."
        for label, values in cohort.found.items()
        if len(values) > MAX_GROUPS
    ]
    return notes


def _on_the_nodes(sums: PrivateSum, job: Job) -> list[str]:
    link = sums.link

    def named(nodes: Collection[int]) -> str:
        names = "" if job.simulated or len(nodes) > _NAMED else f" ({listed(map(name_of, nodes))})"
        return counted(len(nodes), "node") + names

    notes = link.refusals()
    if link.missed:
        notes.append(
            f"{named(link.missed)} missed releases, {counted(link.missed.total(), 'report')} in all. Each figure "
            "describes the phones that were there for it."
        )
    if sums.rejected:
        notes.append(
            f"{named(sums.rejected)} sent {counted(sums.rejected.total(), 'report')} that no honest node of that size "
            "could have. They are in no figure."
        )
    if sums.distorted:
        notes.append(
            "A node or a helper lied, by too little to be named. Do not rely on the figures from these releases, whose "
            f"intervals are widened: {listed(dict.fromkeys(sums.distorted))}."
        )
    if link.left_out:
        helpers = listed(link.roster.cards[member].signing.hex()[:8] for member in link.left_out)
        notes.append(f"Helpers that failed, and were left out from then on: {helpers}.")
    return notes + [
        f"Lost, and spent all the same: {counted(times, 'release')}, as {cause}."
        for cause, times in sums.losses.items()
    ]


def _server_saw(sums: PrivateSum) -> ServerSaw:
    finished = [release for release in sums.spent if release.nodes]
    return ServerSaw(
        **asdict(sums.link.post.traffic),
        sums=len(finished),
        values=sum(release.values for release in finished),
        lost=sums.losses.total(),
        missed=sums.link.missed.total(),
        rejected=sums.rejected.total(),
        fewest_nodes=min((release.nodes for release in finished), default=0),
    )
