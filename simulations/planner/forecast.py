"""From tasks and a number of phones to their `Forecast`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import BeforeValidator, SkipValidation

from fedmoji.client import ledger
from fedmoji.common.labels import UNFOUND
from fedmoji.common.options import Option, within
from fedmoji.common.plan import Plan
from fedmoji.common.privacy import accounting
from fedmoji.common.privacy.grid import MAX_PHONES
from fedmoji.common.threads import single_threaded
from fedmoji.server.agenda import Agenda, Tasks
from fedmoji.server.guarantee import guarantee
from fedmoji.server.job import Job
from fedmoji.server.sums import Spent
from fedmoji.simulations.nodes import Cast
from fedmoji.simulations.planner.aims import Aims
from fedmoji.simulations.planner.needs import phones_needed
from fedmoji.simulations.planner.outlook import Rehearsal
from fedmoji.simulations.planner.power import powers
from fedmoji.simulations.planner.result import Forecast, Release, Runs, Statistic
from fedmoji.simulations.populations import Phones

_SPARE = 0.05  # of the budget: enough to speak of
SHARED = "shared"  # stands for the task, of a release that several use


@dataclass(frozen=True)
class Proposal(Aims):
    """Before there is any data: the split of the budget, the errors to expect and the phones needed. It spends nothing.

    A label that declares no classes is taken to have two.
    """

    tasks: SkipValidation[Tasks]
    phones: Annotated[
        int,
        BeforeValidator(lambda phones: len(phones) if isinstance(phones, Phones) else phones),
        within(1, MAX_PHONES),
        Option("N", "How many phones will take part."),
    ]


@single_threaded()
def forecast(proposal: Proposal) -> Forecast:
    agenda, roster = Agenda.of(proposal.tasks), Cast(1, b"", b"", helpers=proposal.helpers).roster
    job = Job(proposal.settings, agenda, roster, "deployment", find_names=lambda column, rho, delta: UNFOUND)
    run = Rehearsal.of(job, proposal.phones)
    sums, plan = run.sums, run.sums.plan
    size, statistics, too_small, prospects = run.schedule.size(run.size), [], list[str](), []
    releases = [
        *_releases("cohort", sums.spent[: run.counting], plan),
        *_releases(SHARED, sums.spent[run.counting :], plan),
    ]
    for item, rho in run.schedule.turns():
        before, outlook = len(sums.spent), run.outlook(item, rho)
        releases += _releases(item.key, sums.spent[before:], plan)
        too_small += outlook.too_small
        prospects += [(item.key, each) for each in outlook.tests]
        errors, needs = {each.name: each for each in outlook.statistics}, phones_needed(run, item, proposal.error)
        needed = {each.name: phones for each, phones in needs}
        for name, each in ({each.name: each for each, _ in needs} | errors).items():
            error = errors[name].errors if name in errors else {}
            statistics.append(
                Statistic(
                    task=item.key,
                    name=name,
                    unit=each.unit,
                    error=error,
                    phones_needed=needed.get(name, {}),
                    wanted_error=each.wanted,
                )
            )
    label, group = (len(run.schedule.study.classes(agenda.first(option))) for option in ("label", "group"))
    return Forecast(
        phones=proposal.phones,
        epsilon=proposal.epsilon,
        epsilon_replace=guarantee(proposal, plan, sums.spent, len(roster)).epsilon_replace,
        delta=proposal.delta,
        rho=plan.rho,
        trust=plan.trust,
        tasks=[item.key for item in agenda.items],
        classes=label,
        groups=group,
        noise_multiplier=accounting.noise_multiplier(plan.rho),
        sigma=sums.sigma(plan.rho),
        releases=releases,
        phones_error=(size.high - size.low) / 2 if size else None,
        wanted_error=proposal.error,
        statistics=statistics,
        tests=powers(prospects, proposal.phones),
        epsilon_needed=_least_epsilon(releases, plan) if all(each.wanted_error for each in statistics) else None,
        too_small=too_small,
        runs=_runs(plan, proposal.runs),
    ).of_tasks(agenda.given)


def _releases(task: str, spent: Sequence[Spent], plan: Plan) -> Iterator[Release]:
    """The rounds of one training are listed as one."""
    for name, audience in dict.fromkeys((each.name, each.audience) for each in spent):
        costs = [each.rho for each in spent if (each.name, each.audience) == (name, audience)]
        rho = math.fsum(costs)
        multiplier = plan.noise_multiplier(rho / len(costs))
        yield Release(
            task=task,
            name=name,
            audience=audience,
            count=len(costs),
            rho=rho,
            share=rho / plan.rho,
            noise_multiplier=multiplier,
        )


def _least_epsilon(releases: Sequence[Release], plan: Plan) -> float | None:
    """For tasks that spend only what they need. Counting the cohort takes the same share of any budget."""
    counting = math.fsum(each.share for each in releases if each.task == "cohort")
    share = (math.fsum(each.share for each in releases) - counting) / (1 - counting)
    return accounting.epsilon_of(share * plan.rho, plan.delta) if 0 < share < 1 - _SPARE else None


def _runs(run: Plan, runs: int) -> Runs:
    """It is ρ that adds up, so ε grows more slowly than the number of runs."""
    return Runs(
        count=runs,
        epsilon=accounting.epsilon_of(runs * run.rho, run.delta),
        epsilon_each_to_stay_within=accounting.epsilon_of(run.rho / runs, run.delta),
        node_budget=ledger.DEFAULT_LIMIT,
        within_node_budget=math.floor(accounting.rho_of(ledger.DEFAULT_LIMIT, ledger.DELTA) / run.rho),
    )
