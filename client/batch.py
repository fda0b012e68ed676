"""What a query sees of some phones: their histories, and the labels and the code that the plan names."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fedmoji.client.history import Histories
from fedmoji.client.phones import Attribute, Hosted, among
from fedmoji.client.roles import evaluators
from fedmoji.common.arrays import Integers, Mask, Words
from fedmoji.common.code import Code
from fedmoji.common.names import fold
from fedmoji.common.plan import Plan
from fedmoji.common.privacy.accounting import Audience


@dataclass(frozen=True, eq=False)
class Batch:
    ids: Words
    histories: Histories
    labels: Mapping[str, Attribute]  # by folded name
    evaluates: Mask
    code: Code = field(default_factory=dict)
    audience: Audience = Audience.EVERYONE

    def __len__(self) -> int:
        return len(self.histories)

    @property
    def active(self) -> Mask:
        """The phones that the query reads. An answer may skip the others: they count as zeros whatever it says."""
        if self.audience is Audience.EVERYONE:
            return np.ones(len(self), bool)
        return self.evaluates == (self.audience is Audience.EVALUATORS)

    def among(self, label: str | None, classes: Sequence[str]) -> Integers:
        return among(self.labels, label, classes, len(self))

    def asked_of(self, audience: Audience) -> "Batch":
        return replace(self, audience=audience)

    def take(self, phones: Integers) -> "Batch":
        return replace(
            self,
            ids=self.ids[phones],
            histories=self.histories.take(phones),
            labels={name: attribute.take(phones) for name, attribute in self.labels.items()},
            evaluates=self.evaluates[phones],
        )


def batches_for(plan: Plan, phones: Sequence[Hosted], role_secret: bytes, code: Code) -> list[Batch]:
    """No query can read a label that the plan does not name, or a value that is none of its classes."""
    named = defaultdict[str, list[Sequence[str]]](list)
    for each in plan.labels:
        named[fold(each.label)].append(each.classes)
    return [
        Batch(
            part.ids,
            part.histories if plan.period is None else part.histories.between(*plan.period),
            {name: attribute.within(named[name]) for name, attribute in part.shared.items() if name in named},
            evaluators(part.ids, role_secret, plan.holdout),
            code,
        )
        for hosted in phones
        for part in hosted.batches()
        if len(part)
    ]
