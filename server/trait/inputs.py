"""What a training learns of its inputs before the first round: where they lie, and how large they are."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fedmoji.common import features
from fedmoji.common.arrays import Floats
from fedmoji.common.queries.base import Query
from fedmoji.common.queries.trait import NORM_BINS, InputMean, OwnInputs, Scaling
from fedmoji.common.wire import LARGEST, pack, unpack
from fedmoji.server.study import Study
from fedmoji.server.sums import NoisySum
from fedmoji.server.trait.preconditioning import denoised, scale_for, typical_norm
from fedmoji.server.trait.training import Lesson, noise_of

MEAN_SHARE = 0.1  # of the task's ρ
COUNT_WEIGHT = 0.5
MEAN_CLIP_NORM = 1.25
_OWN_SHARE = 0.05  # for each release about a function's inputs
_LARGEST_SIZE = 4  # of log(1 + |x|) as a root mean square; a phone above it is scaled down


@dataclass(frozen=True)
class Inputs:
    scaling: Scaling
    norm: float  # the typical one, once they are scaled
    class_counts: Floats
    phones: float
    rho: float  # what is left for the rounds
    built_in: bool

    def invented(self, count: int, random: np.random.Generator) -> Floats:
        """Rows that are about as a phone's."""
        centre, scale = unpack(self.scaling.centre), unpack(self.scaling.scale)
        if not self.built_in:
            return centre + random.normal(0, self.norm / math.sqrt(len(scale)), (count, len(scale))) / scale
        rows, shares = np.tile(centre, (count, 1)), centre[features.PREFERENCE]
        size = 1 / max(shares.sum(), 1)  # of a used emoji's input, if a phone's shares have a norm of 1
        rows[:, features.PREFERENCE] = size * (random.random((count, len(shares))) < shares / size)
        return rows


def built_in(study: Study, lesson: Lesson, rho: float) -> Inputs:
    query = InputMean(**lesson.reads, count_weight=COUNT_WEIGHT, clip_norm=MEAN_CLIP_NORM)
    total, rho = _insisted(study, "input mean", query, MEAN_SHARE, rho)
    counts, phones = _counts(total, lesson)
    centre = denoised(total.values[: features.COUNT], total.sigma) / phones
    centre /= max(1, float(np.linalg.norm(centre)))
    scale = scale_for(centre, noise_of(study, phones, rho))
    scaling = Scaling(centre=pack(centre), scale=pack(scale))
    return Inputs(scaling, typical_norm(centre, scale), counts, phones, rho, built_in=True)


def own(study: Study, lesson: Lesson, function: str, width: int, rho: float) -> Inputs:
    """Nothing is known of a function's inputs, so each release finds the scale of the next."""
    centre, scale = np.zeros(width), np.ones(width)

    def scaling() -> Scaling:
        return Scaling(centre=pack(np.clip(centre, -LARGEST, LARGEST)), scale=pack(np.clip(scale, 1e-30, LARGEST)))

    def ask(what: Literal["sizes", "norm", "mean"], unit: float = 1) -> tuple[Floats, float, NoisySum]:
        """The phones' mean, and its noise."""
        nonlocal rho
        query = OwnInputs(
            **lesson.reads, features=function, scaling=scaling(), what=what, unit=unit, clip_norm=math.hypot(1, 0.5)
        )
        total, rho = _insisted(study, f"input {what}", query, _OWN_SHARE, rho)
        factor = unit / _counts(total, lesson)[1]
        return total.values[: -len(lesson.classes)] * factor, total.sigma * factor, total

    sizes, noise, _ = ask("sizes", _LARGEST_SIZE * math.sqrt(width))
    scale /= np.expm1(np.clip(sizes, max(2 * noise, 0.05), 60))
    mean, noise, _ = ask("mean", 1.5 * _median(*ask("norm")[:2]))
    centre = mean * max(1 - width * noise**2 / max(float(mean @ mean), 1e-30), 0) / scale  # James and Stein's shrinkage
    sizes, noise, _ = ask("sizes", math.sqrt(width))
    scale /= np.expm1(np.clip(sizes, max(2 * noise, sizes.mean() / 10, 1e-3), 10))
    shares, noise, total = ask("norm")
    scale /= _median(shares, noise)
    return Inputs(scaling(), 1.0, *_counts(total, lesson), rho, built_in=False)


def _median(shares: Floats, noise: float) -> float:
    """Of the norms, from their histogram. Bins that noise could fill are taken as empty."""
    below = np.cumsum(np.where(shares >= min(3 * noise, shares.max()), np.abs(shares), 0))
    return float(2 ** ((np.searchsorted(below, below[-1] / 2) + 0.5 - NORM_BINS // 2) / 2))


def _insisted(study: Study, name: str, query: Query, share: float, rho: float) -> tuple[NoisySum, float]:
    """Training cannot do without it, so a lost release is bought anew. With the ρ that is left."""
    total = None
    while total is None:
        total = study.sums.ask(name, query, share * rho)
        rho *= 1 - share
    return total, rho


def _counts(total: NoisySum, lesson: Lesson) -> tuple[Floats, float]:
    """Of the trainers, by class and in all."""
    counts = total.values[-len(lesson.classes) :] / COUNT_WEIGHT
    return counts, max(counts.sum(), 2 * total.sigma / COUNT_WEIGHT, 1)
