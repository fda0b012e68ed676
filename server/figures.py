"""Arrays of estimates, each with two 95% intervals: one for this cohort, and one for the people it was drawn from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from fedmoji.common.arrays import Floats, Mask
from fedmoji.server.discoveries import discover
from fedmoji.server.estimates import Estimate, Z

NUMBERS = ("value", "low", "high", "population_low", "population_high")
CLEAR_COUNT = 4  # σ that a denominator must clear
_WIDEST = 0.5  # a share that could be anywhere in half of 0 to 1 is unknown
_ROUNDING = 1e-7  # of a total, where there is no noise
_FALSE_SHARES = 0.01  # the false discovery rate of a list of shares, of which a run has many

# A figure that is shown because it passed a threshold by `gap` σ may lie `reach` σ above the truth: there the normal,
# cut at the threshold, has 2.5% left (Andrews, Kitagawa and McCloskey's inference on winners).
_REACHES = Z + np.geomspace(6, 1e-9, 400)
_GAPS = _REACHES + ndtri(ndtr(-_REACHES) / 0.025)


@dataclass(frozen=True)
class Figures:
    value: Floats
    low: Floats
    high: Floats
    population_low: Floats  # with sampling error too
    population_high: Floats
    known: Mask  # the others must not be shown or ranked

    @classmethod
    def normal(cls, value: Floats, noise: Floats, sampling: Floats) -> "Figures":
        """From the variances that the noise and the sampling give the value."""
        near, far = Z * np.sqrt(noise), Z * np.sqrt(noise + sampling)
        return cls(value, value - near, value + near, value - far, value + far, np.ones(value.shape, bool))

    @classmethod
    def stack(cls, rows: Sequence["Figures"]) -> "Figures":
        return cls(*(np.array([getattr(row, field.name) for row in rows]) for field in fields(cls)))

    def __getitem__(self, index: Any) -> "Figures":
        return Figures(*[values[index] for values in vars(self).values()])

    def transposed(self) -> "Figures":
        return Figures(*(getattr(self, field.name).T for field in fields(self)))

    def mapped(self, rising: Callable[[Floats], Floats]) -> "Figures":
        """The figures of a quantity that rises with this one."""
        value, low, high, population_low, population_high = (rising(getattr(self, name)) for name in NUMBERS)
        return Figures(value, low, high, population_low, population_high, self.known)

    def where(self, shown: ArrayLike) -> "Figures":
        return replace(self, known=self.known & np.asarray(shown))

    def within(self, least: float, most: float) -> "Figures":
        """An interval moves in with its value, or it could shrink to a point."""
        moved = np.clip(self.value, least, most) - self.value
        widened = self._widened(-np.minimum(moved, 0), np.maximum(moved, 0))
        return widened.mapped(lambda values: np.clip(values, least, most))

    def selected(self, gap: Floats, candidates: int, upward: ArrayLike = True) -> "Figures":
        """Allows for the winner's curse of figures that are known because they passed a threshold by `gap` σ.

        The end towards the threshold moves out, but no further than holds for all the candidates at once.
        """
        more = np.minimum(np.interp(gap, _GAPS, _REACHES), -ndtri(0.025 / candidates)) / Z - 1
        down = more * np.where(self.known & np.asarray(upward), self.value - self.low, 0)
        up = more * np.where(self.known & ~np.asarray(upward), self.high - self.value, 0)
        return self._widened(down, up)

    def _widened(self, down: Floats, up: Floats) -> "Figures":
        return Figures(
            self.value,
            self.low - down,
            self.high + up,
            self.population_low - down,
            self.population_high + up,
            self.known,
        )

    def ranked(self) -> list[tuple[int, ...]]:
        """The places of the known figures, from the largest in size."""
        order = np.argsort(-np.abs(self.value[self.known]), kind="stable")
        return list(map(tuple, np.argwhere(self.known)[order].tolist()))

    def informative(self) -> "Figures":
        """Of shares from 0 to 1."""
        return self.where(self.high - self.low < _WIDEST).within(0, 1)

    def for_population(self) -> Estimate | None:
        return replace(self, low=self.population_low, high=self.population_high).estimate()

    def estimate(self) -> Estimate | None:
        """Of a single figure."""
        return self.found() if self.known else None

    def found(self) -> Estimate:
        """Of a single figure that is known."""
        return Estimate(value=float(self.value), low=float(self.low), high=float(self.high))

    def numbers(self) -> list[float]:
        """Likewise, as the `NUMBERS` of a table's row."""
        return [float(getattr(self, name)) if self.known else np.nan for name in NUMBERS]


@dataclass(frozen=True)
class Ratios:
    """Noisy totals over noisy counts of people, with all that is known of their errors."""

    total: Floats
    count: Floats
    total_noise: Floats  # variances
    count_noise: Floats
    covariance: Floats
    spread: Floats  # the variance between people
    span: Floats  # how far from the mean one person can be

    @classmethod
    def of(cls, *arrays: ArrayLike, span: float = 1) -> "Ratios":
        return cls(*np.broadcast_arrays(*arrays, span))

    @classmethod
    def of_moments(
        cls, total: Floats, count: Floats, inner: Floats, total_noise: Any, count_noise: Any, covariance: Any
    ) -> "Ratios":
        """Of numbers x from 0 to 1, where `inner` is the total of x(1 - x)."""
        # The variance of x is m(1 - m) less the mean of x(1 - x). One σ is added, so that noise seldom narrows it.
        people = np.maximum(count, 1)
        mean = np.clip(total / people, 0, 1)
        most = mean * (1 - mean)
        spread = np.clip(most - (inner - np.sqrt(total_noise)) / people, 0, most)
        return cls.of(total, count, total_noise, count_noise, covariance, spread)

    @classmethod
    def of_levels(cls, counted: Floats, centred: Floats, inner: Floats, noise: Any, weight: float = 1) -> "Ratios":
        """From the sums of `weight`, of y = 2x - 1 and of 1 - y², each with a variance of `noise`."""
        count, count_noise = counted / weight, noise / weight**2
        total_noise = (noise + count_noise) / 4
        return cls.of_moments((centred + count) / 2, count, inner / 4, total_noise, count_noise, count_noise / 2)

    def __getitem__(self, index: Any) -> "Ratios":
        return Ratios(*(getattr(self, field.name)[index] for field in fields(self)))

    @property
    def counted(self) -> Mask:
        """Where there surely are people."""
        return self.count > np.maximum(CLEAR_COUNT * np.sqrt(self.count_noise), 1e-3)

    @property
    def people(self) -> Floats:
        return np.where(self.counted, self.count, np.inf)

    @property
    def value(self) -> Floats:
        return self.total / self.people

    @property
    def noise(self) -> Floats:
        """The variance that the noise gives the value."""
        return self._noise_at(self.value) / self.people**2

    @property
    def sampling(self) -> Floats:
        """The variance that sampling gives it. One more person at an extreme keeps this above 0 in a small sample."""
        return self.spread / self.people + (self.span / self.people) ** 2

    def means(self) -> Figures:
        """From 0 to 1, known wherever there surely are people."""
        return self.unbounded().within(0, 1)

    def figures(self) -> Figures:
        """Of shares from 0 to 1. One that noise could pass for keeps its interval, which bounds it from above."""
        return self.unbounded().informative()

    def listed(self, weights: ArrayLike = 1.0) -> Figures:
        """Of many shares along the last axis, most of them near to 0: known where they clear the noise."""
        sigmas = in_sigmas(self.total, np.maximum(self.total_noise, _ROUNDING**2))
        tested = discover(ndtr(-sigmas), weights, _FALSE_SHARES)
        shown = self.unbounded().where(tested.found).informative()
        return shown.selected(sigmas - tested.sigmas(), self.total.shape[-1]).within(0, 1)

    def unbounded(self, z: float = Z) -> Figures:
        """With intervals that reach `z` σ to either side."""
        population = self._fieller(self.sampling * np.where(self.counted, self.count, 0) ** 2, z)
        return Figures(self.value, *self._fieller(0.0, z), *population, self.counted)

    def _noise_at(self, ratio: Floats | float) -> Floats:
        return self.total_noise - 2 * ratio * self.covariance + ratio**2 * self.count_noise

    def _fieller(self, sampling: Floats | float, z: float) -> tuple[Floats, Floats]:
        """The ratios r for which total - r * count could be error alone (Fieller's interval)."""
        value = self.value
        square = self.people**2 - z**2 * self.count_noise
        shift = z**2 * (value * self.count_noise - self.covariance) / square
        reach = np.sqrt(shift**2 + z**2 * (self._noise_at(value) + sampling) / square)
        return np.where(self.counted, value + shift - reach, 0), np.where(self.counted, value + shift + reach, 1)


def in_sigmas(value: Floats, variance: Floats | float) -> Floats:
    """Without noise, anything but 0 is a great many."""
    return value / np.sqrt(np.maximum(variance, 1e-24))
