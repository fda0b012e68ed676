"""Makes the atlas's releases. This is the only part of it that spends the budget."""

from dataclasses import dataclass, field, replace

import numpy as np

from fedmoji.common.arrays import Integers
from fedmoji.common.queries.atlas import Mean, Tally
from fedmoji.server.atlas import periods
from fedmoji.server.atlas.budget import Allotment, Scale, allot
from fedmoji.server.atlas.releases import SHARES, Release
from fedmoji.server.atlas.tallies import Means, Tallies
from fedmoji.server.figures import in_sigmas
from fedmoji.server.study import Study

A_YEAR = range(12)  # to plan with, until the months are found


@dataclass(frozen=True)
class Survey:
    """What the releases gave. Every analysis is a function of this alone."""

    scale: Scale
    allotments: list[Allotment]
    remark: str  # for every file
    answers: dict[str, Tallies] = field(default_factory=dict)  # by release; one that was lost is missing

    def tallies(self, release: Release) -> Tallies | None:
        return self.answers.get(release.name)

    def means(self, release: Release) -> Means | None:
        tallies = self.tallies(release)
        return Means.of(tallies.query, tallies) if tallies and isinstance(tallies.query, Mean) else None


def conduct(study: Study, scale: Scale, rho: float) -> Survey:
    if not study.settings.period and has_time_lines(scale):
        months, cost = periods.find(study.sums, rho * periods.part_to_find(scale.phones, scale.sigma))
        scale, rho = replace(scale.after(cost / rho), months=months), rho - cost

    survey = Survey(scale, allot(scale), study.remark)
    for position, allotment in enumerate(survey.allotments):
        study.progress("Asking for the statistics", position, len(survey.allotments))
        if query := _completed(allotment.query, survey):
            cost = rho * allotment.part / sum(later.part for later in survey.allotments[position:])
            rho -= cost
            if answer := study.sums.ask(allotment.release.name, query, cost):
                survey.answers[allotment.release.name] = Tallies.of(query, answer)
    study.progress("Asking for the statistics", len(survey.allotments), len(survey.allotments))
    return survey


def has_time_lines(scale: Scale) -> bool:
    """Whether the cohort could still support one after paying to find its months."""
    left = scale.after(periods.part_to_find(scale.phones, scale.sigma))
    return any(allotment.release.time_line for allotment in allot(left))


def most_used(shares: Means) -> Integers:
    """The emoji that seem used, by how far they stand out of the noise for everyone or for one class."""
    ratios = shares.ratios[[0, *shares.classes], 0]
    standing = in_sigmas(ratios.total, ratios.total_noise).max(axis=0)
    return np.argsort(-standing, kind="stable")[: np.count_nonzero(standing > 0)]


def _completed(query: Tally, survey: Survey) -> Tally | None:
    """With its natural clip norm, and the most used emoji for its stand-ins. None if those are unknown."""
    if stand_ins := getattr(query, "emoji", None):
        shares = survey.means(SHARES)
        if shares is None or len(chosen := most_used(shares)[: len(stand_ins)]) == 0:
            return None
        query = query.model_copy(update={"emoji": tuple(sorted(chosen.tolist()))})
    return query.model_copy(update={"clip_norm": query.bound})
