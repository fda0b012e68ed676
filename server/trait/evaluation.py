"""What the held-out phones say of the model, through the private sum."""

import math
from typing import Any

import numpy as np
from scipy.special import ndtri

from fedmoji.common.arrays import Floats, Integers, Mask
from fedmoji.common.features import ACTIVITY_BANDS
from fedmoji.common.queries.trait import MAX_BINS, Confusion, Linear, Neural, ScoreHistogram, Scores, curves_of
from fedmoji.common.wire import pack, unpack
from fedmoji.server import estimates
from fedmoji.server.estimates import Estimate
from fedmoji.server.study import Study, key_of
from fedmoji.server.sums import Exact, NoisySum
from fedmoji.server.task import Claims
from fedmoji.server.trait import auc, metrics, tables
from fedmoji.server.trait.scores import Evaluation, Scored
from fedmoji.server.trait.training import Learned, Lesson

_BREAKDOWN_SHARE = 0.25  # of the budget, for each
_CONFUSION_SHARE = 0.35  # of what they leave
_USABLE = 0.05  # a breakdown is asked for where a typical part's accuracy has less noise than this
_WORTH_FINDING = 10  # bins that a coarse histogram must afford, or the usual spread is the better guide
_USUAL_SPREAD = 1.3  # of the log-odds: training goes further only as the noise falls, so it varies little


def evaluate(study: Study, lesson: Lesson, learned: Learned, insisted: bool, rho: float) -> Evaluation:
    """`insisted` asks for the breakdowns even where the cohort is small for them."""
    classes, by = lesson.classes, {"activity": {}, "group": dict[str, Scored]()}
    if not study.settings.holdout:
        return Evaluation(**dict(_scored(None, classes)), auc=None, by_activity={}, by_group={})
    breakdowns = _affordable(study, lesson, learned, insisted, rho)
    for_matrix, for_histogram, for_breakdown = _split(rho, len(breakdowns))
    study.progress("Evaluating the model", 0, 1)
    confusion = Confusion(**lesson.reads, model=learned.model)
    cells = study.sums.ask("confusion matrix", confusion, for_matrix)
    query, cost = _histogram(study, lesson, learned, for_histogram)
    overall, area = _together(cells, study.sums.ask("score histogram", query, cost), query, classes)
    for name, (parts, by_part) in breakdowns.items():
        by[name] = _by_part(study.sums.ask(f"confusion matrix by {name}", by_part, for_breakdown), parts, classes)
    study.progress("Evaluating the model", 1, 1)
    return Evaluation(**dict(overall), auc=area, by_activity=by["activity"], by_group=by["group"])


def in_advance(study: Study, lesson: Lesson, learned: Learned, insisted: bool, rho: float) -> Claims:
    """What `evaluate` asks in a study of one visit."""
    breakdowns = _affordable(study, lesson, learned, insisted, rho)
    for_matrix, for_histogram, for_breakdown = _split(rho, len(breakdowns))
    query, cost = _histogram(study, lesson, learned, for_histogram)
    overall = {Confusion(**lesson.reads, model=learned.model): for_matrix, query: cost}
    return overall | {by_part: for_breakdown for _, by_part in breakdowns.values()}


def _split(rho: float, breakdowns: int) -> tuple[float, float, float]:
    rest = rho * (1 - breakdowns * _BREAKDOWN_SHARE)
    return _CONFUSION_SHARE * rest, (1 - _CONFUSION_SHARE) * rest, _BREAKDOWN_SHARE * rho


def noise_in(study: Study, learned: Learned, rho: float) -> float:
    """About that in the accuracy."""
    sizes = _class_sizes(study, learned)
    return study.sums.sigma(_CONFUSION_SHARE * rho) * len(sizes) / 2 / max(sizes.sum(), 1e-9)


def _class_sizes(study: Study, learned: Learned) -> Floats:
    return np.maximum(learned.class_counts, 1) * study.settings.holdout / (1 - study.settings.holdout)


def _affordable(
    study: Study, lesson: Lesson, learned: Learned, insisted: bool, rho: float
) -> dict[str, tuple[tuple[str, ...], Confusion]]:
    part_noise = study.sums.sigma(_BREAKDOWN_SHARE * rho) * len(lesson.classes) / 2 / _class_sizes(study, learned).sum()
    return {
        name: (parts, query)
        for name, (parts, query) in _breakdowns(lesson, learned.model).items()
        if parts and (insisted or part_noise * min(len(parts), len(ACTIVITY_BANDS)) < _USABLE)
    }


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


def _together(
    cells: NoisySum | None, total: NoisySum | None, query: ScoreHistogram, classes: tuple[str, ...]
) -> tuple[Scored, Estimate | None]:
    """With two classes the histogram holds the confusion matrix too, so accuracy and AUC are read from one table."""
    if total is None:
        return _scored(cells, classes), None
    histograms = total.values.reshape(len(query.curves), 2, -1)
    if cells is None or len(classes) > 2:
        return _scored(cells, classes), auc.area(histograms, total.sigma)
    below = int(np.count_nonzero(unpack(query.edges) <= 0))
    matrix, sigmas, fitted = tables.fitted(cells.values.reshape(2, 2), cells.sigma, histograms[0], total.sigma, below)
    possible = tables.binned(tables.possible(matrix, sigmas), fitted, below)
    return scores(matrix, sigmas, classes), auc.area(fitted[None], total.sigma, possible[None])


def scores(cells: Floats, sigma: Floats | float, classes: tuple[str, ...], candidates: int = 1) -> Scored:
    """From a noisy confusion matrix of true by predicted classes. The values are those of one that could be true."""
    sigmas, is_own = np.broadcast_to(sigma, cells.shape), np.eye(len(classes), dtype=bool)
    possible = tables.possible(cells, sigmas)

    def share(among: Any, part: Mask, candidates: int) -> Estimate | None:
        figure = estimates.fraction(cells[among], part, sigmas[among], candidates)
        whole = possible[among].sum()
        return figure and (figure.around(float(possible[among][part].sum() / whole)) if whole else figure)

    each = candidates * len(classes)
    return Scored(
        evaluators=estimates.count(cells.sum(), float(np.linalg.norm(sigmas)), candidates),
        accuracy=share(..., is_own, candidates),
        majority=_largest([share(..., own[:, None] | np.zeros_like(is_own), candidates) for own in is_own]),
        beats_majority=_beats_majority(cells, float(sigmas.max()), candidates),
        precision={key_of(name): share(np.s_[:, at], is_own[at], each) for at, name in enumerate(classes)},
        recall={key_of(name): share(at, is_own[at], each) for at, name in enumerate(classes)},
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


def _histogram(study: Study, lesson: Lesson, learned: Learned, rho: float) -> tuple[ScoreHistogram, float]:
    """With the ρ that is left for it: where the cohort allows, a coarse one first finds where the scores lie."""
    sizes, curves = _class_sizes(study, learned), curves_of(len(lesson.classes))

    def query(edges: Floats) -> ScoreHistogram:
        return ScoreHistogram(**lesson.reads, model=learned.model, edges=pack(edges), clip_norm=math.sqrt(len(curves)))

    def bins(cost: float, most: int) -> int:
        return auc.bins_for(sizes.min(), study.sums.sigma(cost) * math.sqrt(len(curves)), most)

    prior = np.log(sizes / (sizes.sum() - sizes))[list(curves)]
    coarse_rho, most = 0.2 * rho, MAX_BINS // (4 if study.settings.visits else 1) - 1
    if study.settings.visits or bins(coarse_rho, MAX_BINS) < _WORTH_FINDING:
        count = bins(rho, most)
        edges = prior[:, None] + _USUAL_SPREAD * ndtri(np.arange(1, count) / count)
    else:
        rho -= coarse_rho
        edges = prior[:, None] + 0.25 * np.sinh(np.linspace(-3.5, 3.5, 1 + 2 * bins(coarse_rho, MAX_BINS // 4)))
        if coarse := study.sums.ask("score range", query(edges), coarse_rho):
            pairs = zip(coarse.values.reshape(len(curves), 2, -1).sum(axis=1), edges, strict=True)
            edges = np.array([auc.equal_edges(*pair, bins(rho, most)) for pair in pairs])
    if len(curves) == 1:  # the prediction changes at 0
        edges = np.sort(np.append(edges[np.abs(edges) > 0.02 * np.ptp(edges) / edges.size], 0))
    return query(edges), rho
