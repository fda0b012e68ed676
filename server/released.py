"""The noisy sums that runs have released, kept so that a follow-up need not pay for them again."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from fedmoji.common import protocol, vocabulary
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.queries.base import Query
from fedmoji.server.sums import NoisySum, Sums, pooled

_MOST_VALUES = 150_000  # that a run folder keeps, of the smallest sums first
_WORTH_BUYING = 0.2  # the least part of a sum's precision that is bought anew


def key_of(query: Query) -> str | None:
    """None for a query that could mean something else in another run: roles are drawn anew, and code is only named."""
    if query.audience is not Audience.EVERYONE or query.code:
        return None
    meaning = f"{protocol.VERSION} {type(query).__name__} ".encode() + vocabulary.DIGEST
    return hashlib.sha256(meaning + query.encode()).hexdigest()


@dataclass
class Released:
    """By the key of their query. One run has one."""

    earlier: Mapping[str, NoisySum] = field(default_factory=dict)
    reused: dict[str, str] = field(default_factory=dict)  # the name under which this run took each
    bought: dict[str, NoisySum] = field(default_factory=dict)

    def has(self, query: Query) -> NoisySum | None:
        found = self.earlier.get(key_of(query) or "")
        return found if found and len(found.values) == query.dimension else None

    def take(self, name: str, query: Query) -> NoisySum | None:
        if found := self.has(query):
            self.reused[key_of(query) or ""] = name
        return found

    def add(self, query: Query, total: NoisySum | None) -> None:
        if (key := key_of(query)) and (both := pooled(self.bought.get(key), total)):
            self.bought[key] = NoisySum(both.values.copy(), both.sigma)

    def kept(self) -> dict[str, NoisySum]:
        """All that is known of each query, for the next run."""
        known = {key: pooled(self.earlier.get(key), self.bought.get(key)) for key in {**self.earlier, **self.bought}}
        rising = sorted(((key, each) for key, each in known.items() if each), key=lambda item: len(item[1].values))
        sizes = accumulate(len(each.values) for _, each in rising)
        return {key: each for (key, each), size in zip(rising, sizes, strict=True) if size <= _MOST_VALUES}


@dataclass
class Reusing:
    """A task's sums. Of one that was released before, it buys only the precision that is missing.

    What that saves goes to the task's later sums, so the task still spends the ρ that it was given.
    """

    sums: Sums
    released: Released
    left: float  # of the task's ρ, as the task reckons
    saved: float = 0

    def ask(self, name: str, query: Query, rho: float) -> NoisySum | None:
        part = min(rho / self.left, 1) if self.left > 0 else 1
        self.left -= rho * (query.audience is not Audience.EVALUATORS)
        if query.audience is not Audience.EVERYONE:
            return self.sums.ask(name, query, rho)
        # A task that asks twice expects fresh noise the second time.
        earlier = None if key_of(query) in self.released.reused else self.released.take(name, query)
        cost = rho + self.saved * part
        if earlier and part < 1 - 1e-6:
            worth = (self.sums.sigma(1) * query.clip_norm / earlier.sigma) ** 2 if earlier.sigma else np.inf
            cost = cost - worth if cost - worth > _WORTH_BUYING * cost else 0
        self.saved += rho - cost
        total = self.sums.ask(name, query, cost) if cost or not earlier else None
        self.released.add(query, total)
        return pooled(earlier, total)

    def sigma(self, rho: float) -> float:
        return self.sums.sigma(rho)
