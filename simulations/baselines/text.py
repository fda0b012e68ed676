"""Each user's word counts, for the text model. Outside the keyboard, no other code past the readers sees text."""

from collections.abc import Iterator
from itertools import compress, islice
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

from fedmoji.client.history import DAY, wall_clock
from fedmoji.client.phones import phone_ids
from fedmoji.client.readers.archives import walk
from fedmoji.client.readers.tables.frames import given
from fedmoji.client.readers.tables.table import Tables
from fedmoji.client.readers.times import Times
from fedmoji.client.vectors import one_hot
from fedmoji.common.arrays import Words
from fedmoji.common.errors import UserError
from fedmoji.simulations.populations import Table

_CHUNK = 20_000
_FEWEST_WORDS = 50  # below this the text is placeholders, as in a table whose words were taken out
_WORD = r"[^\W\d_]{2,}"


def word_counts(table: Table, ids: Words, days: tuple[int, int] | None) -> sparse.csr_array | None:
    """A row for each of `ids`, and a column for each word that two of them typed.

    None where there are too few words, or the data is a folder or a chat export, whose text no reader gives out.
    """
    row_of = {phone: row for row, phone in enumerate(ids.tolist())}
    vectorizer = HashingVectorizer(token_pattern=_WORD, alternate_sign=False, norm=None, dtype=np.float32)
    counts = sparse.csr_array((len(ids), vectorizer.n_features), dtype=np.float32)
    try:
        messages = _messages(table, days)
    except UserError:  # the readers have taken the data, so its only fault is not being a table
        return None
    while chunk := list(islice(messages, _CHUNK)):
        users, texts = zip(*chunk, strict=True)
        rows = np.array([row_of.get(phone, -1) for phone in phone_ids(users).tolist()])
        counts += one_hot(rows, len(ids)).T @ vectorizer.transform(texts)
    shared = np.flatnonzero(np.bincount(counts.indices) >= 2)
    return counts[:, shared] if len(shared) >= _FEWEST_WORDS else None


def _messages(table: Table, days: tuple[int, int] | None) -> Iterator[tuple[str, str]]:
    """The user and the text of each message on these days. The times are known only after a first pass."""
    options = table.options
    origin = given(table.data, "messages")
    source = next(walk(origin)) if isinstance(origin, Path) else origin
    if source.place:
        raise source.error("not a single table")
    log = Tables(options).messages(source)
    log.settle()
    day = wall_clock(log.time, options.zone) // DAY
    batches = Tables(options).texts(source, Times(source, options, epoch=options.epoch))
    rows = (row for users, texts in batches for row in zip(users, texts, strict=True))
    return compress(rows, (days[0] <= day) & (day <= days[1])) if days else rows
