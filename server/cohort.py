"""The first releases of a run: how many phones there are and, where they are not declared, their classes."""

import math
from dataclasses import dataclass

from fedmoji.common.plan import MAX_NOISE, Trust
from fedmoji.common.privacy import accounting
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.privacy.grid import MAX_NODE_PHONES
from fedmoji.common.queries.base import MAX_CLASSES, MAX_GROUPS
from fedmoji.common.queries.cohort import Size
from fedmoji.server import estimates
from fedmoji.server.estimates import Estimate
from fedmoji.server.job import Job
from fedmoji.server.private_sum import PrivateSum, Spent
from fedmoji.server.settings import Settings

SIZE_SHARE = 0.01  # of the run's ρ
NAMES_SHARE = 0.06  # at most, for each of classes and groups
NAMES_DELTA = 0.1  # of δ, for both
_RAREST = 0.002  # a cohort that can afford it finds the names that this share of it has


@dataclass(frozen=True)
class Cohort:
    size: Estimate | None
    phones: float  # to plan with
    classes: tuple[str, ...]
    groups: tuple[str, ...]


def undeclared(settings: Settings) -> list[str]:
    """Which of "classes" and "groups" the run has to find."""
    named = {"classes": (settings.label, settings.classes), "groups": (settings.group, settings.groups)}
    return [kind for kind, (column, names) in named.items() if column and not names]


def survey(sums: PrivateSum, settings: Settings, job: Job) -> Cohort:
    plan, nodes = sums.link.plan, len(job.roster)
    if plan.trust is Trust.LOCAL and settings.expected_phones:
        sums.copies = _copies(settings.expected_phones / nodes, plan.rho)
    counted = sums.ask("cohort size", Size(), SIZE_SHARE * plan.rho)
    size = estimates.count(counted.values[0], counted.sigma) if counted else None
    phones = settings.expected_phones or (max(counted.values[0], counted.sigma, 1) if counted else nodes)
    if plan.trust is Trust.LOCAL and job.simulated:
        sums.copies = _copies(phones / nodes, plan.rho)

    names = {"classes": settings.classes or (), "groups": settings.groups or ()}
    for kind in undeclared(settings):
        assert job.find_names is not None
        column, most = (settings.label, MAX_CLASSES) if kind == "classes" else (settings.group, MAX_GROUPS)
        # A name needs a count of some 7σ to be found with confidence, and σ is 1/√ρ.
        rho = min(NAMES_SHARE * plan.rho, (7 / (_RAREST * phones)) ** 2)
        delta = (settings.delta - plan.delta) / len(undeclared(settings))
        names[kind] = job.find_names(str(column), most, math.inf if plan.trust is Trust.NONE else rho, delta)
        sums.spent.append(Spent(f"finding the {kind}", Audience.EVERYONE, rho))
    return Cohort(size, float(phones), names["classes"], names["groups"])


def _copies(phones_a_node: float, rho: float) -> int:
    """As many as a node hosts, or as the grid has room for in a release of a ten-thousandth of the budget."""
    room = (MAX_NOISE / accounting.noise_multiplier(rho * 1e-4)) ** 2
    return max(1, round(min(phones_a_node, room, MAX_NODE_PHONES)))
