"""One run, from the plan to the result."""

import os
from contextlib import ExitStack, closing
from dataclasses import asdict

from flwr.serverapp import Grid

from fedmoji.common import protocol, vocabulary
from fedmoji.common.errors import UserError
from fedmoji.common.files import atomic_file
from fedmoji.common.plan import Plan
from fedmoji.server import run_folder, transcript
from fedmoji.server.cohort import NAMES_DELTA, Cohort, survey, undeclared
from fedmoji.server.guarantee import guarantee, remark_on
from fedmoji.server.job import Job, Outcome
from fedmoji.server.journal import Journal, checkpoint_of
from fedmoji.server.link import Link
from fedmoji.server.private_sum import PrivateSum
from fedmoji.server.settings import Settings
from fedmoji.server.study import Findings, Json, Study
from fedmoji.server.tasks import TASKS, share_of_next


def conduct(grid: Grid, job: Job) -> Outcome:
    with ExitStack() as stack:
        checkpoint = checkpoint_of(job.out) if job.out and (job.checkpoint or job.resume) else None
        journal = stack.enter_context(closing(Journal(checkpoint))) if checkpoint and job.resume else None
        settings = journal.settings if journal else job.settings
        plan = journal.plan if journal else plan_for(job)

        link = Link(grid, job.roster, plan, job.patience)
        if job.transcript:
            link.record = stack.enter_context(stack.enter_context(atomic_file(job.transcript)).open("wb"))
            transcript.begin(link.record)
        link.connect(job.wait, lambda nodes: job.progress("Reaching the nodes", nodes, len(job.roster)))
        if checkpoint and not journal:
            journal = stack.enter_context(closing(Journal.create(checkpoint, plan, settings)))

        outcome = _investigate(PrivateSum(link, journal, settings.noise_seed), settings, job)
        if job.out:
            run_folder.write(job.out, outcome)
    if checkpoint:
        checkpoint.unlink()
    return outcome


def plan_for(job: Job) -> Plan:
    settings = job.settings
    if (missing := undeclared(settings)) and job.find_names is None:
        raise UserError(f"a real federation must be told its {missing[0]}: add --{missing[0]} A,B")
    return Plan(
        run=os.urandom(32),
        roster=job.roster.fingerprint,
        vocabulary=vocabulary.DIGEST,
        epsilon=settings.epsilon,
        delta=settings.delta * (1 - NAMES_DELTA if missing else 1),
        trust=settings.trust,
        seeded=settings.seed is not None,
        holdout=settings.holdout,
        label=settings.label,
        group=settings.group,
        period=settings.days,
    )


def _investigate(sums: PrivateSum, settings: Settings, job: Job) -> Outcome:
    """Spends the plan's budget on the chosen tasks."""
    plan = sums.link.plan
    job.progress("Counting the phones", 0, 1)
    cohort = survey(sums, settings, job)
    job.progress("Counting the phones", 1, 1)

    findings: dict[str, Findings] = {}
    seed = int.from_bytes(plan.run[:7]) if settings.seed is None else settings.seed
    remark = remark_on(plan, job.source)
    study = Study(sums, settings, cohort.phones, cohort.classes, cohort.groups, seed, remark, job.progress)
    tasks = [task for task in settings.chosen_tasks if task != "trait" or len(cohort.classes) >= 2]
    for position, task in enumerate(tasks):
        findings[task] = TASKS[task](study, sums.remaining * share_of_next(tasks[position:]))

    result = {
        "format": run_folder.FORMAT,
        "version": protocol.VERSION,
        "run": plan.run.hex()[:16],
        "source": job.source,
        "trial": job.source == "trial",
        "remark": remark,
        "privacy": guarantee(settings, plan, sums.spent, len(job.roster)),
        "settings": settings.model_dump(mode="json"),
        "nodes": len(job.roster),
        "phones": cohort.size,
        "classes": list(cohort.classes),
        "groups": list(cohort.groups),
        "notes": _notes(sums, settings, cohort) + [note for each in findings.values() for note in each.notes],
        "server_saw": _server_saw(sums),
    }
    result |= {task: findings[task].result if task in findings else None for task in settings.chosen_tasks}
    return Outcome(result, findings, study, plan)


def _notes(sums: PrivateSum, settings: Settings, cohort: Cohort) -> list[str]:
    notes = sums.link.refusals()
    if cohort.size is None:
        notes.append("The cohort is too small for this ε: even the number of phones is lost in the noise.")
    if settings.label and len(cohort.classes) < 2:
        notes.append(
            f"Too few phones share a value of “{settings.label}” for two classes to be found privately, so there "
            "is no model and no comparison. Name the classes with --classes, or bring more phones."
        )
    if settings.group and not cohort.groups:
        notes.append(f"Too few phones share a value of “{settings.group}” to find a group; name them with --groups.")
    if sums.lost:
        notes.append(f"Releases that were interrupted, and count as spent: {sums.lost}.")
    return notes


def _server_saw(sums: PrivateSum) -> Json:
    finished = [release for release in sums.spent if release.nodes]
    return asdict(sums.link.traffic) | {
        "sums": len(finished),
        "values": sum(release.values for release in finished),
        "lost": sums.lost,
        "fewest_nodes": min((release.nodes for release in finished), default=0),
    }
