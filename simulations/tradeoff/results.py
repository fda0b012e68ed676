"""A finished sweep's figures: the mean over the repeats, between the lowest and the highest."""

import csv
import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from fedmoji.common.plan import Trust
from fedmoji.server.estimates import Estimate
from fedmoji.server.settings import Settings
from fedmoji.simulations.populations import Synthetic
from fedmoji.simulations.tradeoff.sweep import FEDERATED, NO_PRIVACY, Measured, Point, Sweep, Trial

_USUAL_EPSILON = Settings().epsilon


@dataclass(frozen=True)
class Results:
    sweep: Sweep
    settings: Settings  # with the classes that were used
    sizes: tuple[int, ...]
    values: Mapping[tuple[Point, str], Sequence[float]]  # by point and metric: one for each repeat that has it
    tasks: Mapping[tuple[Point, str], str]

    @classmethod
    def of(cls, sweep: Sweep, settings: Settings, sizes: tuple[int, ...], measured: Mapping[Trial, Measured]) -> Self:
        values, tasks = defaultdict(list), {}
        for trial, by_task in measured.items():
            for task, metrics in by_task.items():
                for metric, value in metrics.items():
                    values[trial.point, metric].append(value)
                    tasks[trial.point, metric] = task
        return cls(sweep, settings, sizes, dict(values), tasks)

    @property
    def synthetic(self) -> bool:
        return isinstance(self.sweep.population, Synthetic)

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

    def as_csv(self) -> str:
        """No cell holds a user's text, so none can be taken for a formula."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(
            ["task", "trust", "epsilon", "phones", "metric", "mean", "low", "high", "model", "repeats", "data"]
        )
        data = "synthetic" if self.synthetic else "real: not private"
        for point, metric in sorted(self.values, key=lambda key: (self.tasks[key], key[1], key[0])):
            values = self.values[point, metric]
            figures = [f"{number:.7g}" for number in _summary(values).values()]
            setting = [self.tasks[point, metric], point.trust, f"{point.epsilon:.10g}", point.phones]
            writer.writerow([*setting, metric, *figures, point.model, len(values), data])
        return text.getvalue()


def _summary(values: Sequence[float]) -> Estimate:
    low, high = min(values), max(values)
    return Estimate(value=min(max(fmean(values), low), high), low=low, high=high)
