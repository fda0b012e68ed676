"""Questions without the protocol: exactly, or on samples of some phones with NumPy's noise of a stated size."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fedmoji.client.batch import Batch
from fedmoji.client.phones import Attribute, Hosted
from fedmoji.common.arrays import Floats
from fedmoji.common.code import named
from fedmoji.server.questions.question import Question
from fedmoji.server.questions.result import Estimated, Tabled
from fedmoji.server.settings import Settings
from fedmoji.server.study import Study
from fedmoji.server.sums import NoisySum
from fedmoji.simulations.exact import ExactSums

Tally = Counter[tuple[str, str]]


def study_of(parts: Sequence[Hosted], question: Question) -> Study:
    code = named(question.code)
    batches = [Batch(part.ids, part.histories, part.shared, np.zeros(len(part), bool), code) for part in parts]
    return Study(ExactSums(batches), Settings(), sum(map(len, parts)), code=code)


def exactly(parts: Sequence[Hosted], question: Question) -> Tabled:
    return question.run(study_of(parts, question), 1)


def in_every_class(parts: Sequence[Hosted], label: str, values: Sequence[str]) -> list[Hosted]:
    """Each person once with each of these values. The label then makes no difference at all."""
    return [
        replace(part, shared={**part.shared, label: Attribute((value,), np.zeros(len(part), int))})
        for value in values
        for part in parts
    ]


class Sampler:
    """The phones are a population. A trial draws some of them, and adds noise to their sum."""

    def __init__(self, parts: Sequence[Hosted], question: Question, seed: int = 0) -> None:
        self.question, self.study = question, study_of(parts, question)
        self.query = question.query(self.study)
        self.rows, self.random = self.study.sums.rows(self.query), np.random.default_rng(seed)
        self.truth = self.read(self.rows.sum(axis=0), 0)

    def read(self, total: Floats, sigma: float) -> Tabled:
        return self.question.read(self.study, self.query, NoisySum(total, sigma))

    def tally(self, size: int, sigma: float, trials: int) -> Tally:
        """By kind of figure: how many were "known", held their sample's value ("noise") and the population's
        ("sampling"), and had a p under 5% ("rejected")."""
        counts = Tally()
        for _ in range(trials):
            total = self.random.poisson(size / len(self.rows), len(self.rows)) @ self.rows
            private, exact = self.read(total + self.random.normal(0, sigma, len(total)), sigma), self.read(total, 0)
            for (kind, own), (_, sample), (_, true) in zip(*map(_figures, (private, exact, self.truth)), strict=True):
                if own.estimate and own.population and sample.estimate and true.estimate:
                    counts[kind, "known"] += 1
                    counts[kind, "noise"] += own.estimate.low <= sample.estimate.value <= own.estimate.high
                    counts[kind, "sampling"] += own.population[0] <= true.estimate.value <= own.population[1]
                    counts[kind, "rejected"] += getattr(own, "p", 1) < 0.05
        return counts


def _figures(found: Tabled) -> Iterator[tuple[str, Estimated]]:
    last = found.axes[-1].name
    yield from (("mean" if last == "period" else last, cell) for cell in found.cells)
    for each in getattr(found, "comparisons", ()):
        yield each.kind + ", adjusted" * bool(each.adjusted_for), each
