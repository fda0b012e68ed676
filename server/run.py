"""One run, from the plan to the result."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import asdict

from flwr.serverapp import Grid

from fedmoji.common import protocol
from fedmoji.common.labels import MAX_CLASSES, MAX_GROUPS
from fedmoji.server import transcript
from fedmoji.server.cohort import Cohort, survey
from fedmoji.server.findings import Findings
from fedmoji.server.guarantee import guarantee, remark_on
from fedmoji.server.job import Job, Outcome
from fedmoji.server.journal import Begun, Journal
from fedmoji.server.link import Link
from fedmoji.server.private_sum import PrivateSum
from fedmoji.server.record import ServerSaw
from fedmoji.server.result import Result
from fedmoji.server.study import Study


def conduct(grid: Grid, job: Job) -> Outcome:
    with ExitStack() as stack:
        resumed = job.checkpoint and job.checkpoint.exists()
        journal = stack.enter_context(closing(Journal(job.checkpoint))) if job.checkpoint and resumed else None
        link = Link(grid, job.roster, journal.plan if journal else job.plan(), job.patience, job.transcript)
        if job.transcript:
            transcript.begin(job.transcript)
        link.connect(job.wait, lambda nodes: job.progress("Reaching the nodes", nodes, len(job.roster)))
        if job.checkpoint and not journal:
            begun = Begun.of(job.agenda, job.settings)
            journal = stack.enter_context(closing(Journal.create(job.checkpoint, link.plan, begun)))
        return _investigate(PrivateSum(link, journal, job.settings.noise_seed), job)


def _investigate(sums: PrivateSum, job: Job) -> Outcome:
    """Spends the plan's budget on the tasks."""
    plan, settings, agenda = sums.link.plan, job.settings, job.agenda
    job.progress("Counting the phones", 0, 1)
    cohort = survey(sums, job)
    job.progress("Counting the phones", 1, 1)
    seed = int.from_bytes(plan.run[:7]) if settings.seed is None else settings.seed
    remark = remark_on(plan, job.source)
    study = Study(sums, settings, cohort.phones, cohort.found, agenda.code, seed, remark, job.progress)
    found = {item.key: item.task.run(study, sums.remaining * part) for item, part in agenda.parts(study)}
    return Outcome(_result(job, sums, study, cohort, found), study, plan)


def _result(job: Job, sums: PrivateSum, study: Study, cohort: Cohort, found: Mapping[str, Findings]) -> Result:
    plan, agenda = sums.link.plan, job.agenda
    tasks = {item.key: item.task for item in agenda.items}
    asked = [
        each.model_copy(
            update={"files": list(found[each.key].files)}
            if each.key in found
            else {"obstacle": tasks[each.key].obstacle(study)}
        )
        for each in agenda.asked
    ]
    notes = [
        *_notes(sums, cohort),
        *(each.obstacle for each in asked if each.obstacle),
        *(note for each in found.values() for note in each.notes),
    ]
    label, group = (agenda.first(option) for option in ("label", "group"))
    result = Result(
        version=protocol.VERSION,
        run=plan.run.hex()[:16],
        source=job.source,
        trial=job.source == "trial",
        remark=study.remark,
        privacy=guarantee(job.settings, plan, sums.spent, len(job.roster)),
        settings=agenda.settings(job.settings),
        nodes=len(job.roster),
        phones=cohort.size,
        classes=list(study.classes(label, MAX_CLASSES)),
        groups=list(study.classes(group)),
        searched=agenda.undeclared,
        notes=list(dict.fromkeys(notes)),
        server_saw=_server_saw(sums),
        tasks=asked,
    )
    return result.holding(found, tasks)


def _notes(sums: PrivateSum, cohort: Cohort) -> list[str]:
    notes = sums.link.refusals()
    if cohort.size is None:
        notes.append("The cohort is too small for this ε: even the number of phones is lost in the noise.")
    notes += [
        f"“{label}” has more than {MAX_GROUPS} values, so only the commonest are kept."
        for label, values in cohort.found.items()
        if len(values) > MAX_GROUPS
    ]
    if sums.lost:
        notes.append(f"Releases that were interrupted, and count as spent: {sums.lost}.")
    return notes


def _server_saw(sums: PrivateSum) -> ServerSaw:
    finished = [release for release in sums.spent if release.nodes]
    return ServerSaw(
        **asdict(sums.link.traffic),
        sums=len(finished),
        values=sum(release.values for release in finished),
        lost=sums.lost,
        fewest_nodes=min((release.nodes for release in finished), default=0),
    )
