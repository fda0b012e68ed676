"""What the held-out phones say of the model, through the private sum."""

import math
from typing import Any

import numpy as np
from scipy.special import ndtri

from fedmoji.common.arrays import Floats
from fedmoji.common.features import ACTIVITY_BANDS
from fedmoji.common.queries.trait import MAX_BINS, Confusion, ScoreHistogram, curves_of
from fedmoji.common.wire import pack
from fedmoji.server import estimates
from fedmoji.server.estimates import Estimate
from fedmoji.server.study import Json, Study, key_of
from fedmoji.server.trait import auc
from fedmoji.server.trait.training import Trained

_USABLE = 0.05  # a breakdown is asked for where a typical part's accuracy has less noise than this
_WORTH_FINDING = 10  # bins that a coarse histogram must afford, or the usual spread is the better guide
_USUAL_SPREAD = 1.3  # of the log-odds: training goes further only as the noise falls, so it varies little


def evaluate(study: Study, trained: Trained, rho: float) -> Json:
    settings, classes = study.settings, study.classes
    figures: Json = scores(np.zeros((len(classes),) * 2), 0, classes) | {
        "auc": None,
        "by_activity": {},
        "by_group": {},
    }
    if not settings.holdout:
        return figures
    common: dict[str, Any] = {
        "classes": classes,
        "min_emoji_messages": settings.min_emoji_messages,
        "network": trained.network,
    }
    class_sizes = np.maximum(trained.class_counts, 1) * settings.holdout / (1 - settings.holdout)

    breakdowns = {
        "activity": (tuple(ACTIVITY_BANDS), Confusion(**common, by_activity=True)),
        "group": (study.groups, Confusion(**common, groups=study.groups)),
    }
    asked = "model" in (settings.stats or ())
    part_noise = study.sums.sigma(rho / 4) * len(classes) / 2 / class_sizes.sum()
    breakdowns = {
        by: (parts, query)
        for by, (parts, query) in breakdowns.items()
        if parts and (asked or part_noise * min(len(parts), len(ACTIVITY_BANDS)) < _USABLE)
    }
    overall = rho * (1 - len(breakdowns) / 4)

    study.progress("Evaluating the model", 0, 1)
    if cells := study.sums.ask("confusion matrix", Confusion(**common), 0.35 * overall):
        figures |= scores(cells.values.reshape(len(classes), -1), cells.sigma, classes)
    figures["auc"] = _area(study, common, class_sizes, 0.65 * overall)
    for by, (parts, query) in breakdowns.items():
        if cells := study.sums.ask(f"confusion matrix by {by}", query, rho / 4):
            matrices = cells.values.reshape(len(parts), len(classes), -1)
            figures[f"by_{by}"] = {
                key_of(part): scores(matrix, cells.sigma, classes, len(parts))
                for part, matrix in zip(parts, matrices, strict=True)
            }
    study.progress("Evaluating the model", 1, 1)
    return figures


def scores(cells: Floats, sigma: float, classes: tuple[str, ...], candidates: int = 1) -> Json:
    """From a noisy confusion matrix of true by predicted classes."""
    is_own = np.eye(len(classes), dtype=bool)
    shares = [estimates.fraction(cells, own[:, None] | np.zeros_like(is_own), sigma, candidates) for own in is_own]
    each = candidates * len(classes)
    return {
        "evaluators": estimates.count(cells.sum(), sigma * len(classes), candidates),
        "accuracy": estimates.fraction(cells, is_own, sigma, candidates),
        "majority": _largest(shares),
        "beats_majority": _beats_majority(cells, sigma, candidates),
        "precision": {
            key_of(name): estimates.fraction(column, own, sigma, each)
            for name, column, own in zip(classes, cells.T, is_own, strict=True)
        },
        "recall": {
            key_of(name): estimates.fraction(row, own, sigma, each)
            for name, row, own in zip(classes, cells, is_own, strict=True)
        },
    }


def _largest(shares: list[Estimate | None]) -> Estimate | None:
    known = [share for share in shares if share]
    if len(known) < len(shares):
        return None
    return Estimate(
        value=max(share["value"] for share in known),
        low=max(share["low"] for share in known),
        high=max(share["high"] for share in known),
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
