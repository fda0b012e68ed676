"""Each user's word counts, for the text model. Outside the keyboard, no other code past the readers sees text."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

from fedmoji.client.history import DAY, wall_clock
from fedmoji.client.phones import phone_ids
from fedmoji.client.readers.file import File
from fedmoji.client.readers.tables.columns import Wanted, user_id
from fedmoji.client.readers.tables.table import storage
from fedmoji.client.readers.times import Times
from fedmoji.client.vectors import one_hot
from fedmoji.common.arrays import Mask, Words
from fedmoji.common.errors import UserError
from fedmoji.simulations.populations import Table

_CHUNK = 20_000
_FEWEST_WORDS = 50  # below this the text is placeholders, as in a table whose words were taken out
_WORD = r"[^\W\d_]{2,}"


def word_counts(table: Table, ids: Words, days: tuple[int, int] | None) -> sparse.csr_array | None:
    """A row for each of `ids`, and a column for each word that two of them typed.

    None where there are too few words, or the data is a folder or a chat export, whose text no reader gives out.
    """
    try:
        next(_messages(table))
    except UserError:  # the readers have taken the data, so its only fault is not being a table
        return None
    row_of = {phone: row for row, phone in enumerate(ids.tolist())}
    in_period = None if days is None else _within(table, *days)
    vectorizer = HashingVectorizer(token_pattern=_WORD, alternate_sign=False, norm=None, dtype=np.float32)
    counts = sparse.csr_array((len(ids), vectorizer.n_features), dtype=np.float32)
    messages = (message for at, message in enumerate(_messages(table)) if in_period is None or in_period[at])
    while chunk := list(islice(messages, _CHUNK)):
        _, users, _, texts = zip(*chunk, strict=True)
        rows = np.array([row_of.get(phone, -1) for phone in phone_ids(users).tolist()])
        counts += one_hot(rows, len(ids)).T @ vectorizer.transform(texts)
    shared = np.flatnonzero(np.bincount(counts.indices) >= 2)
    return counts[:, shared] if len(shared) >= _FEWEST_WORDS else None


def _messages(table: Table) -> Iterator[tuple[int, str, object, str]]:
    file = File.at(table.data)
    _, _, rows = storage(file)
    for line, (user, time, text, *_) in rows(file, Wanted(dict.fromkeys(table.options.message_columns, ""))):
        if name := user_id(user):
            yield line, name, time, text if isinstance(text, str) else ""


def _within(table: Table, first_day: int, last_day: int) -> Mask:
    times = Times(File.at(table.data), table.options)
    for line, _, time, _ in _messages(table):
        times.add(time, line)
    day = wall_clock(times.unix(), table.options.zone) // DAY
    return (first_day <= day) & (day <= last_day)
