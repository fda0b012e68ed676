"""Exact scores of any classifier: how well it predicts, and how well it gives away who trained it."""

import numpy as np

from fedmoji.common.arrays import Floats, Integers
from fedmoji.common.queries.trait import curves_of


def metrics(inside: Floats, members: Integers, outside: Floats, others: Integers) -> dict[str, float]:
    """From the scores and the labels of the trainers, and of those held out. Undefined ones are left out."""
    if not len(members) or not len(others):
        return {}
    found = {
        "accuracy": float(np.mean(outside.argmax(axis=1) == others)),
        "auc": auc(others, outside),
        "membership_auc": membership_auc(inside, members, outside, others),
    }
    return {name: value for name, value in found.items() if value is not None}


def auc(truth: Integers, scores: Floats) -> float | None:
    """Each class against the rest, averaged; None unless every class occurs."""
    classes = scores.shape[1]
    if len(np.unique(truth)) < classes:
        return None
    pairs = ((scores[truth == own, own], scores[truth != own, own]) for own in curves_of(classes))
    return float(np.mean([_ahead(members, rest) / (len(members) * len(rest)) for members, rest in pairs]))


def membership_auc(inside: Floats, members: Integers, outside: Floats, others: Integers) -> float | None:
    """How often the model is surer of a trainer's label than of a stranger's (after Yeom et al. 2018).

    Only people of one class are compared, as the attacker knows the label. Guessing gives 0.5.
    """
    ahead = pairs = 0.0
    for label in np.intersect1d(members, others):
        first, second = _margin(inside[members == label], label), _margin(outside[others == label], label)
        ahead += _ahead(first, second)
        pairs += len(first) * len(second)
    return ahead / pairs if pairs else None


def _ahead(first: Floats, second: Floats) -> float:
    """In how many pairs the first is larger, a tie counting half."""
    ordered = np.sort(second)
    return float(np.searchsorted(ordered, first, "left").sum() + np.searchsorted(ordered, first, "right").sum()) / 2


def _margin(scores: Floats, label: int) -> Floats:
    return np.asarray(scores[:, label] - np.delete(scores, label, axis=1).max(axis=1))
