"""What a query sees of some phones: their histories, and the one label and group that the plan names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fedmoji.client.history import Histories
from fedmoji.client.phones import NOT_GIVEN, Attribute, Phones
from fedmoji.client.roles import evaluators
from fedmoji.common.arrays import Integers, Mask
from fedmoji.common.names import fold
from fedmoji.common.plan import Plan
from fedmoji.common.privacy.accounting import Audience


@dataclass(frozen=True, eq=False)
class Batch:
    histories: Histories
    label: Attribute
    group: Attribute
    evaluates: Mask
    audience: Audience = Audience.EVERYONE

    def __len__(self) -> int:
        return len(self.histories)

    @property
    def active(self) -> Mask:
        """The phones that the query reads. An answer may skip the others: they count as zeros whatever it says."""
        if self.audience is Audience.EVERYONE:
            return np.ones(len(self), bool)
        return self.evaluates == (self.audience is Audience.EVALUATORS)

    def asked_of(self, audience: Audience) -> "Batch":
        return replace(self, audience=audience)

    def take(self, phones: Integers) -> "Batch":
        return Batch(
            self.histories.take(phones),
            self.label.take(phones),
            self.group.take(phones),
            self.evaluates[phones],
            self.audience,
        )


def batches_for(plan: Plan, phones: Sequence[Phones], role_secret: bytes) -> list[Batch]:
    """A label or group that the owner does not share is "not given": to refuse would tell the server so."""

    def shared(part: Phones, name: str | None) -> Attribute:
        absent = Attribute((), np.full(len(part), NOT_GIVEN))
        return absent if name is None else part.shared.get(fold(name), absent)

    return [
        Batch(
            part.histories if plan.period is None else part.histories.between(*plan.period),
            shared(part, plan.label),
            shared(part, plan.group),
            evaluators(part.ids, role_secret, plan.holdout),
        )
        for hosted in phones
        for part in hosted.batches()
        if len(part)
    ]
