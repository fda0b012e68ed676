"""Small cohorts written out by hand."""

import zlib
from dataclasses import dataclass, replace
from datetime import UTC
from functools import cache
from unittest.mock import patch

import numpy as np
from hypothesis import strategies as st

from fedmoji.client.answers.registry import answer
from fedmoji.client.batch import Batch
from fedmoji.client.history import histories_of
from fedmoji.client.messages import Messages
from fedmoji.client.phones import NOT_GIVEN, Attribute, Hosted, phone_ids
from fedmoji.client.readers.scanner import scan
from fedmoji.client.words import encoder
from fedmoji.client.words.reduction import Reduction
from fedmoji.common.arrays import offsets
from fedmoji.common.vectors import unit
from fedmoji.common.words_model import VECTOR

JANUARY_2025 = 1_735_689_600


@dataclass(frozen=True)
class Person:
    name: str
    typed: tuple[tuple[int, str], ...] = ()  # time and text
    gender: str | None = None
    language: str | None = None


class StandInEncoder:
    """Each word has a fixed random direction, and a text has the mean of its words'."""

    def encode(self, texts, progress=None, most_tokens=None):
        return unit(np.array([np.sum([_direction(word) for word in text.split()], axis=0) for text in texts]))


@cache
def _direction(word):
    return np.random.default_rng(zlib.crc32(word.encode())).normal(size=VECTOR)


def stand_in_encoder():
    return patch.object(encoder, "loaded", lambda name: StandInEncoder())


def phones_of(people, words=False):
    rows = [(time, user, *scan(text), text) for user, person in enumerate(people) for time, text in person.typed]
    rows.sort(key=lambda row: row[0])
    messages = Messages(
        tuple(person.name for person in people),
        np.array([row[1] for row in rows], int),
        np.array([row[0] for row in rows], int),
        np.array([row[3] for row in rows], int),
        offsets(np.array([len(row[2]) for row in rows], int)),
        np.array([emoji for row in rows for emoji in row[2]], int),
    )
    shared = {column: _attribute([getattr(person, column) for person in people]) for column in ("gender", "language")}
    histories = histories_of(messages)
    if not words:
        return Hosted(phone_ids(messages.users), histories, shared)
    with stand_in_encoder():
        reduction = Reduction("english")
    (draft := reduction.draft()).extend([row[4] for row in rows])
    reduction.arrange([draft], np.arange(len(rows)))
    return Hosted(phone_ids(messages.users), histories, shared, reduction.phrases(messages, histories, UTC))


def with_invented_words(phones):
    """The same phones, with some words before each of their latest emoji."""
    people, words = [], ["so happy ", "pizza night lol ", "", "not the moon "]
    for at in range(len(phones)):
        own = phones.histories[at]
        texts = [
            words[(at + len(each)) % 4] + "".join(each) + words[number % 3] for number, each in enumerate(own.emoji)
        ]
        people.append(Person(str(at), tuple(zip(own.times.astype(int).tolist(), texts, strict=True))[-100:]))
    return replace(phones_of(people, words=True), ids=phones.ids, shared=phones.shared)


def _attribute(given):
    values = tuple(sorted(set(given) - {None}))
    return Attribute(values, np.array([NOT_GIVEN if value is None else values.index(value) for value in given], int))


def batch_of(phones, evaluates=False, code=None):
    roles = np.broadcast_to(evaluates, len(phones))
    return Batch(phones.ids, phones.histories, phones.shared, roles, code or {}, phrases=phones.phrases)


def answered(query, batch):
    """For a query that answers for all of a batch's phones at once."""
    ((phones, vectors),) = answer(query, batch)
    assert len(phones) == len(batch)
    return vectors


texts = st.lists(st.sampled_from(["😂", "😂", "❤️", "😭", "⚽", "🇧🇷", "🎂", " so ", " pizza lol "]), max_size=7).map(
    "".join
)
times = st.integers(JANUARY_2025, JANUARY_2025 + 364 * 86_400)
persons = st.builds(
    Person,
    st.uuids().map(str),
    st.lists(st.tuples(times, texts), max_size=12).map(lambda typed: tuple(sorted(typed, key=lambda each: each[0]))),
    st.sampled_from(["female", "male", "other", None]),
    st.sampled_from(["en", "es", None]),
)
cohorts = st.lists(persons, min_size=1, max_size=6)
