"""What the held-out phones say of the model, through the private sum."""

import math
from typing import Any

import numpy as np
from scipy.special import ndtri

from fedmoji.common.arrays import Floats, Integers
from fedmoji.common.features import ACTIVITY_BANDS
from fedmoji.common.queries.trait import MAX_BINS, Confusion, Linear, Neural, ScoreHistogram, Scores, curves_of
from fedmoji.common.wire import pack
from fedmoji.server import estimates
from fedmoji.server.estimates import Estimate
from fedmoji.server.study import Study, key_of
from fedmoji.server.sums import Exact, NoisySum
from fedmoji.server.trait import auc, metrics
from fedmoji.server.trait.scores import Evaluation, Scored
from fedmoji.server.trait.training import Learned, Lesson

_USABLE = 0.05  # a breakdown is asked for where a typical part's accuracy has less noise than this
_WORTH_FINDING = 10  # bins that a coarse histogram must afford, or the usual spread is the better guide
_USUAL_SPREAD = 1.3  # of the log-odds: training goes further only as the noise falls, so it varies little


def evaluate(study: Study, lesson: Lesson, learned: Learned, insisted: bool, rho: float) -> Evaluation:
    """`insisted` asks for the breakdowns even where the cohort is small for them."""
    holdout, classes = study.settings.holdout, lesson.classes
    overall, by = _scored(None, classes), {"activity": {}, "group": dict[str, Scored]()}
    if not holdout:
        return Evaluation(**dict(overall), auc=None, by_activity={}, by_group={})
    class_sizes = np.maximum(learned.class_counts, 1) * holdout / (1 - holdout)
    part_noise = study.sums.sigma(rho / 4) * len(classes) / 2 / class_sizes.sum()
    breakdowns = {
        name: (parts, query)
        for name, (parts, query) in _breakdowns(lesson, learned.model).items()
        if parts and (insisted or part_noise * min(len(parts), len(ACTIVITY_BANDS)) < _USABLE)
    }
    common: dict[str, Any] = {**lesson.reads, "model": learned.model}
    rest = rho * (1 - len(breakdowns) / 4)
    study.progress("Evaluating the model", 0, 1)
    overall = _scored(study.sums.ask("confusion matrix", Confusion(**common), 0.35 * rest), classes)
    area = _area(study, common, class_sizes, 0.65 * rest)
    for name, (parts, query) in breakdowns.items():
        by[name] = _by_part(study.sums.ask(f"confusion matrix by {name}", query, rho / 4), parts, classes)
    study.progress("Evaluating the model", 1, 1)
    return Evaluation(**dict(overall), auc=area, by_activity=by["activity"], by_group=by["group"])


def exactly(sums: Exact, lesson: Lesson, model: Linear | Neural) -> Evaluation:
    overall = _scored(sums.ask("exact", Confusion(**lesson.reads, model=model), 1), lesson.classes)
    by = {
        name: _by_part(sums.ask("exact", query, 1) if parts else None, parts, lesson.classes)
        for name, (parts, query) in _breakdowns(lesson, model).items()
    }
    *_, outside, others = _each_phone(sums, lesson, model)
    area = metrics.auc(others, outside)
    figure = None if area is None else Estimate(area, area, area)
    return Evaluation(**dict(overall), auc=figure, by_activity=by["activity"], by_group=by["group"])


def true_metrics(sums: Exact, lesson: Lesson, model: Linear | Neural) -> dict[str, float]:
    return metrics.metrics(*_each_phone(sums, lesson, model))


def _each_phone(sums: Exact, lesson: Lesson, model: Linear | Neural) -> tuple[Floats, Integers, Floats, Integers]:
    """The log-odds and the classes of the trainers, and of the evaluators."""
    evaluates, labels, odds = np.split(sums.rows(Scores(**lesson.reads, model=model)), [1, 1 + model.outputs], axis=1)
    inside, outside = (labels.any(axis=1) & (evaluates[:, 0] == role) for role in (0, 1))
    return odds[inside], labels[inside].argmax(axis=1), odds[outside], labels[outside].argmax(axis=1)


def _breakdowns(lesson: Lesson, model: Linear | Neural) -> dict[str, tuple[tuple[str, ...], Confusion]]:
    return {
        "activity": (tuple(ACTIVITY_BANDS), Confusion(**lesson.reads, model=model, by_activity=True)),
        "group": (lesson.groups, Confusion(**lesson.reads, model=model, group=lesson.group, groups=lesson.groups)),
    }


def _scored(cells: NoisySum | None, classes: tuple[str, ...]) -> Scored:
    cells = cells or NoisySum(np.zeros(len(classes) ** 2), 0)
    return scores(cells.values.reshape(len(classes), -1), cells.sigma, classes)


def _by_part(cells: NoisySum | None, parts: tuple[str, ...], classes: tuple[str, ...]) -> dict[str, Scored]:
    if cells is None:
        return {}
    matrices = zip(parts, cells.values.reshape(len(parts), len(classes), -1), strict=True)
    return {key_of(part): scores(matrix, cells.sigma, classes, len(parts)) for part, matrix in matrices}


def scores(cells: Floats, sigma: float, classes: tuple[str, ...], candidates: int = 1) -> Scored:
    """From a noisy confusion matrix of true by predicted classes."""
    is_own = np.eye(len(classes), dtype=bool)
    shares = [estimates.fraction(cells, own[:, None] | np.zeros_like(is_own), sigma, candidates) for own in is_own]
    each = candidates * len(classes)
    return Scored(
        evaluators=estimates.count(cells.sum(), sigma * len(classes), candidates),
        accuracy=estimates.fraction(cells, is_own, sigma, candidates),
        majority=_largest(shares),
        beats_majority=_beats_majority(cells, sigma, candidates),
        precision={
            key_of(name): estimates.fraction(column, own, sigma, each)
            for name, column, own in zip(classes, cells.T, is_own, strict=True)
        },
        recall={
            key_of(name): estimates.fraction(row, own, sigma, each)
            for name, row, own in zip(classes, cells, is_own, strict=True)
        },
    )


def _largest(shares: list[Estimate | None]) -> Estimate | None:
    known = [share for share in shares if share]
    if len(known) < len(shares):
        return None
    return Estimate(
        value=max(share.value for share in known),
        low=max(share.low for share in known),
        high=max(share.high for share in known),
    )


def _beats_majority(cells: Floats, sigma: float, candidates: int) -> bool:
    """Whether the model is right more often than any one fixed guess, beyond both noise and chance."""
    gained = np.trace(cells) - np.diag(cells)
    given_up = cells.sum(axis=1) - np.diag(cells)
    spread = np.sqrt(2 * (len(cells) - 1) * sigma**2 + gained.clip(0) + given_up.clip(0))
    return bool((gained - given_up > estimates.hurdle(candidates) * spread).all())


def _area(study: Study, common: dict[str, Any], class_sizes: Floats, rho: float) -> Estimate | None:
    """Where the cohort allows, a coarse histogram finds where the scores lie, and a second one has its bins there."""
    curves = curves_of(len(class_sizes))

    def histograms(name: str, edges: Floats, cost: float) -> tuple[Floats, float] | None:
        query = ScoreHistogram(**common, edges=pack(edges), clip_norm=math.sqrt(len(curves)))
        total = study.sums.ask(name, query, cost)
        return (total.values.reshape(len(curves), 2, -1), total.sigma) if total else None

    def bins(cost: float, most: int) -> int:
        return auc.bins_for(class_sizes.min(), study.sums.sigma(cost) * math.sqrt(len(curves)), most)

    prior = np.log(class_sizes / (class_sizes.sum() - class_sizes))[list(curves)]
    coarse_rho = 0.2 * rho
    if bins(coarse_rho, MAX_BINS) < _WORTH_FINDING:
        count = bins(rho, MAX_BINS)
        edges = prior[:, None] + _USUAL_SPREAD * ndtri(np.arange(1, count) / count)
    else:
        rho -= coarse_rho
        edges = prior[:, None] + 0.25 * np.sinh(np.linspace(-3.5, 3.5, 1 + 2 * bins(coarse_rho, MAX_BINS // 4)))
        if coarse := histograms("score range", edges, coarse_rho):
            pairs = zip(coarse[0].sum(axis=1), edges, strict=True)
            edges = np.array([auc.equal_edges(*pair, bins(rho, MAX_BINS)) for pair in pairs])
    fine = histograms("score histogram", edges, rho)
    return auc.area(*fine) if fine else None
