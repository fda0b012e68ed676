"""The privacy statement of a finished run."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby

from fedmoji.common.errors import UserError
from fedmoji.common.plan import Plan, Trust
from fedmoji.common.privacy import accounting
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.privacy.graph import quorum
from fedmoji.server.private_sum import Spent
from fedmoji.server.settings import Settings
from fedmoji.server.study import Json


def guarantee(settings: Settings, plan: Plan, spent: Sequence[Spent], nodes: int) -> Json:
    """ε is that of the budget fixed at the start, even where the run left some of it unspent.

    How much a run spends can depend on its data, so only the bound that it could not pass is a guarantee.
    """
    noised = plan.trust is not Trust.NONE
    colluders = math.ceil(nodes / 10)
    honest = (quorum(nodes) - colluders) / quorum(nodes) if plan.trust is Trust.DISTRIBUTED else 1

    def epsilon(rho: float) -> float | None:
        return accounting.epsilon_of(rho, plan.delta) if noised else None

    costs = accounting.exposure((release.audience, release.rho) for release in spent)
    exposed, other = sorted(costs, key=lambda role: -round(costs[role] / plan.rho, 6))
    releases = [release for release in spent if release.audience is not other]
    if (left := plan.rho - costs[exposed]) > 1e-6 * plan.rho:
        releases.append(Spent("unspent", Audience.EVERYONE, left))
    return {
        "epsilon": settings.epsilon if noised else None,
        "epsilon_replace": epsilon(4 * plan.rho),
        "epsilon_colluding": epsilon(plan.rho / honest) if honest else None,
        "colluding_nodes": colluders,
        "delta": settings.delta if noised else None,
        "delta_names": settings.delta - plan.delta if noised else None,
        "rho": plan.rho if noised else None,
        "trust": plan.trust.value,
        "seeded": plan.seeded,
        "publishable": noised and not plan.seeded,
        "quorum": quorum(nodes),
        "releases": _listed(releases) if noised else [],
        "releases_of_other_role": _listed([each for each in spent if each.audience is other]) if noised else [],
    }


def combined(results: Mapping[str, Json]) -> Json:
    """What these runs, by folder, cost a person who was in all of them. A run given twice counts once."""
    for folder, result in results.items():
        if not result.get("privacy", {}).get("publishable"):
            raise UserError(f"{folder}: this run is not private, so no ε holds for a set of runs that includes it")
    runs = {result["run"]: {"folder": folder, **result["privacy"]} for folder, result in results.items()}
    rho = math.fsum(run["rho"] for run in runs.values())
    # The ρ add up, and so do the chances that a search for names showed a rare one.
    sums_delta = min(run["delta"] - run["delta_names"] for run in runs.values())
    delta = sums_delta + math.fsum(run["delta_names"] for run in runs.values())
    listed = [{"run": name} | {key: run[key] for key in ("folder", "epsilon", "rho")} for name, run in runs.items()]
    return {"spent": accounting.epsilon_of(rho, sums_delta), "rho": rho, "delta": delta, "limit": None, "runs": listed}


def remark_on(plan: Plan, source: str) -> str:
    """What every output of the run says of itself."""
    remarks = {
        "Synthetic data: it describes no real people.": source == "synthetic",
        "A trial: one operator made every node's keys, and could have taken the masks off.": source == "trial",
        "Not private, do not publish: no noise was added.": plan.trust is Trust.NONE,
        "Not private, do not publish: the seed gives the noise away.": plan.seeded and plan.trust is not Trust.NONE,
    }
    return " ".join(remark for remark, applies in remarks.items() if applies)


def _listed(spent: Sequence[Spent]) -> list[Json]:
    listed = []
    for (name, audience, rho), run in groupby(spent, lambda release: (release.name, release.audience, release.rho)):
        times = len(list(run))
        listed.append(
            {
                "name": name,
                "count": times,
                "noise_multiplier": accounting.noise_multiplier(rho),
                "rho": times * rho,
                "audience": audience.value,
            }
        )
    return listed
