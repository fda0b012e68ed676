"""From the noisy mean of the inputs: where to centre each, and how much weight it can bear."""

import numpy as np

from fedmoji.common import features
from fedmoji.common.arrays import Floats

_LEVELS = np.concatenate([[0], np.geomspace(0.1, 30, 24)])  # what a sum may truly be, in σ
_CLEAR = 8  # σ above which a sum is taken as it is
_CURVE_NOISE = (0.001, 0.003)  # the rate's curve fades out between these: a small cohort only loses by it


def denoised(sums: Floats, sigma: float) -> Floats:
    """Posterior means under a prior that is fitted to the sums themselves (Kiefer and Wolfowitz 1956).

    Most emoji are all but unused, so most sums are noise, which would otherwise add up to a false centre.
    """
    if not sigma:
        return sums.clip(0)
    scores = (sums / sigma).clip(-_CLEAR, 2 * _CLEAR)
    likelihood = np.exp(-((scores[:, None] - _LEVELS) ** 2) / 2)
    prior = np.full(len(_LEVELS), 1 / len(_LEVELS))
    for _ in range(30):
        prior *= likelihood.T @ (1 / (likelihood @ prior)) / len(scores)
    return np.where(scores > _CLEAR, sums, sigma * (likelihood @ (prior * _LEVELS)) / (likelihood @ prior))


def scale_for(centre: Floats, noise: float) -> Floats:
    """`noise` is that of the whole training in one weight's mean gradient, for a clip norm of 1.

    An input rarer than the noise is turned down, since its weight would be mostly noise. So is a very common
    one, which would use up the clip norm, though only as far as the others can be learned in its place.
    """
    scale = np.sqrt(centre / (centre + noise / 2) / (centre + max(20 * noise, 0.03)))
    scale[features.RATE_CURVE] *= np.interp(noise, _CURVE_NOISE, (1, 0))
    return scale / max(scale.max(), 1e-9)


def typical_norm(centre: Floats, scale: Floats) -> float:
    """Of a phone's centred and scaled inputs. Its shares have a norm of 1, spread about as their means are."""
    shares, weight = centre[features.PREFERENCE], scale[features.PREFERENCE] ** 2
    if not shares.any():
        return 1.0
    return float(np.sqrt(max(weight @ shares / shares.sum() - weight @ shares**2, 0.04)))
