"""The emoji message rate of a small cohort, from a `CappedRate`.

A few phones with a rate near 1 could hide in the noise of any private sum, so an interval that must hold for every
cohort needs a long upper end. The lower end, and a test between classes, can rest on the rate up to the cap.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from fedmoji.common.arrays import Floats
from fedmoji.common.queries.atlas import CappedRate
from fedmoji.server.atlas.tallies import Tallies
from fedmoji.server.figures import Figures, Ratios

# In σ. Of 100 intervals, 3.5 may end too low; 0.5 may start too high by the whole rate, and 1 by the capped one.
UP, DOWN, FLOOR = (float(-ndtri(chance)) for chance in (0.035, 0.005, 0.01))
_EACH = float(-ndtri(0.0125))  # for each of the four bounds on a difference


@dataclass(frozen=True)
class Capped:
    """By who."""

    cap: float
    whole: Ratios
    floor: Ratios  # a rate above the cap counts as the cap, or less

    @classmethod
    def of(cls, tallies: Tallies) -> "Capped":
        query = tallies.query
        assert isinstance(query, CappedRate)
        count, count_noise = tallies.sums[:, 0] / query.count_weight, tallies.noise / query.count_weight**2
        (capped, excess, inner), noise = tallies.sums[:, 1:].T / query.radius, tallies.noise / query.radius**2
        people = np.maximum(count, 1)
        # One σ is added to the sum of squares, so that noise seldom narrows the variance.
        spread = query.reach**2 * np.clip((capped - inner + np.sqrt(2 * noise)) / people - (capped / people) ** 2, 0, 1)
        tail = query.beyond * (excess.clip(0) + np.sqrt(noise)) / people * (1 + query.cap)

        def ratios(offsets: Floats, gain: float, variance: Floats) -> Ratios:
            total_noise = gain**2 * noise + query.centre**2 * count_noise
            total = offsets + query.centre * count
            return Ratios.of(total, count, total_noise, count_noise, query.centre * count_noise, variance, span=gain)

        whole = ratios(query.reach * capped + query.beyond * excess, 1 - query.centre, spread + tail)
        return cls(query.cap, whole, ratios(query.reach * capped, query.reach, spread))

    @property
    def value(self) -> Floats:
        """What lies past the cap counts as far as it stands out of its noise (Breiman's garrote)."""
        excess, noise = self.whole.value - self.floor.value, np.maximum(self.whole.noise - self.floor.noise, 0)
        return self.floor.value + np.maximum(excess - noise / np.maximum(excess, 1e-12), 0)

    def figures(self) -> Figures:
        upper, lower, floor = self.whole.unbounded(UP), self.whole.unbounded(DOWN), self.floor.unbounded(FLOOR)
        least = self.floor.unbounded(1)  # the upper end is never below the mean up to the cap
        return Figures(
            self.value,
            np.minimum(np.maximum(lower.low, floor.low), self.value),
            np.maximum(upper.high, least.high),
            np.minimum(np.maximum(lower.population_low, floor.population_low), self.value),
            np.maximum(upper.population_high, least.population_high),
            upper.known,
        ).informative()

    def difference(self, first: int, second: int, apart: float) -> Figures:
        """Of the whole rates. `apart` is as in `Tallies`."""
        value = self.value[first] - self.value[second]

        def least(high: int, low: int, sampled: bool) -> Floats:
            less = self.whole[low]
            bounds = [
                more.value
                - less.value
                - _EACH * np.sqrt(apart * (more.noise + less.noise) + sampled * (more.sampling + less.sampling))
                for more in (self.whole[high], self.floor[high])
            ]
            return np.minimum(np.maximum(*bounds), self.value[high] - self.value[low])

        ends = [(least(first, second, sampled), -least(second, first, sampled)) for sampled in (False, True)]
        return Figures(value, *ends[0], *ends[1], np.array(True))
