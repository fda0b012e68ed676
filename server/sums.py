"""All that a task can do: ask a query, pay for it, and get a noisy sum."""

import math
from dataclasses import dataclass, field
from typing import Protocol

from fedmoji.common.arrays import Floats
from fedmoji.common.plan import Plan, variance
from fedmoji.common.privacy import accounting
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.queries.base import Query


@dataclass(frozen=True)
class NoisySum:
    """The phones' clipped vectors added up, plus independent Gaussian noise of `sigma` in every value."""

    values: Floats
    sigma: float


def pooled(first: NoisySum | None, second: NoisySum | None) -> NoisySum | None:
    """Two answers to one query, each weighted by its precision. A ratio within it is a weighted mean of theirs."""
    if first is None or second is None or not second.sigma:
        return second or first
    weight = second.sigma**2 / (first.sigma**2 + second.sigma**2)
    return NoisySum(weight * first.values + (1 - weight) * second.values, first.sigma * math.sqrt(weight))


class Sums(Protocol):
    def ask(self, name: str, query: Query, rho: float) -> NoisySum | None:
        """None if the release was lost, as to a crash. It is paid for all the same."""

    def sigma(self, rho: float) -> float:
        """The noise to expect for this cost and a clip norm of 1. It is 0 without privacy."""


class Exact(Protocol):
    """What only a simulation has: the phones' answers with no clipping and no noise."""

    def ask(self, name: str, query: Query, rho: float) -> NoisySum: ...

    def sigma(self, rho: float) -> float: ...

    def rows(self, query: Query) -> Floats:
        """The vector of each phone that the query reads."""


class StandIn(Sums, Protocol):
    """What a forecast has: a few synthetic phones that answer for the cohort, and a list of what was spent."""

    def foresee(self, name: str, rho: float, audience: Audience = Audience.EVERYONE) -> None:
        """Lists a release without asking it."""


@dataclass(frozen=True)
class Spent:
    name: str
    audience: Audience
    rho: float
    values: int = 0  # how many numbers the server learned
    nodes: int = 0  # whose sums are in it; 0 if it was lost
    asked: bool = True  # of the nodes; a simulation finds names by itself


@dataclass
class Account:
    """A plan's budget, as it is spent. A subclass answers the queries."""

    plan: Plan
    helpers: int
    nodes: int  # that host phones
    copies: int = 1
    spent: list[Spent] = field(default_factory=list)

    def ask(self, name: str, query: Query, rho: float) -> NoisySum | None:
        raise NotImplementedError

    @property
    def remaining(self) -> float:
        """What the most exposed phone has left."""
        costs = accounting.exposure((release.audience, release.rho) for release in self.spent)
        return self.plan.rho - max(costs.values())

    def sigma(self, rho: float) -> float:
        return self.plan.noise_multiplier(rho) * math.sqrt(self.variance)

    @property
    def variance(self) -> float:
        """With every helper and every node there, as a multiple of the variance that is paid for."""
        return variance(self.plan.trust, self.helpers, self.nodes, self.copies)
