"""The first releases of a run: how many phones there are, whether that is enough, and any classes not declared."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from fedmoji.common.arrays import Floats
from fedmoji.common.names import fold
from fedmoji.common.plan import MAX_NOISE, Trust
from fedmoji.common.privacy import accounting
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.privacy.grid import MAX_NODE_PHONES
from fedmoji.common.queries.cohort import Declared, Size
from fedmoji.server import estimates
from fedmoji.server.estimates import Estimate, Z
from fedmoji.server.job import Job
from fedmoji.server.report.wording import listed, quoted
from fedmoji.server.sums import Account, NoisySum, Spent, pooled
from fedmoji.server.visit import ASSUMED_PHONES

SIZE_SHARE = 0.01  # of the run's ρ
SECOND_SHARE = 0.04  # to count again, where the first count leaves it open whether the run can learn anything
NAMES_SHARE = 0.06  # at most, for each label, and four times that for all
_LABELS_WEIGHT = 0.7  # of all labels together, beside the 1 of the count
_RAREST = 0.002  # a cohort that can afford it finds the names that this share of it has
_FOR_A_LABEL = 40  # phones, in σ of the whole budget


@dataclass(frozen=True)
class Cohort:
    size: Estimate | None
    phones: float  # to plan with
    found: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by folded label
    stopped: str | None = None  # why nothing can be learned
    reused: tuple[str, ...] = ()  # from the run before


@dataclass(frozen=True)
class _Count:
    """Of the people who have something, and how many the run needs."""

    value: float
    sigma: float
    needed: float
    missing: str  # a sentence, if they are too few

    @property
    def doubtful(self) -> bool:
        return self.value - self.sigma < self.needed

    @property
    def too_few(self) -> bool:
        return self.value + self.sigma < self.needed


def survey(sums: Account, job: Job) -> Cohort:
    plan, settings = sums.plan, job.settings
    if plan.trust is Trust.LOCAL and settings.expected_phones:
        sums.copies = _copies(settings.expected_phones / sums.nodes, plan.rho)
    if settings.visits:  # the count is then a part of the one visit
        before = job.earlier and job.earlier.count
        return _classified(
            sums, job, None, float(settings.expected_phones or (before and before.values[0]) or ASSUMED_PHONES)
        )
    labels = tuple(each for each in plan.labels if not (settings.insist or (job.earlier and job.earlier.counted(each))))
    known = job.earlier.count if job.earlier and not labels else None
    counted = known or _count(
        sums, "who has the new labels" if job.earlier and labels else "cohort size", SIZE_SHARE, labels
    )
    if not settings.insist and any(each.doubtful for each in _counts(counted, labels, sums, job)):
        counted = pooled(counted, _count(sums, "cohort size, again", SECOND_SHARE, labels)) or counted
    size = estimates.count(counted.values[0], counted.sigma)
    phones = float(settings.expected_phones or max(counted.values[0], counted.sigma, 1))
    missing = [] if settings.insist else [each.missing for each in _counts(counted, labels, sums, job) if each.too_few]
    if missing:
        spent = f"{1 - sums.remaining / plan.rho:.0%}"
        way_out = f"The run stopped there, and spent {spent} of its ρ; `insist=True` goes on all the same."
        return Cohort(size, phones, stopped=f"{missing[0]} {way_out}")
    if plan.trust is Trust.LOCAL and job.simulated:
        sums.copies = _copies(phones / sums.nodes, plan.rho)
    return _classified(sums, job, size, phones, *["the count"] * bool(known))


def _classified(sums: Account, job: Job, size: Estimate | None, phones: float, *known: str) -> Cohort:
    earlier = job.earlier.found if job.earlier else {}
    reused = [f"the classes of {quoted(name)}" for name in job.agenda.undeclared if fold(name) in earlier]
    return Cohort(size, phones, earlier | _found(sums, job, phones), reused=(*known, *reused))


def _count(sums: Account, name: str, share: float, labels: tuple[Declared, ...]) -> NoisySum:
    """The run cannot do without it, so a lost one is bought anew."""
    clip_norm = math.hypot(1, _LABELS_WEIGHT * bool(labels))
    query = Size(labels=labels, label_weight=_label_weight(labels), clip_norm=clip_norm)
    total = None
    while total is None:
        total = sums.ask(name, query, share * sums.plan.rho)
    return total


def _label_weight(labels: Sequence[Declared]) -> float:
    return _LABELS_WEIGHT / math.sqrt(len(labels) or 1)


def fewest(sums: Account, job: Job) -> float:
    """The people that the run needs for its first figure."""
    items = job.agenda.items
    weights = sum(item.weight for item in items)
    return sums.sigma(sums.plan.rho) * min(item.task.fewest * math.sqrt(weights / item.weight) for item in items)


def _counts(counted: NoisySum, labels: Sequence[Declared], sums: Account, job: Job) -> Iterator[_Count]:
    """Those that could show the run to be hopeless, the cohort's own first."""
    plan, items, size = sums.plan, job.agenda.items, float(counted.values[0])
    if not counted.sigma or not items:
        return
    whole, needed = sums.sigma(plan.rho), fewest(sums, job)
    # Under local trust the noise grows with the cohort.
    would_take = needed**2 / (sums.nodes * sums.copies) if plan.trust is Trust.LOCAL else needed
    yield _Count(
        size,
        counted.sigma,
        needed,
        f"Too few people for anything to be learned at this ε: {_at_most(size, counted.sigma)} have any data, and the "
        f"first figure takes about {_round(max(needed, would_take))}. A forecast tells what more of them would show.",
    )
    cells: Floats = counted.values[1:].reshape(-1, 2) / _label_weight(labels)
    sigma = counted.sigma / _label_weight(labels)
    # A class is missed only where both counts together could tell it from nobody.
    sharpest = (
        sums.sigma((SIZE_SHARE + SECOND_SHARE) * plan.rho) * math.hypot(1, _LABELS_WEIGHT) / _label_weight(labels)
    )
    for label, own in zip(labels, cells, strict=True):
        name, least = quoted(label.label), min(_FOR_A_LABEL * whole, 0.4 * size)
        among = f" as {listed(map(quoted, label.classes[:4]), 'or')}" if label.classes else ""
        advice = "Check the spelling, and that the nodes' owners share it under these names."
        yield _Count(
            float(own.sum()),
            sigma * math.sqrt(2),
            least,
            f"Next to nobody has the label {name}{among}: {_at_most(own.sum(), sigma * math.sqrt(2))} of about "
            f"{_round(size)} people, and it takes about {_round(_FOR_A_LABEL * whole)}. {advice}",
        )
        least = min(least / 2, 0.1 * own.sum())
        for each, count in (
            zip(label.classes, own, strict=True) if len(label.classes) == 2 and least > 2 * sharpest else ()
        ):
            missing = (
                f"Next to nobody has {quoted(each)} for the label {name}: {_at_most(count, sigma)} people. {advice}"
            )
            yield _Count(float(count), sigma, least, missing)


def _at_most(count: float, sigma: float) -> str:
    return f"at most {_round(max(count, 0) + Z * sigma)}"


def _round(count: float) -> str:
    return f"{float(np.format_float_positional(max(count, 1), 2, fractional=False)):,.0f}"


def _found(sums: Account, job: Job, phones: float) -> dict[str, tuple[str, ...]]:
    plan, found, undeclared = sums.plan, {}, job.unfound
    for label in undeclared:
        assert job.find_names is not None
        # A name needs a count of some 7σ to be found with confidence, and σ is 1/√ρ.
        rho = min(NAMES_SHARE * plan.rho / max(len(undeclared) / 4, 1), (7 / (_RAREST * phones)) ** 2)
        delta = (job.settings.delta - plan.delta) / len(undeclared)
        found[fold(label)] = job.find_names(label, math.inf if plan.trust is Trust.NONE else rho, delta)
        sums.spent.append(Spent(f"finding the values of “{label}”", Audience.EVERYONE, rho, asked=False))
    return found


def _copies(phones_a_node: float, rho: float) -> int:
    """As many as a node hosts, or as the grid has room for in a release of a ten-thousandth of the budget."""
    room = (MAX_NOISE / accounting.noise_multiplier(rho * 1e-4)) ** 2
    return max(1, round(min(phones_a_node, room, MAX_NODE_PHONES)))
