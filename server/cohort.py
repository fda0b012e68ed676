"""The first releases of a run: how many phones there are and, where they are not declared, their classes."""

import math
from dataclasses import dataclass

from fedmoji.common.names import fold
from fedmoji.common.plan import MAX_NOISE, Trust
from fedmoji.common.privacy import accounting
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.privacy.grid import MAX_NODE_PHONES
from fedmoji.common.queries.cohort import Size
from fedmoji.server import estimates
from fedmoji.server.estimates import Estimate
from fedmoji.server.job import Job
from fedmoji.server.sums import Account, Spent

SIZE_SHARE = 0.01  # of the run's ρ
NAMES_SHARE = 0.06  # at most, for each label, and four times that for all
_RAREST = 0.002  # a cohort that can afford it finds the names that this share of it has


@dataclass(frozen=True)
class Cohort:
    size: Estimate | None
    phones: float  # to plan with
    found: dict[str, tuple[str, ...]]  # by folded label


def survey(sums: Account, job: Job) -> Cohort:
    plan, nodes, settings = sums.plan, len(job.roster), job.settings
    if plan.trust is Trust.LOCAL and settings.expected_phones:
        sums.copies = _copies(settings.expected_phones / nodes, plan.rho)
    counted = sums.ask("cohort size", Size(), SIZE_SHARE * plan.rho)
    size = estimates.count(counted.values[0], counted.sigma) if counted else None
    phones = settings.expected_phones or (max(counted.values[0], counted.sigma, 1) if counted else nodes)
    if plan.trust is Trust.LOCAL and job.simulated:
        sums.copies = _copies(phones / nodes, plan.rho)
    found, undeclared = {}, job.agenda.undeclared
    for label in undeclared:
        assert job.find_names is not None
        # A name needs a count of some 7σ to be found with confidence, and σ is 1/√ρ.
        rho = min(NAMES_SHARE * plan.rho / max(len(undeclared) / 4, 1), (7 / (_RAREST * phones)) ** 2)
        delta = (settings.delta - plan.delta) / len(undeclared)
        found[fold(label)] = job.find_names(label, math.inf if plan.trust is Trust.NONE else rho, delta)
        sums.spent.append(Spent(f"finding the values of “{label}”", Audience.EVERYONE, rho))
    return Cohort(size, float(phones), found)


def _copies(phones_a_node: float, rho: float) -> int:
    """As many as a node hosts, or as the grid has room for in a release of a ten-thousandth of the budget."""
    room = (MAX_NOISE / accounting.noise_multiplier(rho * 1e-4)) ** 2
    return max(1, round(min(phones_a_node, room, MAX_NODE_PHONES)))
