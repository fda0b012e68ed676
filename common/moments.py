"""How a phone writes its values of a measure into a vector of norm 1 at most, and how the sums are read back.

A value is centred, to y from -1 to 1. In each of P periods a phone has c, which is 1 if it has a value there; without
one, c and y are 0. Before the vector is scaled to norm 1, its parts are:

    y and c(1 - y²), for each period     at most 1 for a period, so the spread between people comes free
    the c of all periods, mixed          at most √P, and whatever the periods without a value leave unused
    (c, y) times (c, y) of two periods   a fifth more, for how far the same people's values go together
    c times its place in a bin           8% more for each label that is a number, for a slope

A period's weight never depends on the phone, or the sums would give a weighted mean.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from fedmoji.common.arrays import Floats, Mask

_PAIRS = 0.2
_PLACES = 0.08


@dataclass(frozen=True)
class Layout:
    periods: int
    pairs: tuple[tuple[int, int], ...] = ()  # of periods
    numbers: int = 0  # labels

    @property
    def width(self) -> int:
        return self.periods * (3 + self.numbers) + 4 * len(self.pairs)

    @property
    def norm(self) -> float:
        return math.sqrt(self._base * (1 + _PAIRS * bool(self.pairs) + _PLACES * self.numbers))

    @property
    def pair_weight(self) -> float:
        return math.sqrt(_PAIRS * self._base / (4 * len(self.pairs) or 1))

    @property
    def place_weight(self) -> float:
        return math.sqrt(_PLACES * self._base / self.periods)

    @property
    def mixing(self) -> Floats:
        """Weighs the mean of a phone's c by α, and their departures from it by β.

        α² = √P gives a mean near a bound the least error. β is as large as lets a phone that lacks one period stay
        within the norm of one that has them all; a phone that lacks more has room to spare.
        """
        count, shared = self.periods, math.sqrt(self.periods)
        apart = (count + shared * (2 - 1 / count)) / max(count - 1, 1)
        mean = np.full((count, count), 1 / count)
        return math.sqrt(shared / count) * mean + math.sqrt(apart) * (np.eye(count) - mean)

    @property
    def _base(self) -> float:
        return self.periods + math.sqrt(self.periods)

    def written(self, present: Mask, centred: Floats, places: Floats) -> Floats:
        """From phones by periods, and phones by numbers. All are from -1 to 1."""
        c, y = present.astype(float), np.where(present, centred, 0)
        both = np.stack([c, y], axis=-1)
        parts = [c @ self.mixing, y, c - y**2, *(self.place_weight * c * place[:, None] for place in places.T)]
        parts += [self.pair_weight * (both[:, p, :, None] * both[:, q, None, :]).reshape(-1, 4) for p, q in self.pairs]
        return np.hstack(parts) / self.norm

    def read(self, values: Floats, sigma: float, shape: tuple[int, ...]) -> "Moments":
        """From the noisy sums of cells of this shape."""
        sums, split = values.reshape(*shape, self.width) * self.norm, self.periods * (3 + self.numbers)
        mixed, centred, inner, *places = np.split(sums[..., :split], 3 + self.numbers, axis=-1)
        joint = sums[..., split:].reshape(*shape, len(self.pairs), 2, 2) / self.pair_weight
        count, noise = mixed @ np.linalg.inv(self.mixing), (sigma * self.norm) ** 2
        return Moments(self, count, centred, inner, tuple(each / self.place_weight for each in places), joint, noise)


@dataclass(frozen=True)
class Moments:
    """Sums over the phones of each cell. The periods are the last axis."""

    layout: Layout
    count: Floats
    centred: Floats
    inner: Floats  # of 1 - y²
    places: tuple[Floats, ...]
    joint: Floats  # by pair of periods, then 2 by 2
    noise: float  # the variance in `centred` and in `inner`

    @property
    def count_noise(self) -> Floats:
        """The covariance between the periods of one cell."""
        return self.noise * np.linalg.inv(self.layout.mixing @ self.layout.mixing)

    def pooled(self, axes: tuple[int, ...]) -> "Moments":
        """With one class in place of all on these axes."""
        count, centred, inner, joint, *places = (
            each.sum(axes, keepdims=True) for each in (self.count, self.centred, self.inner, self.joint, *self.places)
        )
        noise = self.noise * self.count.size / count.size
        return replace(self, count=count, centred=centred, inner=inner, joint=joint, places=tuple(places), noise=noise)
