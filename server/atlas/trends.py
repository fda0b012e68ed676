"""Rising, falling and seasonal emoji. Each emoji's time line is given the one shape that fits it best."""

import numpy as np

from fedmoji.common.arrays import Floats, Integers, Mask
from fedmoji.common.queries.atlas import Dated
from fedmoji.common.vocabulary import EMOJI
from fedmoji.server.atlas.statistics import Moving, Seasonal, Trends
from fedmoji.server.atlas.tables import Axis, Chapter, Table
from fedmoji.server.atlas.tallies import Means
from fedmoji.server.estimates import hurdle
from fedmoji.server.figures import Figures, in_sigmas

_FEWEST_PERIODS = 3
_THIN = 0.1  # a period with under this share of the people of the fullest is left out
_LEAST_TREND = 0.25  # of the emoji's mean share; others merely make room for those that move
_LEAST_EXCESS = 0.5  # of its share out of season
_LONGEST_SEASON = 3  # months
_LISTED = 60  # of each kind in result.json; the CSV has all


def trends(means: Means) -> Chapter:
    assert isinstance(means.query, Dated)
    edges, everyone = np.array(means.query.edges), means.ratios[0]
    kept = everyone.counted[:, 0] & (everyone.count[:, 0] >= _THIN * everyone.count.max())
    if kept.sum() < _FEWEST_PERIODS:
        return Chapter()
    shares, starts = everyone[kept], edges[:-1][kept]
    seasons = _seasons(starts, int(edges[1] - edges[0]))

    # A straight line from 0 to 1, then each season as 1 within it. The fitted coefficient is the figure.
    shapes = np.array([(starts - starts[0]) / (starts[-1] - starts[0]), *seasons.values()], float)
    centred = shapes - shapes.mean(axis=1, keepdims=True)
    lengths = (centred**2).sum(axis=1, keepdims=True)
    weights = centred / lengths
    # The same people write in many periods, which only steadies a contrast between them.
    size, noise, sampling = weights @ shares.value, weights**2 @ shares.noise, weights**2 @ shares.sampling

    strength = np.vstack([np.abs(size[:1]), size[1:]])
    best = np.arange(len(shapes))[:, None] == (strength * np.sqrt(lengths)).argmax(axis=0)
    past = strength - np.maximum(hurdle(2 * size.size) * np.sqrt(noise + sampling), _least(shapes, size, shares.value))
    figures = Figures.normal(size, noise, sampling).where(best & (past > 0))
    figures = figures.selected(in_sigmas(past, noise), 2 * size.size, size > 0)

    emoji, months = Axis.of("emoji", EMOJI), list(seasons)
    trend = Table("trend", [emoji], figures[0])
    season = Table("seasonal", [Axis.of("months", (" ".join(map(str, each)) for each in months)), emoji], figures[1:])
    moving = [Moving(emoji=sequence, change=change) for _, (sequence,), change in trend.ranked()]
    seasonal = [
        Seasonal(emoji=sequence, months=list(months[at]), excess=excess)
        for (at, _), (_, sequence), excess in season.ranked()
    ]
    rising, falling = ([each for each in moving if sign * each.change.value > 0][:_LISTED] for sign in (1, -1))
    return Chapter([trend, season], {"trends": Trends(rising=rising, falling=falling, seasonal=seasonal[:_LISTED])})


def _seasons(starts: Integers, step: int) -> dict[tuple[int, ...], Mask]:
    """Runs of months, from 1, and the periods in each. Most periods must lie outside, and all its months occur."""
    seasons = {}
    for length in range(step, _LONGEST_SEASON + 1, step):
        for first in range(0, 12, step):
            months = [(first + later) % 12 for later in range(length)]
            inside = np.isin(starts % 12, months)
            if np.isin(months[::step], starts % 12).all() and inside.mean() <= 1 / 3:
                seasons[tuple(month + 1 for month in months)] = inside
    return seasons if len(starts) > _FEWEST_PERIODS else {}


def _least(shapes: Floats, size: Floats, shares: Floats) -> Floats:
    """By shape and emoji, the least change that is worth a name."""
    mean = shares.mean(axis=0)
    out_of_season = mean - size[1:] * shapes[1:].mean(axis=1, keepdims=True)
    return np.vstack([_LEAST_TREND * mean, _LEAST_EXCESS * out_of_season])
