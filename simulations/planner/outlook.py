"""One run, foreseen for one size of cohort."""

from dataclasses import dataclass, replace
from typing import Self, cast

from fedmoji.server.agenda import Item
from fedmoji.server.cohort import survey
from fedmoji.server.estimates import Estimate
from fedmoji.server.job import Job
from fedmoji.server.schedule import Schedule
from fedmoji.server.study import Study
from fedmoji.server.sums import StandIn
from fedmoji.server.task import Outlook
from fedmoji.simulations.planner.stand_in import Sample, StandInSums


@dataclass(frozen=True)
class Rehearsal:
    """A run whose phones have been counted, and whose tasks are still to come."""

    job: Job
    sums: StandInSums
    schedule: Schedule
    size: Estimate | None
    counting: int  # how many of the releases so far are the cohort's; the others are shared by the tasks

    @classmethod
    def of(cls, job: Job, phones: int, sample: Sample | None = None) -> Self:
        job = replace(job, settings=replace(job.settings, expected_phones=phones))
        agenda = job.agenda
        sample = sample or Sample(agenda.labels, agenda.code, job.settings.holdout)
        sums = StandInSums(job.plan(), len(job.roster), 1, phones=phones, sample=sample)
        cohort = survey(sums, job)
        before = len(sums.spent)
        schedule = Schedule(sums, Study(sums, job.settings, phones, cohort.found, agenda.code), agenda)
        sums.sampled = False
        return cls(job, sums, schedule, cohort.size, before)

    def resized(self, phones: int) -> Self:
        return self.of(self.job, phones, self.sums.sample)

    def outlook(self, item: Item, rho: float) -> Outlook:
        study = self.schedule.study
        return item.task.forecast(study, cast(StandIn, study.sums), rho)

    def alone(self, item: Item) -> Outlook:
        """Of one task, with the part of the budget that it would get among the others."""
        rho = self.schedule.budgets.get(item.key)
        return Outlook([]) if rho is None else self.outlook(item, rho)
