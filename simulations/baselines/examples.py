"""The phones that the trait model reads, as rows for a central model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from fedmoji.client.features import features, inputs
from fedmoji.client.phones import NOT_GIVEN, Hosted
from fedmoji.common.arrays import Floats, Integers, Mask, Words
from fedmoji.common.errors import UserError
from fedmoji.server.agenda import Agenda
from fedmoji.server.trait.task import Trait


@dataclass(frozen=True, eq=False)
class Examples:
    task: str  # the key of the task that they are baselines for
    ids: Words
    labels: Integers
    classes: int
    raw: sparse.csr_array  # the study's features
    inputs: sparse.csr_array  # the same, as the federated model takes them
    words: sparse.csr_array | None = None  # how often each word was typed

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, chosen: Mask) -> "Examples":
        rows = np.flatnonzero(chosen)
        words = None if self.words is None else self.words[rows]
        return replace(
            self,
            ids=self.ids[rows],
            labels=self.labels[rows],
            raw=self.raw[rows],
            inputs=self.inputs[rows],
            words=words,
        )


# For each example, a score for each class: the higher, the likelier.
Model = Callable[[Examples], Floats]


def examples_for(agenda: Agenda, phones: Sequence[Hosted]) -> Examples | None:
    """The baselines are classifiers of a label, so only the run's first `Trait` has any."""
    traits = ((item.key, item.task) for item in agenda.items if isinstance(item.task, Trait))
    return next((examples_of(key, trait, phones) for key, trait in traits), None)


def examples_of(key: str, trait: Trait, phones: Sequence[Hosted]) -> Examples:
    classes = trait.label.classes or ()
    labels = np.concatenate([part.among(trait.label.name, classes) for part in phones])
    emoji_messages = np.concatenate([part.histories.emoji_messages for part in phones])
    everyone = Examples(
        key,
        np.concatenate([part.ids for part in phones]),
        labels,
        len(classes),
        sparse.vstack([_raw(part) for part in phones], format="csr"),
        sparse.vstack([inputs(part.histories) for part in phones], format="csr"),
    )
    examples = everyone.take((labels != NOT_GIVEN) & (emoji_messages >= trait.min_emoji_messages))
    if len(np.unique(examples.labels)) < 2:
        raise UserError(
            f"fewer than two classes of “{trait.label.name}” have users with enough emoji; check `classes=`, "
            "`period=` and `min_emoji_messages=`"
        )
    return examples


def _raw(phones: Hosted) -> sparse.csr_array:
    raw = features(phones.histories)
    return sparse.hstack([sparse.csr_array(raw.frequency), raw.preference, sparse.csr_array(raw.sentiment)], "csr")
