"""What stands with each of some emoji on a phone: other emoji, and where it is allowed, words."""

import numpy as np
from scipy import sparse

from fedmoji.client.answers.atlas.layout import positions
from fedmoji.client.answers.measures import span_of_day
from fedmoji.client.answers.registry import answers
from fedmoji.client.answers.words import words_near
from fedmoji.client.batch import Batch
from fedmoji.client.history import DAY, Histories
from fedmoji.client.vectors import Rows, one_hot, unit_rows
from fedmoji.common.arrays import Integers, at_most, owners
from fedmoji.common.queries.atlas import MOST_KINDS
from fedmoji.common.queries.words import Company
from fedmoji.common.vocabulary import EMOJI
from fedmoji.common.word_list import word_list
from fedmoji.common.words_model import SPOTS


@answers(Company)
def company(query: Company, batch: Batch) -> Rows:
    histories, (periods, subjects, width) = batch.histories, query.shape
    message, subject_of = owners(histories.emoji_start), positions(query.emoji, len(EMOJI))
    if query.words:
        emoji, words = words_near(batch)
        near = [(words * word_list().weights).tocsr()[:, list(query.words)]]
    else:
        emoji, near = _first_of_each_kind(histories, message), []
    time = histories.time[message[emoji]]
    period = span_of_day(query.periods)[time // DAY].astype(int) if query.periods else np.zeros(len(emoji), int)
    asked = np.flatnonzero((subject_of[histories.emoji[emoji]] >= 0) & (period >= 0))
    emoji, near = emoji[asked], [each[asked] for each in near]
    parts = [
        sparse.csr_array(np.full((len(emoji), 1), query.OWN_WEIGHT)),
        _companions(query, histories, message, emoji),
    ]

    cell = period[asked] * subjects + subject_of[histories.emoji[emoji]]
    keys = histories.phone_of_message()[message[emoji]] * (periods * subjects) + cell
    keys, row, uses = np.unique(keys, return_inverse=True, return_counts=True)
    weighted = ((one_hot(row, len(keys)) / np.sqrt(uses)).T.tocsr() @ sparse.hstack([*parts, *near], "csr")).tocoo()
    phone, cell = np.divmod(keys[weighted.row], periods * subjects)
    whole = sparse.csr_array((weighted.data, (phone, cell * width + weighted.col)), (len(batch), query.dimension))
    return Rows(unit_rows(whole))


def _first_of_each_kind(histories: Histories, message: Integers) -> Integers:
    """In each message. A phone with many gives a sample, as large as that of its words."""
    first = np.sort(np.unique(message << 16 | histories.emoji, return_index=True)[1])
    return first[at_most(np.searchsorted(first, histories.emoji_start[histories.message_start]), 3 * SPOTS)]


def _companions(query: Company, histories: Histories, message: Integers, emoji: Integers) -> sparse.csr_array:
    """For each of these places, a one for each other kind of emoji in its message, unless that is a flood of kinds."""
    column = positions(query.companions, len(EMOJI))[histories.emoji] if query.companions else np.full(len(message), -1)
    chosen = np.flatnonzero(column >= 0)
    shape = len(histories.time), len(query.companions)
    kinds = sparse.csr_array((np.ones(len(chosen)), (message[chosen], column[chosen])), shape)
    kinds.data = (np.diff(kinds.indptr) <= MOST_KINDS)[owners(kinds.indptr)].astype(float)
    kinds.eliminate_zeros()
    own = kinds[message[emoji]]
    own.data[own.indices == column[emoji][owners(own.indptr)]] = 0
    return own
