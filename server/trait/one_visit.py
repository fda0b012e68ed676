"""The built-in model from one answer of each trainer: a linear discriminant on the classes' means.

Each input's difference between the classes is shrunk by empirical Bayes, and divided by its variance. Inputs are taken
as independent, but for one thing that matters much: someone who types many kinds of emoji has more of every one. So the
emoji are compared at the same breadth, and the breadth is an input of its own.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from fedmoji.common import features
from fedmoji.common.arrays import Floats
from fedmoji.common.queries.scores import TrainerScores
from fedmoji.common.queries.trait import CONSTANT_INPUT, InputMean, Linear, Scaling
from fedmoji.common.trait_model import TraitModel
from fedmoji.common.wire import pack
from fedmoji.server import popularity
from fedmoji.server.popularity import Popularity
from fedmoji.server.shrinkage import posterior_of
from fedmoji.server.study import Study
from fedmoji.server.sums import NoisySum
from fedmoji.server.task import Claims
from fedmoji.server.trait.habits import Habits, log_prior
from fedmoji.server.trait.preconditioning import BREADTH_SPREAD, RATE_SPREAD, spread_of
from fedmoji.server.trait.scores import Shape
from fedmoji.server.trait.training import NAME, Learned, Lesson

_MEAN_SHARE = 0.06  # of the task's ρ
# An effect is the variance between the classes' means over that between people.
_EFFECTS = np.geomspace(1e-4, 1, 14)
_USUAL_EFFECT = 0.01
_FIRST_BELIEF = np.exp(-(np.log(_EFFECTS / _USUAL_EFFECT) ** 2) / 4)
_RIDGE = 0.002  # added to an emoji's mean score in its variance
_CURVE_NOISE = 0.003  # in a mean of the rate's curve, below which that is used in place of the rate
_TEMPER = 0.6  # inputs that go together are counted twice, which would make the model too sure


@dataclass(frozen=True)
class _Classes:
    """How many trainers each has."""

    counts: Floats
    sigma: float

    def differences(self, sums: Floats) -> Floats:
        """By input and class: its mean less everyone's."""
        return np.asarray((sums / self.counts[:, None] - sums.sum(axis=0) / self.counts.sum()).T)

    def doubt(self, sigma: Floats | float, mean: Floats | float, spread: Floats | float) -> Floats:
        """The variance that noise and sampling give those differences, as a mean over the classes."""
        counts, whole = self.counts, self.counts.sum()
        noise = (np.square(sigma) + (mean * self.sigma) ** 2) * np.mean(
            1 / counts**2 - 2 / counts / whole + len(counts) / whole**2
        )
        return np.asarray(noise + spread * np.mean(1 / counts - 1 / whole) + 1e-30)


def in_advance(study: Study, lesson: Lesson, rho: float) -> Claims:
    return {_scores(study, lesson): (1 - _MEAN_SHARE) * rho, InputMean(**lesson.reads): _MEAN_SHARE * rho}


def train(study: Study, lesson: Lesson, rho: float) -> Learned:
    """A lost release leaves a model that says nothing."""
    scores, means = (
        study.sums.ask(NAME, query, cost) or NoisySum(np.zeros(query.dimension), 1)
        for query, cost in in_advance(study, lesson, rho).items()
    )
    found = Popularity.of(_scores(study, lesson), scores)
    habits = Habits.of(means, np.inf, found)
    classes = _classes(found, habits.counts, habits.count_noise)
    labelled = replace(found, sums=found.sums[:-1], counts=classes.counts)

    weights = np.zeros((features.COUNT, len(lesson.classes)))
    weights[features.PREFERENCE], of_emoji = _of_emoji(labelled, classes, habits.breadth)
    weights[features.HABITS], of_rate = _of_rate(habits)
    bias = log_prior(classes.counts) - _TEMPER * (of_emoji + of_rate)

    scaling = Scaling(centre=pack(np.zeros(features.COUNT)), scale=pack(np.ones(features.COUNT)))
    layer = np.clip(np.vstack([_TEMPER * weights, bias / CONSTANT_INPUT]), -1e4, 1e4)
    model = Linear(scaling=scaling, outputs=len(lesson.classes), weights=pack(layer))
    shape = Shape(inputs=features.COUNT, hidden=0, weights=model.size, rounds=1, local_steps=1)
    return Learned(model, TraitModel.linear(lesson.classes, *model.folded), shape, classes.counts)


def _scores(study: Study, lesson: Lesson) -> TrainerScores:
    return popularity.of_trainers(lesson.label, lesson.classes, lesson.min_emoji_messages, study.phones_a_sigma)


def _classes(found: Popularity, counts: Floats, sigma: float) -> _Classes:
    """From both queries. The other's counts are clipped, so they are trusted only as far as the noise is larger."""
    own = found.sigma / found.query.COUNT_WEIGHT
    weight = own**2 / (own**2 + sigma**2 + (0.1 * counts.mean()) ** 2)
    both = found.counts[:-1] + weight * (counts - found.counts[:-1])
    return _Classes(np.maximum(both, max(own, 0.5)), own * (1 - weight) ** 0.5)


def _of_emoji(found: Popularity, classes: _Classes, breadth: float) -> tuple[Floats, Floats]:
    """The weights by emoji and class, and each class's score halfway between its own mean and everyone's."""
    scores = found.scores + 1e-9
    spread, rise, breadth_spread = spread_of(scores), _with_breadth(scores, breadth), (BREADTH_SPREAD * breadth) ** 2
    differences, doubt = classes.differences(found.sums), classes.doubt(found.sigma, scores, spread)

    clear = scores / (scores + found.noise / found.people)  # the emoji that show a class's excess of breadth
    loading = max(float(clear @ rise), 0.3)
    excess = clear @ differences / loading
    excess_doubt = classes.doubt(
        found.sigma * float(np.linalg.norm(clear)) / loading, float(clear @ scores) / loading, breadth_spread
    )
    differences -= np.outer(rise, excess)
    excess *= _USUAL_EFFECT / (_USUAL_EFFECT + excess_doubt / breadth_spread)

    variances = spread[:, None] * _EFFECTS + doubt[:, None]
    square = (differences**2).mean(axis=1, keepdims=True)
    likelihood = softmax(-(len(classes.counts) - 1) / 2 * (square / variances + np.log(variances)), axis=1)
    differences *= (posterior_of(likelihood, _FIRST_BELIEF) * (1 - doubt[:, None] / variances)).sum(axis=1)[:, None]
    weights = differences / (spread + _RIDGE / breadth)[:, None]
    centre = scores @ weights + excess * breadth / breadth_spread
    apart = (weights * differences).sum(axis=0) + excess**2 / breadth_spread
    return weights + excess / breadth_spread, centre + apart / 2


def _with_breadth(scores: Floats, breadth: float) -> Floats:
    """How each score rises with the breadth. That of an emoji which most people type anyway does not."""
    chances = 0.8 * breadth * scores
    rise = scores * (2 * chances / np.expm1(chances) - 1)
    return np.asarray(rise / max(rise.sum(), scores.sum() / 4))


def _of_rate(habits: Habits) -> tuple[Floats, Floats]:
    """The same for the rate, or for its curve. The other habits say much what the emoji do."""
    means, curve = habits.means, len(features.RATE_KNOTS)
    if habits.noise[-2] / habits.phones < _CURVE_NOISE:
        used, spread = np.arange(len(means))[-curve:], 0.2 * means[-curve:] + 1e-4
    else:
        used, spread = np.array([0]), np.array([RATE_SPREAD**2])
    counted = _Classes(habits.counts, habits.count_noise)  # clipped as these sums are
    prior, doubt = _USUAL_EFFECT * spread, counted.doubt(habits.noise[used], means[used], spread)
    differences = counted.differences(habits.sums)[used] * (prior / (prior + doubt))[:, None]
    weights = np.zeros((len(means), len(habits.counts)))
    weights[used] = differences / spread[:, None]
    return weights, means @ weights + (weights[used] * differences).sum(axis=0) / 2
