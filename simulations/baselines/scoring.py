"""Exact scores of any model: how well it predicts, and how well it gives away who trained it."""

import numpy as np
from scipy.stats import mannwhitneyu

from fedmoji.common.arrays import Floats, Integers
from fedmoji.simulations.baselines.examples import Examples, Model
from fedmoji.simulations.exact import auc


def scores(model: Model, trainers: Examples, held_out: Examples) -> dict[str, float]:
    """A metric that these examples leave undefined is left out."""
    if not len(trainers) or not len(held_out):
        return {}
    inside, outside = model(trainers), model(held_out)
    metrics = {
        "accuracy": float(np.mean(outside.argmax(axis=1) == held_out.labels)),
        "auc": auc(held_out.labels, outside),
        "membership_auc": membership_auc(inside, trainers.labels, outside, held_out.labels),
    }
    return {name: value for name, value in metrics.items() if value is not None}


def membership_auc(inside: Floats, members: Integers, outside: Floats, others: Integers) -> float | None:
    """How often the model is surer of a trainer's label than of a stranger's (after Yeom et al. 2018).

    Only people of one class are compared, as the attacker knows the label. Guessing gives 0.5.
    """
    ahead = pairs = 0.0
    for label in np.intersect1d(members, others):
        first, second = _margin(inside[members == label], label), _margin(outside[others == label], label)
        ahead += mannwhitneyu(first, second, method="asymptotic").statistic
        pairs += len(first) * len(second)
    return ahead / pairs if pairs else None


def _margin(class_scores: Floats, label: int) -> Floats:
    return np.asarray(class_scores[:, label] - np.delete(class_scores, label, axis=1).max(axis=1))
