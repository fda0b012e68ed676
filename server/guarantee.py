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
from fedmoji.server.record import Guarantee, Release, Run, Source
from fedmoji.server.settings import Settings
from fedmoji.server.sums import Spent

SIZE_TESTS = "testing the reports' sizes"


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


def combined(runs: Mapping[str, Run]) -> Combined:
    """What these runs, by folder, cost a person who was in all of them. A run given twice counts once."""
    shares, deltas = {}, {}
    for folder, run in runs.items():
        privacy = run.privacy
        if not (privacy.publishable and privacy.epsilon and privacy.rho and privacy.delta):
            raise UserError(f"{folder}: this run is not private, so no ε holds for a set of runs that includes it")
        shares[run.run] = Share(run.run, folder, privacy.epsilon, privacy.rho)
        deltas[run.run] = privacy.delta, privacy.delta_names or 0
    rho = math.fsum(share.rho for share in shares.values())
    # The ρ add up, and so do the chances that a search for names showed a rare one.
    of_sums = min(whole - of_names for whole, of_names in deltas.values())
    delta = of_sums + math.fsum(of_names for _, of_names in deltas.values())
    return Combined(accounting.epsilon_of(rho, of_sums), rho, delta, list(shares.values()))


def remark_on(plan: Plan, source: Source) -> str:
    """What every output of the run says of itself."""
    remarks = {
        "Synthetic data: it describes no real people.": source == "synthetic",
        "A trial: one operator made every node's keys, and could have taken the masks off.": source == "trial",
        "Not private, do not publish: no noise was added.": plan.trust is Trust.NONE,
        "Not private, do not publish: the seed gives the noise away.": plan.seeded and plan.trust is not Trust.NONE,
    }
    return " ".join(remark for remark, applies in remarks.items() if applies)


def _listed(spent: Sequence[Spent]) -> list[Release]:
    listed = []
    for (name, audience, rho), run in groupby(spent, lambda release: (release.name, release.audience, release.rho)):
        times, multiplier = len(list(run)), accounting.noise_multiplier(rho)
        listed.append(Release(name=name, count=times, noise_multiplier=multiplier, rho=times * rho, audience=audience))
    return listed
