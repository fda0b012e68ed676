"""Lists of findings, with their false discovery rate under control.

This is Benjamini and Hochberg's procedure (1995), with weights (Genovese, Roeder and Wasserman 2006). The weights must
not depend on the noise in the p-values: they are public, or come from another release.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from fedmoji.common.arrays import Floats, Mask

FALSE_DISCOVERIES = 0.05
# The chance that a list is not empty where there is nothing to find. Classes have two such lists, and so has time.
FALSE_ALARM = 0.02


@dataclass(frozen=True)
class Discoveries:
    q: Floats  # the least false discovery rate at which each would be listed
    found: Mask
    hurdle: Floats  # the p-value that each had to reach

    def sigmas(self, sides: int = 1) -> Floats:
        """The hurdle, for a normal error."""
        return np.asarray(-ndtri(self.hurdle / sides))


def discover(
    p: Floats, weights: ArrayLike = 1.0, rate: float = FALSE_DISCOVERIES, alarm: float | None = None
) -> Discoveries:
    """One list along the last axis. It is empty unless Simes's test of the whole list also passes at `alarm`."""
    share = np.broadcast_to(np.asarray(weights, float), p.shape)
    share = share / share.sum(axis=-1, keepdims=True)
    order = np.argsort(p / share, axis=-1)
    rising = np.take_along_axis(p / share, order, axis=-1) / np.arange(1, p.shape[-1] + 1)
    q = np.empty(p.shape)
    np.put_along_axis(q, order, np.minimum.accumulate(rising[..., ::-1], axis=-1)[..., ::-1], axis=-1)
    q = np.minimum(np.maximum(q, q.min(axis=-1, keepdims=True) * rate / (alarm or rate)), 1)
    found = q <= rate
    return Discoveries(q, found, np.minimum(rate * share * np.maximum(found.sum(axis=-1, keepdims=True), 1), 0.5))
