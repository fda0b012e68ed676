"""The private sum's outcome without its protocol, for the further repeats of a sweep.

Masks cancel, and the parties' shares of noise add up to one Gaussian. So one draw gives a task what the protocol would,
at a fraction of the work. It protects nobody, and neither does a sweep.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from fedmoji.client.batch import Batch
from fedmoji.client.contribution import clipped_sum
from fedmoji.common.queries.base import Query
from fedmoji.server.atlas.score import is_unread
from fedmoji.server.sums import Account, NoisySum, Spent
from fedmoji.simulations.crew import for_each


@dataclass(kw_only=True)
class DrawnSum(Account):
    batches: Sequence[Batch]
    _random: np.random.Generator = field(default_factory=np.random.default_rng, init=False)

    def ask(self, name: str, query: Query, rho: float) -> NoisySum | None:
        """One that no score depends on is paid for, and then counts as lost."""
        self.spent.append(Spent(name, query.audience, rho, query.dimension, self.nodes))
        if is_unread(name, query):
            return None
        sigma = self.sigma(rho) * query.clip_norm
        noise = self._random.normal(0, sigma, query.dimension)
        return NoisySum(sum(for_each(query, clipped_sum, self.batches), noise), sigma)
