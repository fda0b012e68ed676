"""Which words of the public list the cohort writes near its emoji. The other releases choose their words by it."""

from dataclasses import dataclass

import numpy as np

from fedmoji.common.arrays import Floats, Integers, Mask
from fedmoji.common.queries.words import WordScores
from fedmoji.common.word_list import word_list
from fedmoji.server.shrinkage import denoised
from fedmoji.server.study import Study

NAME = "the words in use"


@dataclass(frozen=True)
class InUse:
    scores: Floats  # for each word, about the sum over phones. It is shrunk, and so no figure to publish
    people: float  # about how many have a word near an emoji; at least 1
    guessed: bool = False  # from the list alone

    def commonest(self, count: int, among: Mask | bool = True) -> Integers:
        """In the order of the list."""
        scores = self.scores * among
        return np.sort(np.argsort(-scores, kind="stable")[: min(count, np.count_nonzero(scores))])


def expected(people: float) -> InUse:
    listed = word_list()
    usual = listed.weights / (np.arange(len(listed)) + 30) ** 0.8
    return InUse(3 * people * usual / usual.sum(), max(people, 1), guessed=True)


def ask(study: Study, rho: float, guess: InUse) -> InUse:
    if not (total := study.sums.ask(NAME, WordScores(), rho)):
        return guess
    people = max(total.values[0], 2 * total.sigma, 1e-3) / WordScores.COUNT_WEIGHT
    usual = (guess.scores / np.median(guess.scores)) ** 0.6
    return InUse(denoised(total.values[1:], total.sigma, usual), people)
