"""Questions on a table, without the protocol: exactly, or with NumPy's noise of a stated size."""

from dataclasses import dataclass

import numpy as np

import fedmoji as fm
from fedmoji.client.batch import Batch
from fedmoji.common.code import named
from fedmoji.server.settings import Settings
from fedmoji.server.study import Study
from fedmoji.server.sums import NoisySum
from fedmoji.simulations.exact import ExactSums


def study_of(phones: fm.Phones, question) -> Study:
    code = named(question.code)
    batches = [Batch(part.ids, part.histories, part.shared, np.zeros(len(part), bool), code) for part in phones.parts()]
    return Study(ExactSums(batches), Settings(), len(phones), code=code)


def exactly(phones, question):
    return question.run(study_of(phones, question), 1)


@dataclass
class Sampler:
    """The phones are a population. A trial draws some of them, and adds noise to their sum."""

    phones: fm.Phones
    question: object
    seed: int = 0

    def __post_init__(self):
        self.study = study_of(self.phones, self.question)
        self.query = self.question.query(self.study)
        self.rows, self.random = self.study.sums.rows(self.query), np.random.default_rng(self.seed)
        self.truth = self.read(self.rows.sum(axis=0), 0)

    def read(self, total, sigma):
        return self.question.read(self.study, self.query, NoisySum(total, sigma))

    def trial(self, size, sigma):
        """The private answer, and that of the same phones without noise."""
        total = self.random.poisson(size / len(self.rows), len(self.rows)) @ self.rows
        return self.read(total + self.random.normal(0, sigma, len(total)), sigma), self.read(total, 0)
