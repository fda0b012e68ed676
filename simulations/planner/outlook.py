"""One run, foreseen for one size of cohort."""

from dataclasses import dataclass, field

from fedmoji.common.plan import Plan
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.progress import silent
from fedmoji.server import atlas
from fedmoji.server.atlas import periods
from fedmoji.server.cohort import survey
from fedmoji.server.estimates import Estimate
from fedmoji.server.private_sum import Spent
from fedmoji.server.settings import Settings
from fedmoji.server.study import Study
from fedmoji.server.tasks import TASKS, share_of_next
from fedmoji.simulations.planner.stand_in import stand_in

MODEL_METRICS = {
    "trait": {"accuracy": "the trait model's accuracy", "auc": "the trait model's AUC"},
    "suggest": {"top_1": "the suggestions' top-1 rate", "top_5": "the suggestions' top-5 rate"},
}


@dataclass(frozen=True)
class Outlook:
    plan: Plan
    nodes: int
    sigma: float  # in a sum that took the whole budget, in clip norms
    size_error: float | None
    spent: dict[str, list[Spent]] = field(default_factory=dict)  # by task, after "cohort"
    # By statistic, then for "all", a "class" and a "group": half the width of its 95% interval.
    errors: dict[str, dict[str, float]] = field(default_factory=dict)
    too_small: list[str] = field(default_factory=list)


def foresee(settings: Settings, phones: int, until: str | None = None) -> Outlook:
    """It stops after the task `until`."""
    sums, job = stand_in(settings, phones)
    cohort, plan = survey(sums, settings, job), sums.link.plan
    outlook = Outlook(plan, len(job.roster), sums.sigma(plan.rho), _half_width(cohort.size), {"cohort": [*sums.spent]})
    study = Study(sums, settings, cohort.phones, cohort.classes, cohort.groups, 0, "", silent)
    tasks = settings.chosen_tasks
    for position, task in enumerate(tasks):
        before, rho = len(sums.spent), sums.remaining * share_of_next(tasks[position:])
        if task == "stats":
            months = settings.period and periods.declared(*settings.period)
            forecast = atlas.forecast(
                study.phones, len(study.classes), len(study.groups), rho, sums.sigma(rho), settings.stats, months
            )
            sums.spent += [Spent(each.name, Audience.EVERYONE, each.rho) for each in forecast.releases]
            outlook.errors.update({each.name: each.errors for each in forecast.releases if each.errors})
            outlook.too_small.extend(forecast.too_small)
        else:
            result = TASKS[task](study, rho).result
            for metric, name in MODEL_METRICS[task].items() if settings.holdout else ():
                error = _half_width(result[metric])
                outlook.errors[name] = {} if error is None else {"all": error}
        outlook.spent[task] = sums.spent[before:]
        if task == until:
            break
    return outlook


def _half_width(estimate: Estimate | None) -> float | None:
    return None if estimate is None else (estimate["high"] - estimate["low"]) / 2
