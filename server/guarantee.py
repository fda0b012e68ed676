"""The privacy statement of a finished run, and of several."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from fedmoji.common.errors import UserError
from fedmoji.common.plan import Plan, Trust
from fedmoji.common.privacy import accounting
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.roster import quorum
from fedmoji.server.record import Guarantee, Part, Release, Run, Source
from fedmoji.server.settings import Settings
from fedmoji.server.sums import Spent

SIZE_TESTS = "testing the reports' sizes"
TRIAL = "A trial: one operator made every node's keys, and could have taken the masks off."
_WEAKEST_FIRST = (Trust.NONE, Trust.CENTRAL, Trust.DISTRIBUTED, Trust.LOCAL)


@dataclass(frozen=True)
class Share:
    run: str
    folder: str
    epsilon: float
    rho: float


@dataclass(frozen=True)
class Combined:
    spent: float  # ε
    rho: float
    delta: float
    runs: list[Share]
    limit: None = None


def guarantee(settings: Settings, plan: Plan, spent: Sequence[Spent], helpers: int) -> Guarantee:
    """ε is that of the budget fixed at the start, even where the run left some of it unspent.

    How much a run spends can depend on its data, so only the bound that it could not pass is a guarantee.
    """
    noised, fewest = plan.trust is not Trust.NONE, quorum(helpers) if plan.has_helpers else 0
    honest = (fewest - 1) / fewest if fewest else 1  # of the variance, when the server and one helper take theirs out

    def epsilon(rho: float) -> float | None:
        return accounting.epsilon_of(rho, plan.delta) if noised else None

    costs = accounting.exposure((release.audience, release.rho) for release in spent)
    exposed, other = sorted(costs, key=lambda role: -round(costs[role] / plan.rho, 6))
    releases = _with_tests([release for release in spent if release.audience is not other], plan)
    if (left := plan.rho - costs[exposed]) > 1e-6 * plan.rho:
        releases.append(Spent("unspent", Audience.EVERYONE, left))
    others = _with_tests([release for release in spent if release.audience is other], plan)
    return Guarantee(
        epsilon=settings.epsilon if noised else None,
        epsilon_replace=epsilon(4 * plan.rho),
        epsilon_colluding=epsilon(plan.rho / honest) if honest else None,
        colluding_nodes=min(fewest, 1),
        delta=settings.delta if noised else None,
        delta_names=settings.delta - plan.delta if noised else None,
        rho=plan.rho if noised else None,
        trust=plan.trust,
        seeded=plan.seeded,
        publishable=noised and not plan.seeded,
        helpers=helpers if plan.has_helpers else 0,
        quorum=fewest,
        releases=_listed(releases) if noised else [],
        releases_of_other_role=_listed(others) if noised else [],
    )


def _with_tests(spent: Sequence[Spent], plan: Plan) -> list[Spent]:
    """The sums by themselves, and then all tests of an audience's reports as one Gaussian release."""
    tests = defaultdict[Audience, float](float)
    for release in spent:
        tests[release.audience] += release.rho * plan.test_share * release.asked
    sums = [replace(release, rho=release.rho * (1 - plan.test_share * release.asked)) for release in spent]
    return sums + [Spent(SIZE_TESTS, audience, rho) for audience, rho in tests.items() if rho]


def following(own: Guarantee, run: str, earlier: Run) -> Guarantee:
    """Of a run together with all that went before it. Its outputs follow from theirs, so it may claim no less."""
    before = earlier.privacy
    weakest = min((own, before), key=lambda each: _WEAKEST_FIRST.index(each.trust))
    seeded = own.seeded or before.seeded
    both = weakest.model_dump() | {"seeded": seeded, "publishable": own.publishable and before.publishable}
    if weakest.trust is Trust.NONE:
        return Guarantee.model_validate(both)
    parts = [*_parts(before, earlier.run), *_parts(own, run)]
    rho, of_sums, of_names = _added(parts)
    against = [_rho_colluding(each) for each in (own, before)]
    paid = _listed([Spent("the earlier runs", Audience.EVERYONE, before.rho or 0)])
    figures = {
        "epsilon": math.ceil(1000 * accounting.epsilon_of(rho, of_sums)) / 1000,
        "epsilon_replace": accounting.epsilon_of(4 * rho, of_sums),
        "epsilon_colluding": accounting.epsilon_of(sum(against), of_sums) if sum(against) < math.inf else None,
    }
    releases = {"releases": [*paid, *own.releases], "releases_of_other_role": own.releases_of_other_role, "runs": parts}
    return Guarantee.model_validate(
        both | figures | releases | {"delta": of_sums + of_names, "delta_names": of_names, "rho": rho}
    )


def combined(runs: Mapping[str, Run]) -> Combined:
    """What these runs, by folder, and those that they follow cost a person who was in all. Each counts once."""
    parts, folders = {}, {run.run: folder for folder, run in runs.items()}
    for folder, run in runs.items():
        if not run.privacy.publishable:
            raise UserError(f"{folder}: this run is not private, so no ε holds for a set of runs that includes it")
        for part in _parts(run.privacy, run.run):
            parts[part.run] = part
            folders.setdefault(part.run, f"(before {folder})")
    rho, of_sums, of_names = _added(list(parts.values()))
    shares = [Share(part.run, folders[part.run], part.epsilon, part.rho) for part in parts.values()]
    return Combined(accounting.epsilon_of(rho, of_sums), rho, of_sums + of_names, shares)


def _parts(privacy: Guarantee, run: str) -> list[Part]:
    own = privacy.model_dump(include={"epsilon", "rho", "delta", "delta_names"})
    return privacy.runs or [Part(run=run, **own)]


def _added(parts: Sequence[Part]) -> tuple[float, float, float]:
    """The ρ add up, and so do the chances that a search for names showed a rare one. Between them is the sums' δ."""
    of_sums = min(part.delta - part.delta_names for part in parts)
    return math.fsum(part.rho for part in parts), of_sums, math.fsum(part.delta_names for part in parts)


def _rho_colluding(privacy: Guarantee) -> float:
    if privacy.epsilon_colluding is None:
        return math.inf
    return max(
        accounting.rho_of(privacy.epsilon_colluding, (privacy.delta or 0) - (privacy.delta_names or 0)),
        privacy.rho or 0,
    )


def remark_on(plan: Plan, source: Source, earlier: Run | None = None) -> str:
    """What every output of the run says of itself."""
    remarks = {
        "Synthetic data: it describes no real people.": source == "synthetic",
        TRIAL: source == "trial" or bool(earlier and TRIAL in earlier.remark),
        "Not private, do not publish: no noise was added.": plan.trust is Trust.NONE,
        "Not private, do not publish: the seed gives the noise away.": plan.seeded and plan.trust is not Trust.NONE,
        "Not private, do not publish: it follows a run that is not.": bool(earlier and not earlier.privacy.publishable),
    }
    return " ".join(remark for remark, applies in remarks.items() if applies)


def _listed(spent: Sequence[Spent]) -> list[Release]:
    listed = []
    for (name, audience, rho), run in groupby(spent, lambda release: (release.name, release.audience, release.rho)):
        times, multiplier = len(list(run)), accounting.noise_multiplier(rho)
        listed.append(Release(name=name, count=times, noise_multiplier=multiplier, rho=times * rho, audience=audience))
    return listed
