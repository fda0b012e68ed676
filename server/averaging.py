"""Federated averaging through the private sum, for any model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fedmoji.common.arrays import Floats
from fedmoji.common.queries.base import Query
from fedmoji.server.study import Study


@dataclass(frozen=True)
class Schedule:
    """With a rate of 1, no momentum and one round kept, this is plain FedAvg with equal weights."""

    rounds: int
    rate: float = 1.0  # the server's, on the phones' mean change
    momentum: float = 0.0
    kept: int = 1  # the model is the mean of this many last rounds, which averages their noise


def average(
    study: Study,
    name: str,
    weights: Floats,
    query_for: Callable[[Floats], Query],
    phones: float,
    schedule: Schedule,
    rho: float,
    moved: Callable[[Floats], Floats] = lambda step: step,
    cleaned: Callable[[Floats, int], Floats] = lambda weights, rounds: weights,
) -> Floats:
    """Every phone takes part in every round, and all weigh the same. `phones` is about how many they are.

    `moved` gives the change in the weights, where the last query's vector is in other coordinates. `cleaned`
    gives the weights to use after so many rounds, where some of the noise can be taken out of them.
    """
    velocity, kept = np.zeros(1), np.zeros_like(weights)
    for done in range(schedule.rounds):
        study.progress(name.capitalize(), done, schedule.rounds)
        if change := study.sums.ask(name, query_for(cleaned(weights, done)), rho / schedule.rounds):
            velocity = schedule.momentum * velocity + change.values / phones
            weights = np.clip(weights + moved(schedule.rate * velocity), -1e4, 1e4)
        if done >= schedule.rounds - schedule.kept:
            kept += cleaned(weights, done + 1)
    study.progress(name.capitalize(), schedule.rounds, schedule.rounds)
    return kept / schedule.kept
