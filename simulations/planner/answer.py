"""All that `fedmoji plan` says, as JSON."""

import math
import re
from typing import Any

from fedmoji.client import ledger
from fedmoji.common.errors import UserError
from fedmoji.common.plan import Plan, Trust
from fedmoji.common.privacy import accounting
from fedmoji.common.privacy.grid import MAX_PHONES
from fedmoji.common.queries.base import MAX_CLASSES, MAX_GROUPS
from fedmoji.server.atlas.releases import PAIRS, SEASON_PAIRS
from fedmoji.server.guarantee import guarantee
from fedmoji.server.settings import Settings
from fedmoji.server.study import Json
from fedmoji.simulations.planner.needs import phones_needed
from fedmoji.simulations.planner.outlook import Outlook, foresee

DEFAULT_ERROR = 0.01
MAX_RUNS = 10_000
_IN_PMI = (PAIRS.name, SEASON_PAIRS.name)


def settings_of(classes: str | None, groups: str | None, **options: Any) -> Settings:
    """Classes and groups come as their number or as their names, of which only the number matters."""
    names = _names("--classes", "2" if classes is None else classes, MAX_CLASSES)
    group_names = _names("--groups", groups or "0", MAX_GROUPS)
    if not names and "trait" in (options.get("tasks") or "").casefold():
        raise UserError("--classes: the task `trait` needs two classes or more")
    settings = Settings.of(
        label=names and "label", classes=names, group=group_names and "group", groups=group_names, **options
    )
    if settings.trust is Trust.NONE:
        raise UserError("--trust none adds no noise, so there is nothing to plan; choose distributed, local or central")
    return settings


def plan(settings: Settings, phones: int, runs: int = 1, error: float = DEFAULT_ERROR) -> Json:
    for option, value, most in (("--phones", phones, MAX_PHONES), ("--runs", runs, MAX_RUNS)):
        if not 1 <= value <= most:
            raise UserError(f"{option}: must be from 1 to {most:,}, not {value}")
    if not 0 < error < 0.5:
        raise UserError(f"--error: must be a fraction between 0 and 0.5, such as 0.01 for one point, not {error:g}")
    outlook, needs = foresee(settings, phones), phones_needed(settings, error)
    privacy = guarantee(
        settings, outlook.plan, [each for spent in outlook.spent.values() for each in spent], outlook.nodes
    )
    return {
        "phones": phones,
        "epsilon": settings.epsilon,
        "epsilon_replace": privacy["epsilon_replace"],
        "delta": settings.delta,
        "rho": privacy["rho"],
        "trust": privacy["trust"],
        "tasks": list(settings.chosen_tasks),
        "classes": len(settings.classes or ()),
        "groups": len(settings.groups or ()),
        "noise_multiplier": accounting.noise_multiplier(privacy["rho"]),
        "sigma": outlook.sigma,
        "releases": _releases(outlook),
        "phones_error": outlook.size_error,
        "wanted_error": error,
        "statistics": [
            {
                "name": name,
                "unit": "PMI" if name in _IN_PMI else "share",
                "error": outlook.errors.get(name, {}),
                "phones_needed": {} if name in _IN_PMI else needs.get(name, {}),
            }
            for name in needs | outlook.errors
        ],
        "too_small": outlook.too_small,
        "runs": _runs(outlook.plan, runs),
    }


def _releases(outlook: Outlook) -> list[Json]:
    """The rounds of one training are listed as one."""
    grouped: dict[tuple[str, str, str], list[float]] = {}
    for task, spent in outlook.spent.items():
        for each in spent:
            grouped.setdefault((task, each.name, each.audience.value), []).append(each.rho)
    return [
        {
            "task": task,
            "name": name,
            "audience": audience,
            "count": len(costs),
            "rho": math.fsum(costs),
            "share": math.fsum(costs) / outlook.plan.rho,
            "noise_multiplier": accounting.noise_multiplier(math.fsum(costs) / len(costs)),
        }
        for (task, name, audience), costs in grouped.items()
    ]


def _runs(run: Plan, runs: int) -> Json:
    """It is ρ that adds up, so ε grows more slowly than the number of runs."""
    return {
        "count": runs,
        "epsilon": accounting.epsilon_of(runs * run.rho, run.delta),
        "epsilon_each_to_stay_within": accounting.epsilon_of(run.rho / runs, run.delta),
        "node_budget": ledger.DEFAULT_LIMIT,
        "within_node_budget": math.floor(accounting.rho_of(ledger.DEFAULT_LIMIT, ledger.DELTA) / run.rho),
    }


def _names(option: str, text: str, most: int) -> str | None:
    if not re.fullmatch(r"\s*[-+]?[\d.]*\s*", text):
        return text
    if not text.strip().isdecimal() or float(text) > most:
        raise UserError(f"{option}: give names with commas between, or a whole number up to {most}, not {text!r}")
    return ",".join(map(str, range(int(text)))) or None
