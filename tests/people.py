"""Small cohorts written out by hand."""

from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st

from fedmoji.client.answers.registry import answer
from fedmoji.client.batch import Batch
from fedmoji.client.history import histories_of
from fedmoji.client.messages import Messages
from fedmoji.client.phones import NOT_GIVEN, Attribute, Hosted, phone_ids
from fedmoji.client.readers.scanner import scan
from fedmoji.common.arrays import offsets

JANUARY_2025 = 1_735_689_600


@dataclass(frozen=True)
class Person:
    name: str
    typed: tuple[tuple[int, str], ...] = ()  # time and text
    gender: str | None = None
    language: str | None = None


def phones_of(people):
    rows = [(time, user, *scan(text)) for user, person in enumerate(people) for time, text in person.typed]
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
    return Hosted(phone_ids(messages.users), histories_of(messages), shared)


def _attribute(given):
    values = tuple(sorted(set(given) - {None}))
    return Attribute(values, np.array([NOT_GIVEN if value is None else values.index(value) for value in given], int))


def batch_of(phones, evaluates=False, code=None):
    roles = np.broadcast_to(evaluates, len(phones))
    return Batch(phones.ids, phones.histories, phones.shared, roles, code or {})


def answered(query, batch):
    """For a query that answers for all of a batch's phones at once."""
    ((phones, vectors),) = answer(query, batch)
    assert len(phones) == len(batch)
    return vectors


texts = st.lists(st.sampled_from(["😂", "😂", "❤️", "😭", "⚽", "🇧🇷", "🎂", " so "]), max_size=7).map("".join)
times = st.integers(JANUARY_2025, JANUARY_2025 + 364 * 86_400)
persons = st.builds(
    Person,
    st.uuids().map(str),
    st.lists(st.tuples(times, texts), max_size=12).map(lambda typed: tuple(sorted(typed, key=lambda each: each[0]))),
    st.sampled_from(["female", "male", "other", None]),
    st.sampled_from(["en", "es", None]),
)
cohorts = st.lists(persons, min_size=1, max_size=6)
