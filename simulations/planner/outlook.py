"""One run, foreseen for one size of cohort."""

from dataclasses import dataclass, replace
from typing import Self

from fedmoji.server.agenda import Item
from fedmoji.server.cohort import survey
from fedmoji.server.estimates import Estimate
from fedmoji.server.job import Job
from fedmoji.server.study import Study
from fedmoji.server.task import Outlook
from fedmoji.simulations.planner.stand_in import StandInSums


@dataclass(frozen=True)
class Rehearsal:
    """A run whose phones have been counted, and whose tasks are still to come."""

    job: Job
    sums: StandInSums
    study: Study
    size: Estimate | None

    @classmethod
    def of(cls, job: Job, phones: int) -> Self:
        job = replace(job, settings=replace(job.settings, expected_phones=phones))
        agenda = job.agenda
        sums = StandInSums(job.plan(), len(job.roster), 1, phones=phones, labels=agenda.labels, code=agenda.code)
        cohort = survey(sums, job)
        return cls(job, sums, Study(sums, job.settings, phones, cohort.found, agenda.code), cohort.size)

    def outlook(self, item: Item, part: float) -> Outlook:
        """With this part of what is left."""
        return item.task.forecast(self.study, self.sums, self.sums.remaining * part)

    def alone(self, item: Item) -> Outlook:
        """Of one task, with the part of the budget that it would get among the others."""
        left = self.sums.remaining
        for each, part in self.job.agenda.parts(self.study):
            if each.key == item.key:
                return item.task.forecast(self.study, self.sums, left * part)
            left -= min(left * part, each.task.need(self.study) or left)
        return Outlook([])
