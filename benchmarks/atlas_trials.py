"""Many runs at little cost: the phones' true sums, with NumPy's noise in place of the helpers'."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fedmoji.client.batch import Batch
from fedmoji.client.contribution import rounded_sum
from fedmoji.client.phones import Hosted
from fedmoji.common.arrays import Floats
from fedmoji.common.privacy import accounting, grid
from fedmoji.common.queries.base import Query
from fedmoji.server import popularity
from fedmoji.server.atlas.result import AtlasResult
from fedmoji.server.atlas.survey import Survey, conduct
from fedmoji.server.atlas.tables import Table
from fedmoji.server.atlas.tallies import Tallies
from fedmoji.server.atlas.task import Atlas, analyse
from fedmoji.server.popularity import Popularity
from fedmoji.server.settings import Settings
from fedmoji.server.study import Study
from fedmoji.server.sums import NoisySum
from fedmoji.server.task import Task

FIVE_HELPERS = math.sqrt(6 / 5)  # they and the server each add a fifth of the variance that is paid for
_KEPT = 40  # sums; those that name no emoji come back in every run


@dataclass
class TrialSums:
    batches: Sequence[Batch]
    seed: int = 0
    asked: list[tuple[str, Query, float]] = field(default_factory=list)
    _sums: dict[Query, Floats] = field(default_factory=dict)

    def again(self, seed: int) -> "TrialSums":
        return replace(self, seed=seed, asked=[])

    def exact(self, query: Query) -> Floats:
        found = self._sums.pop(query, None)
        self._sums[query] = (
            grid.from_grid(rounded_sum(query, self.batches), query.clip_norm) if found is None else found
        )
        if len(self._sums) > _KEPT:
            del self._sums[next(iter(self._sums))]
        return self._sums[query]

    def ask(self, name: str, query: Query, rho: float) -> NoisySum | None:
        self.asked.append((name, query, rho))
        sigma = self.sigma(rho) * query.clip_norm
        noise = np.random.default_rng([self.seed, len(self.asked)]).normal(0, sigma, query.dimension)
        return NoisySum(self.exact(query) + noise, sigma)

    def sigma(self, rho: float) -> float:
        return FIVE_HELPERS * accounting.noise_multiplier(rho)


def batches_of(phones: Iterable[Hosted]) -> list[Batch]:
    return [Batch(part.ids, part.histories, part.shared, np.zeros(len(part), bool)) for part in phones]


def shuffled(batches: Sequence[Batch], seed: int) -> list[Batch]:
    """The labels dealt out afresh, so that the classes differ by chance alone."""
    chance = np.random.default_rng(seed)
    return [
        replace(
            each, labels={name: replace(own, codes=chance.permutation(own.codes)) for name, own in each.labels.items()}
        )
        for each in batches
    ]


def study_of(sums: Any, **settings: Any) -> Study:
    phones = max(sum(map(len, sums.batches)), 1)
    return Study(sums, Settings(**settings), phones)


def default_rho(epsilon: float) -> float:
    """What `stats` gets in a run that also trains the trait model."""
    return 0.495 * accounting.rho_of(epsilon, 1e-6)


def begun(task: Task[Any], study: Study, rho: float) -> tuple[Study, float]:
    """With the emoji in use, as a run of this task alone would buy them, and the ρ that is left."""
    cost = task.for_popularity(study, rho)
    return replace(study, popularity=popularity.ask(study.sums, popularity.of_everyone(), cost)), rho - cost


def run_alone(task: Task[Any], study: Study, rho: float) -> Any:
    return task.run(*begun(task, study, rho))


def without_noise(survey: Survey, sums: TrialSums) -> Survey:
    """The releases that a run made. What rode in them is left out, since its weights are the run's own."""
    answers = {
        release: Tallies.of(tallies.query, NoisySum(sums.exact(tallies.query), 0))
        for release, tallies in survey.answers.items()
    }
    query = popularity.of_everyone()
    return replace(survey, answers=answers, fillers={}, popularity=Popularity.of(query, NoisySum(sums.exact(query), 0)))


def coverage(atlas: Atlas, study: Study, rho: float, runs: int) -> dict[str, Floats]:
    """For each statistic: figures, those whose interval holds the truth, figures shown, and those of them that hold."""
    assert isinstance(study.sums, TrialSums)
    counts: dict[str, Floats] = defaultdict(lambda: np.zeros(4))
    for seed in range(runs):
        own, left = begun(atlas, replace(study, sums=study.sums.again(seed)), rho)
        survey = conduct(own, atlas.scale(own, left), left)
        exact = {table.statistic: table for table in analyse(without_noise(survey, study.sums)).tables}
        for table in (table for table in analyse(survey).tables if table.statistic in exact):
            truth, figures = _aligned(exact[table.statistic], table), table.figures
            there, holds = ~np.isnan(truth), (figures.low - 1e-9 <= truth) & (truth <= figures.high + 1e-9)
            marks = (there, holds, there & figures.known, holds & figures.known)
            counts[table.statistic] += [np.count_nonzero(each) for each in marks]
    return counts


def shows_a_difference(found: AtlasResult) -> bool:
    return bool(found.telling) or any(row.significant for row in (found.differences.rows if found.differences else ()))


def runs_with_a_difference(atlas: Atlas, study: Study, rho: float, runs: int) -> int:
    """Of so many with shuffled labels: those that show a difference between classes, or a telling emoji."""
    assert isinstance(study.sums, TrialSums)
    trials = (TrialSums(shuffled(study.sums.batches, seed), seed) for seed in range(runs))
    return sum(shows_a_difference(run_alone(atlas, replace(study, sums=sums), rho)) for sums in trials)


def _aligned(exact: Table, private: Table) -> Floats:
    """The exact values under the private table's labels; NaN where the exact table has no such label."""
    values = exact.figures.value
    for dimension, (have, want) in enumerate(zip(exact.axes, private.axes, strict=True)):
        if have.labels != want.labels:
            place = {label: at for at, label in enumerate(have.labels)}
            padding = [(0, int(at == dimension)) for at in range(values.ndim)]
            padded = np.pad(values, padding, constant_values=np.nan)
            values = padded.take([place.get(label, -1) for label in want.labels], dimension)
    return values
