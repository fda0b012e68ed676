"""The phones that a node hosts: an id, a history, and what each owner chose to share."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fedmoji.client.history import Histories, Kept
from fedmoji.client.memo import Latest
from fedmoji.client.phrases.reduced import Phrases
from fedmoji.common.arrays import Floats, Integers, Words
from fedmoji.common.capacity import BATCH
from fedmoji.common.choices import WordsKept
from fedmoji.common.labels import Bins, as_number
from fedmoji.common.names import fold

NOT_GIVEN = -1


@dataclass(frozen=True, eq=False)
class Attribute:
    """One shared column, such as a label or a group."""

    values: tuple[str, ...]  # the spellings that occur, tidied
    codes: Integers  # per phone: an index into `values`, or NOT_GIVEN

    def among(self, names: Sequence[str]) -> Integers:
        """Per phone, the index of its value in `names`, or of the bin that holds it. Any other counts as not given."""
        return _PLACES.of(self, tuple(names), lambda: self._places(names)).take(self.codes)

    def _places(self, names: Sequence[str]) -> Integers:
        """Of each value, and last of NOT_GIVEN."""
        position = {fold(name): index for index, name in enumerate(names)}
        named = np.array([*(position.get(fold(value), NOT_GIVEN) for value in self.values), NOT_GIVEN])
        return np.where(named == NOT_GIVEN, Bins.among(tuple(names)).holding(self._numbers), named)

    def within(self, classes: Sequence[Sequence[str]]) -> "Attribute":
        """A value that is in none of these sets of classes becomes not given. An empty set is still to be found."""
        if not all(classes):
            return self

        def narrowed() -> Attribute:
            given = np.any([self.among(each) != NOT_GIVEN for each in classes], axis=0)
            return Attribute(self.values, np.where(given, self.codes, NOT_GIVEN))

        return _WITHIN.of(self, list(map(tuple, classes)), narrowed)

    @property
    def numbers(self) -> Floats:
        """Per phone, its value as a number, or NaN."""
        return self._numbers[self.codes]

    @cached_property
    def _numbers(self) -> Floats:
        return np.array([*map(as_number, self.values), np.nan])

    def take(self, phones: Integers) -> "Attribute":
        used, codes = np.unique(np.append(self.codes[phones], NOT_GIVEN), return_inverse=True)
        return Attribute(tuple(self.values[code] for code in used[1:]), codes[:-1] - 1)


_PLACES = Latest[Integers]()
_WITHIN = Latest[Attribute]()  # one object for the same classes, so that `Batch.setting` knows it again


@dataclass(frozen=True, eq=False)
class Hosted:
    ids: Words  # see `phone_ids`
    histories: Histories
    shared: Mapping[str, Attribute]  # by folded column name
    phrases: Phrases | None = None  # where the owner turned words on

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, phones: Integers) -> "Hosted":
        shared = {name: attribute.take(phones) for name, attribute in self.shared.items()}
        return replace(self.keeping(self.histories.of_phones(phones)), ids=self.ids[phones], shared=shared)

    def sharing(self, words: WordsKept | None) -> "Hosted":
        """With no more of their words than that."""
        if not (words and self.phrases):
            return replace(self, phrases=None)
        return self if words == self.phrases.kept else replace(self, phrases=replace(self.phrases, kept="counts"))

    def keeping(self, kept: Kept | None) -> "Hosted":
        if kept is None:
            return self
        phrases = self.phrases and self.phrases.keeping(self.histories, kept)
        return replace(self, histories=self.histories.keeping(kept), phrases=phrases)

    def among(self, label: str | None, classes: Sequence[str]) -> Integers:
        return among(self.shared, label, classes, len(self))

    def batches(self) -> Iterator["Hosted"]:
        if len(self) <= BATCH:
            yield self
            return
        for start in range(0, len(self), BATCH):
            yield self.take(np.arange(start, min(start + BATCH, len(self))))


def among(shared: Mapping[str, Attribute], label: str | None, classes: Sequence[str], phones: int) -> Integers:
    """Each phone's class. A label that its owner does not share is NOT_GIVEN: to refuse would tell the server."""
    attribute = shared.get(fold(label or ""))
    return np.full(phones, NOT_GIVEN) if attribute is None else attribute.among(classes)


def phone_ids(users: Iterable[str]) -> Words:
    """A 64-bit digest of each user id. It decides a phone's role, and never leaves the node."""
    digests = (hashlib.blake2b(user.encode(errors="surrogatepass"), digest_size=8).digest() for user in users)
    return np.frombuffer(b"".join(digests), "<u8")
