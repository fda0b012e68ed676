"""From the experts' offers to the row of suggestions."""

from functools import reduce

import numpy as np

from fedmoji.client.keyboard.experts import Offers
from fedmoji.client.keyboard.memory import Singles
from fedmoji.common.arrays import Floats, Integers
from fedmoji.common.suggest_model import EXPERTS, INPUTS, LEAST_EVIDENCE, SHOWN, adjustments

_OPENING, _LATER, _POWER = np.array(list(EXPERTS.values()), np.float32).T
_LOG_FACTORS = np.log([_LATER, _OPENING]).T
_OPENS = INPUTS.index("opens the message")


def standing(inputs: Singles, evidence: Singles) -> tuple[Singles, Singles]:
    """By expert and position: the logarithms of its evidence, and of its trust before the network adjusts it."""
    speaks = evidence > LEAST_EVIDENCE
    log_evidence = np.log(np.where(speaks, evidence, 1))
    log_trust = _LOG_FACTORS.take(inputs[_OPENS] > 0, axis=1) + _POWER[:, None] * log_evidence
    return log_evidence, np.where(speaks, log_trust, -np.inf)


def probabilities(layers: list[Floats], offers: Offers) -> Singles:
    """By position and column."""
    log_evidence, log_trust = standing(offers.inputs, offers.evidence)
    log_trust += adjustments([layer.astype(np.float32) for layer in layers], offers.inputs, log_evidence)
    trust = np.exp(log_trust - log_trust.max(axis=0))
    total = reduce(np.add, trust)  # NumPy's own sum takes another order where there is one position
    return offers.blended(trust / (total * np.maximum(offers.evidence, LEAST_EVIDENCE)))


def best(scores: Singles | Floats) -> Integers:
    """For each position, the columns to show, best first. A tie goes to the more frequent emoji."""
    position, columns = np.arange(len(scores)), np.empty((SHOWN, len(scores)), np.int64)
    taken = np.empty(columns.shape, scores.dtype)
    for place in range(SHOWN):
        columns[place] = column = scores.argmax(axis=1)
        taken[place], scores[position, column] = scores[position, column], -np.inf
    scores[position, columns] = taken  # quicker than to work on a copy
    return columns.T


def places(shown: Integers, typed: Integers) -> Integers:
    """Where in its row each typed emoji stood, from 0, or SHOWN if it was not there."""
    found = shown == typed[:, None]
    return np.where(found.any(axis=1), found.argmax(axis=1), SHOWN)
