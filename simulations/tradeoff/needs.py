"""What it takes to reach a target, among the settings that a sweep tried."""

from dataclasses import dataclass

from fedmoji.common.errors import UserError
from fedmoji.common.plan import Trust
from fedmoji.server.estimates import Estimate
from fedmoji.server.report.goal import Ladder, Step
from fedmoji.server.report.wording import shown
from fedmoji.simulations.tradeoff.advice import ROUNDING, smallest_epsilon
from fedmoji.simulations.tradeoff.figures import Results
from fedmoji.simulations.tradeoff.metrics import TARGETS, Metric, errors_among


@dataclass(frozen=True)
class Need:
    """`epsilon` is the smallest tried from which on the mean reaches the target, and `figure` is that mean."""

    phones: int
    epsilon: float | None
    figure: Estimate | None
    words: str

    def __str__(self) -> str:
        return f"{self.phones:,} phones: {self.words}"


def measured(results: Results) -> list[Metric]:
    return [metric for metric in (*TARGETS, *errors_among(results.metrics).values()) if results.figure(metric.name)]


def check_target(target: float) -> None:
    if not 0 <= target <= 1:
        raise UserError(f"`target={target:g}`: give a number from 0 to 1, such as 0.7 for 70%")


def needs(results: Results, target: float, metric: str | None, trust: Trust | str | None) -> list[Need]:
    """One for each cohort."""
    known = {each.name: each for each in measured(results)}
    chosen = known.get(metric or next(iter(known), ""))
    if chosen is None:
        raise UserError(f"`metric={metric}`: this sweep has {', '.join(known) or 'no metric that takes a target'}")
    if (trust or results.sweep.trusts[0]) not in results.sweep.trusts:
        raise UserError(f"`trust={trust}`: this sweep has {', '.join(results.sweep.trusts)}")
    check_target(target)
    return [_need(results, chosen, Trust(trust or results.sweep.trusts[0]), size, target) for size in results.sizes]


def ladder(results: Results, metric: Metric, trust: Trust) -> Ladder:
    """The same answers, for the page to give to any target."""
    worst = max if metric.is_error else min
    steps: dict[str, list[Step]] = {}
    for size in results.sizes:
        own: list[Step] = []
        for epsilon in reversed(results.sweep.epsilons):
            if not (figure := results.steady(metric.name, trust, epsilon, size)):
                break
            holds = worst([figure.value, *(step.holds for step in own)])
            own.insert(0, Step(holds, worst(figure.low, figure.high), _reached(metric, epsilon, figure)))
        steps[_phones(size)] = own
    short = {_phones(size): _short(results, metric, trust, size) for size in results.sizes}
    name = f"{metric.title}, with {trust} trust"
    return Ladder(name, metric.target_unit, metric.scale, metric.target, metric.is_error, steps, short)


def _need(results: Results, metric: Metric, trust: Trust, size: int, target: float) -> Need:
    def reaches(value: float) -> bool:
        return (target - value if metric.is_error else value - target) >= -ROUNDING

    epsilon = smallest_epsilon(results, trust, metric.name, reaches, size)
    figure = results.steady(metric.name, trust, epsilon, size) if epsilon else None
    if not (epsilon and figure):
        return Need(size, None, None, _short(results, metric, trust, size))
    doubt = " Not every repeat reached the target." * (not (reaches(figure.low) and reaches(figure.high)))
    return Need(size, epsilon, figure, _reached(metric, epsilon, figure) + doubt)


def _reached(metric: Metric, epsilon: float, figure: Estimate) -> str:
    return f"ε = {epsilon:g} is the smallest tried that does it, with a mean of {_figure(metric, figure)}."


def _short(results: Results, metric: Metric, trust: Trust, size: int) -> str:
    largest = results.sweep.epsilons[-1]
    loosest, free = results.steady(metric.name, trust, largest, size), results.figure(metric.name, phones=size)
    there = f"gives {_figure(metric, loosest)}" if loosest else "does not give the figure in every repeat"
    without = f", and no privacy gives {_figure(metric, free)}" if free else ""
    return f"no ε that was tried is enough. ε = {largest:g} {there}{without}. More phones help."


def _figure(metric: Metric, figure: Estimate) -> str:
    return f"{shown(figure, metric.form)} {metric.unit}".strip()


def _phones(size: int) -> str:
    return f"{size:,} phones"
