"""What a training learns of its inputs before the first round: where they lie, and how large they are."""

from dataclasses import dataclass, field

import numpy as np

from fedmoji.common import features
from fedmoji.common.arrays import Floats
from fedmoji.common.queries.base import Query
from fedmoji.common.queries.trait import InputMean, Scaling
from fedmoji.common.wire import pack, unpack
from fedmoji.server import popularity
from fedmoji.server.popularity import Popularity
from fedmoji.server.study import Study
from fedmoji.server.sums import NoisySum
from fedmoji.server.trait.habits import Habits
from fedmoji.server.trait.preconditioning import scale_for, typical_norm
from fedmoji.server.trait.training import Lesson, noise_of

SCORES_SHARE, MEAN_SHARE = 0.12, 0.04  # of the task's ρ
COUNT_WEIGHT = 0.5


@dataclass(frozen=True)
class Inputs:
    scaling: Scaling
    norm: float  # the typical one, once they are scaled
    class_counts: Floats
    phones: float
    rho: float  # what is left for the rounds
    built_in: bool
    breadth: float = field(default=0, kw_only=True)  # the mean sum of the built-in inputs for emoji

    def invented(self, count: int, random: np.random.Generator) -> Floats:
        """Rows that are about as a phone's."""
        centre = unpack(self.scaling.centre)
        rows, shares = np.tile(centre, (count, 1)), centre[features.PREFERENCE]
        size = 1 / max(shares.sum(), 1)  # of a used emoji's input, if a phone's shares have a norm of 1
        rows[:, features.PREFERENCE] = size * (random.random((count, len(shares))) < shares / size)
        return rows


def built_in(study: Study, lesson: Lesson, rho: float) -> Inputs:
    """The emoji's part of the mean is the run's own, unless the model reads only the more active phones."""
    found = study.popularity
    if found is None or lesson.min_emoji_messages > 1:
        query = popularity.of_trainers(least=lesson.min_emoji_messages)
        total, rho = insisted(study, popularity.NAME, query, SCORES_SHARE, rho)
        found = Popularity.of(query, total)
    total, rho = insisted(study, "input mean", InputMean(**lesson.reads), MEAN_SHARE, rho)
    habits = Habits.of(total, study.phones * (1 - study.settings.holdout), found)
    centre = habits.centre(found.scores)
    scale = scale_for(centre, noise_of(study, habits.phones, rho))
    scaling = Scaling(centre=pack(centre), scale=pack(scale))
    norm = typical_norm(centre, scale)
    return Inputs(scaling, norm, habits.counts, habits.phones, rho, built_in=True, breadth=habits.breadth)


def insisted(study: Study, name: str, query: Query, share: float, rho: float) -> tuple[NoisySum, float]:
    """Training cannot do without it, so a lost release is bought anew. With the ρ that is left."""
    total = None
    while total is None:
        total = study.sums.ask(name, query, share * rho)
        rho *= 1 - share
    return total, rho


def counts_in(total: NoisySum, lesson: Lesson) -> tuple[Floats, float]:
    """Of the trainers, by class and in all."""
    counts = total.values[-len(lesson.classes) :] / COUNT_WEIGHT
    return counts, max(counts.sum(), 2 * total.sigma / COUNT_WEIGHT, 1)
