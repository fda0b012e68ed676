"""Where the inputs of a user's function lie, and how large they are. Each release finds the scale of the next."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fedmoji.common.arrays import Floats, Mask
from fedmoji.common.queries.trait import NORM_BINS, OwnInputs, Scaling
from fedmoji.common.wire import WIDEST, unpack
from fedmoji.server.shrinkage import denoised
from fedmoji.server.study import Study
from fedmoji.server.sums import NoisySum
from fedmoji.server.trait.inputs import COUNT_WEIGHT, Inputs, counts_in, insisted
from fedmoji.server.trait.training import Lesson, noise_of

_SHARES = (0.002, 0.05)  # of the ρ, the least and the most for one release
_TRIES = 3  # of a step that is repeated until it settles
_FINE, _COARSE = 0.5, 6.0  # powers of two in a bin of the norms' histogram
_LOG_UNIT = 3.0
_ALIKE = 0.25  # the correlation of invented inputs: most grow with how much a person types


@dataclass(frozen=True)
class OwnSurvey(Inputs):
    spread: Floats
    positive: Mask

    def invented(self, count: int, random: np.random.Generator) -> Floats:
        """Normal, or log-normal for an input that is never negative, of which a module may take a root."""
        centre = unpack(self.scaling.centre)
        draws = random.normal(0, math.sqrt(1 - _ALIKE), (count, len(centre)))
        draws += random.normal(0, math.sqrt(_ALIKE), (count, 1))
        mean = np.maximum(centre, 1 / WIDEST)
        variance = np.log1p((self.spread / mean) ** 2)
        return np.where(
            self.positive, mean * np.exp(np.sqrt(variance) * draws - variance / 2), centre + self.spread * draws
        )


def own(study: Study, lesson: Lesson, function: str, width: int, rho: float) -> Inputs:
    survey = _Survey(study, lesson, function, rho, np.zeros(width), np.ones(width))
    survey.resize()
    survey.normalise()
    above, below, noise = survey.parts()
    above, below = denoised(above, noise), denoised(below, noise)
    survey.centre = (above - below) / survey.scale
    # An input that is mostly 0 varies by the size of its other values, which is now about the same for all.
    mean, size = above + below, 1 / max(np.sum(above + below), 1)
    spread = np.sqrt(mean * np.maximum(size - mean, mean / 4)) / survey.scale
    if (common := np.abs(above - below) > np.maximum(size / 3, 4 * noise)).any():
        spread = np.where(common, survey.close_in(common), spread)
    # As for the built-in inputs, one that is rarer than the noise is turned down, and so is a very common one.
    level = noise_of(study, survey.phones, survey.rho)
    weight = np.sqrt(mean / (mean + level / 2) / (mean + max(20 * level, 0.03)))
    survey.scale *= weight / weight.max() if weight.any() else 1
    survey.normalise()
    spread /= max(float(np.linalg.norm(spread * survey.scale)), 1e-3)
    positive = below <= np.maximum(above / 20, 3 * noise)
    return OwnSurvey(Scaling.of(survey.centre, survey.scale), 1.0, *survey.counts, survey.rho, False, spread, positive)


@dataclass
class _Survey:
    study: Study
    lesson: Lesson
    function: str
    rho: float  # that is left
    centre: Floats
    scale: Floats

    def __post_init__(self) -> None:
        self.phones = self.study.phones / 2  # not all train
        self._enough = 1 / 200 / math.sqrt(len(self.scale))
        self._counted: list[tuple[Floats, float]] = []

    @property
    def counts(self) -> tuple[Floats, float]:
        """Of the trainers, by class and in all, from all the releases so far."""
        counts, sigmas = map(np.array, zip(*self._counted, strict=True))
        weights = np.maximum(sigmas, 1e-9) ** -2
        return counts_in(NoisySum(weights @ counts / weights.sum(), weights.sum() ** -0.5), self.lesson)

    def resize(self) -> None:
        """Brings each input, where it is not 0, to a size of about 1. One too rare to tell goes with the others."""
        for _ in range(_TRIES):
            values, sigma = self._ask("sizes", _LOG_UNIT, self._enough)
            logs, given = np.split(values, 2)
            given, clear = given.clip(0), sigma * math.sqrt(2 * math.log(len(logs) + 1))
            seen = (np.hypot(logs, given) > 1.2 * clear) | (given == given.max())
            own = logs / np.maximum(given, 2 * sigma + 1e-9)
            usual = float(np.median(own[seen]))
            apart = np.abs(logs - usual * given) > clear * math.hypot(1, usual)
            sizes = (_LOG_UNIT * np.where(seen & apart, own, usual)).clip(-40, 40)
            self._zoom(np.exp(-sizes))
            if np.abs(sizes).max() < 2 * _LOG_UNIT:
                return

    def normalise(self) -> None:
        """Brings the median norm to 1."""
        if abs(power := self._median(_FINE)) > _FINE * (NORM_BINS / 2 - 1):
            self._zoom(2 ** -self._median(_COARSE))
            power = self._median(_FINE)
        self._zoom(2**-power)

    def parts(self) -> tuple[Floats, Floats, float]:
        """The means above the centre and below it, in which a phone that is far out counts less; and their noise."""
        values, sigma = self._ask("parts", 1, self._enough)
        weight = max(values[-1], 2 * sigma, 1e-3)
        above, below = np.split(values[:-1] / weight, 2)
        return above, below, sigma / weight

    def close_in(self, which: Mask) -> Floats:
        """Magnifies those of these inputs that vary little about their centre, as a date does. Gives the spreads."""
        usual = np.abs(self.centre * self.scale) / 2
        for left in reversed(range(_TRIES)):
            above, below, noise = self.parts()
            self.centre += np.where(which, above - below, 0) / self.scale
            spread = np.maximum(above + below, 3 * noise + usual / 1000)
            zoom = np.where(which, np.maximum(usual / np.maximum(spread, 1e-30), 1), 1)
            spread /= self.scale
            # What is left of the centre's error is magnified too, so a great zoom needs another look.
            again = left and zoom.max() > 8
            self._zoom(zoom if again else np.minimum(zoom, 8))
            if not again:
                break
        return np.asarray(1.25 * spread)

    def _zoom(self, factor: Floats | float) -> None:
        self.scale = (self.scale * factor).clip(1 / WIDEST, WIDEST)

    def _median(self, powers: float) -> float:
        """Of the norms, as a power of two. Bins that noise could fill are taken as empty."""
        bins, sigma = self._ask("norm", powers, 1 / 100)
        below = np.cumsum(np.where(bins >= min(3 * sigma, bins.max()), np.abs(bins), 0))
        return float(powers * (np.searchsorted(below, below[-1] / 2) + 0.5 - NORM_BINS // 2))

    def _ask(self, what: Literal["sizes", "parts", "norm"], unit: float, enough: float) -> tuple[Floats, float]:
        """A sum and its noise. No more is spent than brings the noise of a mean down to `enough`."""
        query = OwnInputs(
            **self.lesson.reads,
            features=self.function,
            scaling=Scaling.of(self.centre, self.scale),
            what=what,
            unit=unit,
            clip_norm=math.hypot(1, COUNT_WEIGHT),
        )
        share = float(np.clip((self.study.sums.sigma(self.rho) / self.phones / enough) ** 2, *_SHARES))
        total, self.rho = insisted(self.study, f"input {what}", query, share, self.rho)
        values, counts = np.split(total.values, [-len(self.lesson.classes)])
        self._counted.append((counts, total.sigma))
        self.phones = self.counts[1]
        return values, total.sigma
