"""From the noisy mean of the inputs: where to centre each, and how much weight it can bear."""

import numpy as np

from fedmoji.common import features
from fedmoji.common.arrays import Floats
from fedmoji.common.queries.trait import Summaries
from fedmoji.common.wire import pack

_CURVE_NOISE = (0.002, 0.006)  # the rate's curve fades out between these: a small cohort only loses by it
_SUMMARY_NOISE = (0.0001, 0.0003)  # and the summaries fade in between these: a large cohort learns each emoji
_SUMMARY_NORMS = (0.15, 0.18, 0.03)  # of the rate, of all groups together and of the breadth, beside the inputs' own
RATE_SPREAD, BREADTH_SPREAD = 0.028, 0.4  # between people: of the rate's input, and of the breadth over its mean


def scale_for(centre: Floats, noise: float) -> Floats:
    """`noise` is that of the whole training in one weight's mean gradient, for a clip norm of 1.

    An input rarer than the noise is turned down, since its weight would be mostly noise. So is a very common
    one, which would use up the clip norm, though only as far as the others can be learned in its place.
    """
    scale = np.sqrt(centre / (centre + noise / 2) / (centre + max(25 * noise, 0.03)))
    scale[features.RATE_CURVE] *= np.interp(noise, _CURVE_NOISE, (1, 0))
    return scale / max(scale.max(), 1e-9)


def typical_norm(centre: Floats, scale: Floats) -> float:
    """Of a phone's centred and scaled inputs. Its shares have a norm of 1, spread about as their means are."""
    shares, weight = centre[features.PREFERENCE], scale[features.PREFERENCE] ** 2
    if not shares.any():
        return 1.0
    return float(np.sqrt(max(weight @ shares / shares.sum() - weight @ shares**2, 0.04)))


def spread_of(scores: Floats) -> Floats:
    """About the variance between people of each emoji's score. A phone's squares add up to 1, much as the means do."""
    squares = scores / max(scores.sum(), 1e-9)
    return np.maximum(squares - scores**2, squares / 3)


def summaries_for(centre: Floats, breadth: float, noise: float, norm: float) -> tuple[Summaries | None, float]:
    """With the typical norm that they and inputs of this `norm` have together."""
    scores, groups = centre[features.PREFERENCE], features.SUMMARIES[features.PREFERENCE, 1:-1]
    if not (weight := norm * np.interp(noise, _SUMMARY_NOISE, (0, 1))) or not scores.any():
        return None, norm
    means, (rate, pooled, whole) = scores @ groups, _SUMMARY_NORMS
    spreads = np.r_[
        RATE_SPREAD, np.sqrt(spread_of(scores) @ groups + (0.3 * means) ** 2 + 1e-3), BREADTH_SPREAD * breadth
    ]
    norms = weight * np.r_[rate, np.full(len(means), pooled / len(means) ** 0.5), whole]
    summaries = Summaries(
        usual=pack(np.r_[0, means / scores.sum(), 0]),
        centre=pack(np.r_[centre[0], 0 * means, breadth]),
        scale=pack(norms / spreads),
    )
    return summaries, float(np.linalg.norm([norm, *norms]))
