"""The correlation of two series that are each known through independent noise.

Noise pulls a plain correlation towards 0, so its part is taken out of the sums of squares. The interval holds every r
for which `xy - r √(xx yy)` could be noise alone, as Fieller's does for a ratio.
"""

import numpy as np

from fedmoji.common.arrays import Floats
from fedmoji.server.estimates import Estimate, Z

FEWEST = 4  # points: three are nearly always close to a line
_CANDIDATES = np.linspace(-1, 1, 801)
_VARIES = 3  # σ by which a series must vary more than its noise would make it


def correlation(x: Floats, y: Floats, x_noise: Floats, y_noise: Floats) -> Estimate | None:
    """The noises are variances. None where either series could be flat."""
    if len(x) < FEWEST:
        return None
    centring = np.eye(len(x)) - 1 / len(x)
    zeros = np.zeros_like(centring)
    xx, yy = np.block([[centring, zeros], [zeros, zeros]]), np.block([[zeros, zeros], [zeros, centring]])
    xy = np.block([[zeros, centring], [centring, zeros]]) / 2
    both, noise = np.r_[x, y], np.r_[x_noise, y_noise]

    def unbiased(form: Floats) -> float:
        return float(both @ form @ both - np.diag(form) @ noise)

    squares, (alone, _) = (unbiased(xx), unbiased(yy)), scatter(np.array([xx, yy]), np.eye(2), both, noise)
    if np.any(squares <= np.maximum(_VARIES * np.sqrt(alone), 1e-18)):
        return None
    ratio, root = np.sqrt(squares[1] / squares[0]), np.sqrt(squares[0] * squares[1])
    value = unbiased(xy) / root
    mixes = np.column_stack([np.ones(len(_CANDIDATES)), -_CANDIDATES / 2])
    reaches = Z * np.sqrt(np.add(*scatter(np.array([xy, ratio * xx + yy / ratio]), mixes, both, noise))) / root
    value, held = float(np.clip(value, -1, 1)), _CANDIDATES[np.abs(_CANDIDATES - np.clip(value, -1, 1)) <= reaches]
    step = (_CANDIDATES[1] - _CANDIDATES[0]) * bool(noise.any())
    return Estimate(
        value, max(float(held.min(initial=value) - step), -1), min(float(held.max(initial=value) + step), 1)
    )


def scatter(forms: Floats, mixes: Floats, series: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """The variance of each mix of some quadratic forms: from the noise alone, and from the noise times the series."""

    def of_mixes(products: Floats) -> Floats:
        return np.asarray(np.maximum((mixes @ products * mixes).sum(axis=1), 0))

    alone, slopes = 2 * of_mixes(forms[:, None] * forms @ noise @ noise), forms @ series
    return alone, np.maximum(4 * of_mixes(slopes * noise @ slopes.T) - 2 * alone, 0)
