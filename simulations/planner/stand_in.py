"""A private sum with no nodes behind it, for the tasks to plan against."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from fedmoji.client.batch import Batch
from fedmoji.client.contribution import rounded_sum
from fedmoji.client.phones import NOT_GIVEN, Attribute, Hosted
from fedmoji.client.roles import lots
from fedmoji.common.arrays import Floats
from fedmoji.common.code import Code
from fedmoji.common.labels import UNFOUND, Label
from fedmoji.common.names import fold
from fedmoji.common.plan import Trust
from fedmoji.common.privacy import grid
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.queries.base import Query
from fedmoji.common.queries.cohort import Size
from fedmoji.server.sums import Account, NoisySum, Spent
from fedmoji.simulations import synthetic

SAMPLE = 1000


@dataclass
class Sample:
    """The synthetic phones of one forecast. They answer a query once, for all the sizes that are tried."""

    labels: Sequence[Label]
    code: Code
    holdout: float
    _totals: dict[tuple[type[Query], bytes], Floats] = field(default_factory=dict)

    def total(self, query: Query) -> Floats:
        if (key := (type(query), query.digest())) not in self._totals:
            self._totals[key] = grid.from_grid(rounded_sum(query, [self._batch]), query.clip_norm)
        return self._totals[key]

    @cached_property
    def _batch(self) -> Batch:
        """The synthetic genders are cut into the first label's classes. The other labels' are of one size."""
        sample, labels = _sample(), dict[str, Attribute]()
        gender = sample.among(synthetic.LABEL, synthetic.CLASSES)
        for label in self.labels:
            lot, classes = lots(sample.ids, b"", b"stand-in %d" % len(labels)), tuple(label.classes or UNFOUND)
            cut = ((lot if labels else (gender + lot) / len(synthetic.CLASSES)) * len(classes)).astype(int)
            labels.setdefault(fold(label.name), Attribute(classes, np.where(gender == NOT_GIVEN, NOT_GIVEN, cut)))
        # Exactly the share that is asked for evaluates, which lots among so few phones would miss.
        return Batch(sample.ids, sample.histories, labels, np.arange(SAMPLE) < self.holdout * SAMPLE, self.code)


@dataclass(kw_only=True)
class StandInSums(Account):
    """A few synthetic phones answer for the whole cohort. The noise is stated, and not drawn."""

    phones: int
    sample: Sample
    sampled: bool = field(default=False, init=False)  # whether the synthetic phones were asked

    def foresee(self, name: str, rho: float, audience: Audience = Audience.EVERYONE) -> None:
        self.spent.append(Spent(name, audience, rho))

    def ask(self, name: str, query: Query, rho: float) -> NoisySum:
        """Of a training, the first round does for all: how well a score is measured does not depend on the others."""
        again = query.audience is Audience.TRAINERS and self.spent[-1:] == [Spent(name, query.audience, rho)]
        self.foresee(name, rho, query.audience)
        if again or isinstance(query, Size):
            total = np.full(query.dimension, 0.0 if again else self.phones)
        else:
            total = self.sample.total(query) * self.phones / SAMPLE
            self.sampled = True
        return NoisySum(total, self.sigma(rho) * query.clip_norm)

    @property
    def variance(self) -> float:
        return self.phones if self.plan.trust is Trust.LOCAL else super().variance


@cache
def _sample() -> Hosted:
    return synthetic.generate(np.arange(SAMPLE))
