"""What a query sees of some phones: their histories, and the labels and the code that the plan names."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fedmoji.client.history import Histories
from fedmoji.client.phones import Attribute, Hosted, among
from fedmoji.client.phrases.reduced import Phrases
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
    phrases: Phrases | None = None  # for a query that reads words, in a plan that says so

    def __len__(self) -> int:
        return len(self.histories)

    @property
    def active(self) -> Mask:
        """The phones that the query reads. An answer may skip the others: they count as zeros whatever it says."""
        if self.audience is Audience.EVERYONE:
            return np.ones(len(self), bool)
        return self.evaluates == (self.audience is Audience.EVALUATORS)

    @property
    def setting(self) -> object:
        """Equal for two batches of the same histories that give a query of no code and no words the same answer.

        Labels compare by identity: if their values decided on the work, its time would tell of them.
        """
        return tuple(self.labels.items()), self.active.tobytes()

    def among(self, label: str | None, classes: Sequence[str]) -> Integers:
        return among(self.labels, label, classes, len(self))

    def asked_of(self, audience: Audience) -> "Batch":
        return replace(self, audience=audience)

    def take(self, phones: Integers) -> "Batch":
        kept = self.histories.of_phones(phones)
        return replace(
            self,
            ids=self.ids[phones],
            histories=self.histories.keeping(kept),
            phrases=self.phrases and self.phrases.keeping(self.histories, kept),
            labels={name: attribute.take(phones) for name, attribute in self.labels.items()},
            evaluates=self.evaluates[phones],
        )


def batches_for(plan: Plan, phones: Sequence[Hosted], role_secret: bytes, code: Code) -> list[Batch]:
    """No query can read a label that the plan does not name, a value that is none of its classes, or words that the
    plan does not announce."""
    named = defaultdict[str, list[Sequence[str]]](list)
    for each in plan.labels:
        named[fold(each.label)].append(each.classes)
    parts = (part.sharing(plan.words) for hosted in phones for part in hosted.batches())
    return [
        Batch(
            part.ids,
            part.histories,
            {name: attribute.within(named[name]) for name, attribute in part.shared.items() if name in named},
            evaluators(part.ids, role_secret, plan.holdout),
            code,
            phrases=part.phrases,
        )
        for part in (whole.keeping(plan.period and whole.histories.of_days(*plan.period)) for whole in parts)
        if len(part)
    ]
