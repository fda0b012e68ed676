"""From the experts' offers to the row of suggestions."""

import numpy as np

from client.keyboard.experts import Offers
from common.arrays import Floats, Integers
from common.suggest_model import EXPERTS, SHOWN, adjustments

_FACTOR, _POWER = np.array(list(EXPERTS.values())).T
_LEAST_EVIDENCE = 1e-6  # an expert with less has nothing to offer


def standing(evidence: Floats) -> tuple[Floats, Floats]:
    """The logarithms of each expert's evidence, and of its trust before the network adjusts it."""
    speaks = evidence > _LEAST_EVIDENCE
    log_evidence = np.log(np.where(speaks, evidence, 1))
    return log_evidence, np.where(speaks, np.log(_FACTOR) + _POWER * log_evidence, -np.inf)


def probabilities(layers: list[Floats], offers: Offers) -> Floats:
    """By position and column."""
    log_evidence, log_trust = standing(offers.evidence)
    # One product for each position: in one product for all, rounding could depend on a position's neighbours.
    log_trust += adjustments(layers, offers.inputs[:, None], log_evidence[:, None])[:, 0]
    trust = np.exp(log_trust - log_trust.max(axis=1, keepdims=True))
    return offers.blended(trust / trust.sum(axis=1, keepdims=True) * np.exp(-log_evidence))


def best(scores: Floats) -> Integers:
    """For each position, the columns to show, best first. A tie goes to the more frequent emoji."""
    left, columns = scores.copy(), np.empty((len(scores), SHOWN), np.int64)
    for place in range(SHOWN):
        columns[:, place] = left.argmax(axis=1)
        left[np.arange(len(scores)), columns[:, place]] = -np.inf
    return columns


def places(shown: Integers, typed: Integers) -> Integers:
    """Where in its row each typed emoji stood, from 0, or SHOWN if it was not there."""
    found = shown == typed[:, None]
    return np.where(found.any(axis=1), found.argmax(axis=1), SHOWN)
