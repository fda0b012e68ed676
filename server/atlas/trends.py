"""Rising, falling and seasonal emoji. Each emoji's time line is given the one shape that fits it best."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from fedmoji.common.arrays import Floats, Integers, Mask
from fedmoji.common.queries.atlas import RootsOverTime, SharesOverTime
from fedmoji.common.vocabulary import EMOJI
from fedmoji.server.atlas import periods
from fedmoji.server.atlas.statistics import Moving, Seasonal, Trends
from fedmoji.server.atlas.tables import Axis, Chapter, Table
from fedmoji.server.atlas.tallies import Means, Tallies
from fedmoji.server.discoveries import FALSE_ALARM, discover
from fedmoji.server.figures import Figures, Ratios, in_sigmas

_FEWEST_PERIODS = 3
_THIN = 0.1  # a period with under this share of the people of the fullest is left out
_LEAST_TREND = 0.25  # of the emoji's mean share; others merely make room for those that move
_LEAST_EXCESS = 0.5  # of its share out of season
_LONGEST_SEASON = 3  # months
_MUST_GAIN = 6  # in χ², over a simpler shape
_ALLOWANCE = 1.1  # on the variance that is expected of a weighted sum
_NEVER = 1e9  # σ
LISTED = 60  # of each kind in result.json; the CSV has all


@dataclass(frozen=True)
class _Shapes:
    """A straight line, then the steps, then the seasons. Each is a contrast between periods."""

    contrasts: Floats  # by shape and period. Each person counts alike, so a period in which few wrote adds little noise
    measures: Floats  # the same for the published figures, in which a line's or a season's periods count alike
    since: list[str]  # for the line, then for each step
    seasons: list[tuple[int, ...]]
    in_season: Floats  # the share of the people

    @classmethod
    def of(cls, starts: Integers, step: int, labels: list[str], people: Floats) -> "_Shapes":
        seasons, places = _seasons(starts, step), np.arange(len(starts))
        firsts = places[2:-1] if len(starts) > 4 else places[1:]
        line = (starts - starts[0]) / (starts[-1] - starts[0])
        shapes = np.array([line, *(places >= first for first in firsts), *seasons.values()], float)
        contrasts, measures = _slopes(shapes, people), _slopes(shapes, np.ones(len(people)))
        measures[1 : 1 + len(firsts)] = contrasts[1 : 1 + len(firsts)]
        in_season = shapes[1 + len(firsts) :] @ people / people.sum()
        return cls(contrasts, measures, ["", *(labels[first] for first in firsts)], list(seasons), in_season[:, None])

    def best(self, strength: Floats, sigmas: Floats, people: Floats) -> Mask:
        """The shape that explains the most of each emoji's time line."""
        fit, moving = strength / np.sqrt(self.contrasts**2 @ (1 / people))[:, None], len(self.since)
        # A season must explain more than the line, and a step more than either.
        for own in (slice(moving, None), slice(1, moving)):
            other = np.vstack([fit[:1], fit[moving:] * (own.start < moving)]).max(axis=0)
            fit[own] *= sigmas[own] ** 2 * (1 - (other / np.maximum(fit[own], 1e-12)) ** 2) > _MUST_GAIN
        return np.asarray(np.arange(len(fit))[:, None] == fit.argmax(axis=0))

    def least(self, size: Floats, shares: Floats) -> Floats:
        """By shape and emoji, the least change that is worth a name."""
        mean = shares.mean(axis=0)
        out_of_season = mean - size[len(self.since) :] * self.in_season
        return np.vstack([np.tile(_LEAST_TREND * mean, (len(self.since), 1)), _LEAST_EXCESS * out_of_season])


def trends(exact: Means, roots: Tallies | None, weights: Floats, users: float) -> Chapter:
    """They are found on whichever of the two time lines is clearer, and measured on the exact one."""
    assert isinstance(exact.query, SharesOverTime)
    edges, measured, chosen = np.array(exact.query.edges), exact.ratios[0], exact.query.emoji or range(len(EMOJI))
    kept = measured.counted[:, 0] & (measured.count[:, 0] >= _THIN * measured.count.max())
    if kept.sum() < _FEWEST_PERIODS:
        return Chapter()
    shares = measured = measured[kept]
    if roots and _doubt(other := _of_roots(roots, kept, measured, users)) < _doubt(measured):
        assert isinstance(roots.query, RootsOverTime)
        shares, measured, chosen = other, measured[:, roots.query.emoji], roots.query.emoji
    labels = np.array(periods.labels(exact.query.edges))[kept].tolist()
    shapes = _Shapes.of(edges[:-1][kept], int(edges[1] - edges[0]), labels, measured.count[:, 0])

    size, noise, sampling = _fitted(shapes.contrasts, shares)
    error, moving = np.sqrt(noise + sampling), len(shapes.since)
    strength = np.vstack([np.abs(size[:moving]), size[moving:]])
    best = shapes.best(strength, strength / error, shares.count[:, 0])
    # Two lists: those that rise or fall, and those with a season.
    hurdles = np.vstack(
        [
            _hurdles((strength / error)[own], best[own], sides, weights[list(chosen)])
            for own, sides in ((slice(moving), 2), (slice(moving, None), 1))
        ]
    )
    past = strength - np.maximum(hurdles * error, shapes.least(size, shares.value))
    fits = Figures.normal(*_fitted(shapes.measures, measured))
    figures = fits.where(best & (past > 0))
    if shares is measured:
        figures = figures.selected(in_sigmas(past, noise), 2 * size.size, size > 0)
    figures = _signed(figures, size * np.clip(measured.value.sum() / max(shares.value.sum(), 1e-9), 0.1, 1))

    emoji = Axis.of("emoji", (EMOJI[at] for at in chosen))
    # An emoji that moved in one step has its straight line too.
    moves = Table("step", [emoji, Axis.of("since", shapes.since)], figures[:moving].transposed())
    lines = Figures.stack([figures[0, at] if found else fits[0, at] for at, found in enumerate(figures.known[0])])
    trend = Table("trend", [emoji], replace(lines, known=np.asarray(moves.figures.known.any(axis=1))))
    steps = replace(moves, figures=moves.figures.where(np.arange(moving) > 0))
    months = Axis.of("months", (" ".join(map(str, each)) for each in shapes.seasons))
    season = Table("seasonal", [months, emoji], figures[moving:])
    changes = {sequence: change for _, (sequence,), change in trend.ranked()}
    moved = [
        Moving(emoji=sequence, change=changes[sequence], step=move if since else None, since=since or None)
        for _, (sequence, since), move in moves.ranked()
    ]
    seasonal = [
        Seasonal(emoji=sequence, months=list(shapes.seasons[at]), excess=excess)
        for (at, _), (_, sequence), excess in season.ranked()
    ]
    rising, falling = ([each for each in moved if sign * each.move.value > 0][:LISTED] for sign in (1, -1))
    return Chapter(
        [trend, steps, season], {"trends": Trends(rising=rising, falling=falling, seasonal=seasonal[:LISTED])}
    )


def _hurdles(sigmas: Floats, best: Mask, sides: int, weights: Floats) -> Floats:
    """By shape and emoji, in σ, for one list. An emoji's shapes are corrected for as by Bonferroni."""
    tries = sides * max(len(sigmas), 1)
    p = np.minimum(tries * ndtr(-np.where(best, sigmas, 0).max(axis=0, initial=0)), 1)
    tested = discover(p, weights, alarm=FALSE_ALARM)
    return np.broadcast_to(np.where(tested.found, tested.sigmas(tries), _NEVER), sigmas.shape)


def _slopes(shapes: Floats, weights: Floats) -> Floats:
    """The contrasts that fit each shape by weighted least squares."""
    centred = shapes - np.average(shapes, axis=1, weights=weights, keepdims=True)
    return np.asarray(weights * centred / (weights * centred**2).sum(axis=1, keepdims=True))


def _fitted(contrasts: Floats, shares: Ratios) -> tuple[Floats, Floats, Floats]:
    """By shape and emoji: the size, and its variances from noise and from sampling."""
    # The same people write in many periods, which only steadies a contrast between them.
    return contrasts @ shares.value, contrasts**2 @ shares.noise, contrasts**2 @ shares.sampling


def _of_roots(tallies: Tallies, kept: Mask, exact: Ratios, users: float) -> Ratios:
    """By period and emoji. `users` is about how many phones have an emoji."""
    query, sums, noise = tallies.query, tallies.sums[0], tallies.noise[0]
    assert isinstance(query, RootsOverTime)
    count = sums[: query.periods, None][kept] / query.COUNT_WEIGHT
    total = sums[query.periods :].reshape(query.periods, -1)[kept]
    weight = np.clip(count.sum() / exact.count[:, 0].sum(), 0, 1)  # of the average person in a period
    usual = total.sum(axis=0).clip(0) / max(count.sum(), 1)
    # A sum's variance is that of its squares. Each phone's add up to 1, which gives the size of a typical value.
    typical = _ALLOWANCE * users / max(sums[query.periods :].sum(), users)
    # A third of the way from the usual mean to the period's own allows for a count's long upper tail.
    mean = usual + np.maximum(total / np.maximum(count, 1) - usual, 0) / 3
    spread = np.maximum(np.minimum(typical + weight * usual, 1) * mean - weight * usual**2, 0)
    return Ratios.of(total, count, noise, noise / query.COUNT_WEIGHT**2, 0.0, spread)


def _doubt(shares: Ratios) -> float:
    """The typical squared error of a period's share over its square, for the most used emoji."""
    top = shares[:, np.argsort(-shares.total.sum(axis=0), kind="stable")[:10]]
    if not top.counted.all():
        return np.inf
    return float(np.median((top.noise + top.sampling) / np.maximum(top.value.mean(axis=0), 1e-9) ** 2))


def _signed(figures: Figures, found: Floats) -> Figures:
    """Where noise gave the exact figure the wrong sign, the size that was found stands in, within the interval."""
    value = np.where(figures.value * found > 0, figures.value, np.clip(found, figures.low, figures.high))
    return replace(figures, value=value).where(value * found > 0)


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
