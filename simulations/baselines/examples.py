"""The phones that the trait model reads, as rows for a central model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fedmoji.client.features import features, inputs
from fedmoji.client.phones import NOT_GIVEN, Phones
from fedmoji.common.arrays import Floats, Integers, Mask, Words
from fedmoji.common.names import fold
from fedmoji.server.settings import Settings


@dataclass(frozen=True, eq=False)
class Examples:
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
        return Examples(self.ids[rows], self.labels[rows], self.classes, self.raw[rows], self.inputs[rows], words)


# For each example, a score for each class: the higher, the likelier.
Model = Callable[[Examples], Floats]


def examples_of(phones: Sequence[Phones], settings: Settings) -> Examples:
    assert settings.label is not None
    assert settings.classes is not None
    labels = np.concatenate([part.shared[fold(settings.label)].among(settings.classes) for part in phones])
    emoji_messages = np.concatenate([part.histories.emoji_messages for part in phones])
    everyone = Examples(
        np.concatenate([part.ids for part in phones]),
        labels,
        len(settings.classes),
        sparse.vstack([_raw(part) for part in phones], format="csr"),
        sparse.vstack([inputs(part.histories) for part in phones], format="csr"),
    )
    return everyone.take((labels != NOT_GIVEN) & (emoji_messages >= settings.min_emoji_messages))


def _raw(phones: Phones) -> sparse.csr_array:
    raw = features(phones.histories)
    return sparse.hstack([sparse.csr_array(raw.frequency), raw.preference, sparse.csr_array(raw.sentiment)], "csr")
