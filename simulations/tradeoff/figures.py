"""A finished sweep's figures: the mean over the repeats, between the lowest and the highest."""

import csv
import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from statistics import fmean
from typing import TYPE_CHECKING, Self

from fedmoji.common.plan import Trust
from fedmoji.server.agenda import Agenda
from fedmoji.server.estimates import Estimate
from fedmoji.server.report.wording import listed, quoted
from fedmoji.server.settings import Settings
from fedmoji.server.task import ERROR
from fedmoji.simulations.tradeoff.grid import Grid
from fedmoji.simulations.tradeoff.sweep import FEDERATED, NO_PRIVACY, Measured, Point, Sweep, Trial

if TYPE_CHECKING:
    from fedmoji.simulations.tradeoff.people import People

_USUAL_EPSILON = Settings.epsilon


COLUMNS = ("task", "trust", "epsilon", "phones", "metric", "mean", "low", "high", "model", "repeats", "data")


@dataclass(frozen=True, repr=False)
class Results:
    sweep: Grid
    agenda: Agenda  # with the classes that were used
    synthetic: bool
    sizes: tuple[int, ...]
    values: Mapping[tuple[Point, str], Sequence[float]]  # by point and metric: one for each repeat that has it
    tasks: Mapping[tuple[Point, str], str]

    @classmethod
    def of(cls, sweep: Sweep, people: "People", measured: Mapping[Trial, Measured]) -> Self:
        """Where two tasks have a metric of one name, the later one's bears its key."""
        values, tasks = defaultdict(list), dict[tuple[Point, str], str]()
        for trial, by_task in measured.items():
            for task, metrics in by_task.items():
                for metric, value in metrics.items():
                    name = (
                        metric
                        if tasks.get((trial.point, metric), task) == task and metric != ERROR
                        else f"{task}: {metric}"
                    )
                    values[trial.point, name].append(value)
                    tasks[trial.point, name] = task
        return cls(sweep, people.agenda, sweep.phones.source == "synthetic", people.sizes, dict(values), tasks)

    @property
    def remark(self) -> str:
        if self.synthetic:
            return "Synthetic data: it describes no real people. A sweep over real data is itself not private."
        return (
            "Not private, do not publish: this sweep ran many times over real data and scored each run exactly. "
            "No ε covers it, nor a setting chosen from it."
        )

    @property
    def usual_epsilon(self) -> float:
        """The sweep's nearest to a run's default."""
        return min(self.sweep.epsilons, key=lambda epsilon: max(epsilon / _USUAL_EPSILON, _USUAL_EPSILON / epsilon))

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(name for _, name in self.values))

    def figure(
        self,
        metric: str,
        trust: Trust = Trust.NONE,
        epsilon: float = NO_PRIVACY,
        phones: int | None = None,
        model: str = FEDERATED,
    ) -> Estimate | None:
        """By default, of the federated run without privacy on the largest cohort."""
        values = self.values.get((Point(model, trust, epsilon, phones or self.sizes[-1]), metric))
        return _summary(values) if values else None

    def steady(self, metric: str, trust: Trust, epsilon: float, phones: int | None = None) -> Estimate | None:
        """The figure, if every repeat gave it. The error of a rate that only some published is that of the lucky."""
        values = self.values.get((Point(FEDERATED, trust, epsilon, phones or self.sizes[-1]), metric), ())
        return _summary(values) if len(values) >= self.sweep.repeats else None

    @property
    def budget(self) -> str:
        """Which tasks shared each ε."""
        items = self.agenda.items
        if len(items) == 1:
            return f"Each ε went to one task, {quoted(items[0].key)}."
        total = sum(item.weight for item in items)
        parts = listed(f"{quoted(item.key)} {item.weight / total:.0%}" for item in items)
        return f"Each ε was shared by {len(items)} tasks, with the weights {parts}."

    def as_csv(self) -> str:
        """The only text of a user's is a task's name, which cannot begin as a formula does."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(COLUMNS)
        data = "synthetic" if self.synthetic else "real: not private"
        for point, metric in sorted(self.values, key=lambda key: (self.tasks[key], key[1], key[0])):
            values = self.values[point, metric]
            figures = [f"{number:.7g}" for number in astuple(_summary(values))]
            setting = [self.tasks[point, metric], point.trust, f"{point.epsilon:.10g}", point.phones]
            writer.writerow([*setting, metric, *figures, point.model, len(values), data])
        return text.getvalue()


def _summary(values: Sequence[float]) -> Estimate:
    low, high = min(values), max(values)
    return Estimate(value=min(max(fmean(values), low), high), low=low, high=high)
