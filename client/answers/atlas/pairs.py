"""Which emoji a phone types in one message."""

import math

import numpy as np
from scipy import sparse

from fedmoji.client.answers.atlas.layout import Tallied, counted_in, positions
from fedmoji.client.answers.atlas.time import MONTH_OF_DAY
from fedmoji.client.answers.registry import answers
from fedmoji.client.batch import Batch
from fedmoji.client.history import DAY, Histories
from fedmoji.common.arrays import Integers, offsets, owners, select
from fedmoji.common.queries.atlas import MOST_KINDS, SEASONS, Pairs
from fedmoji.common.vocabulary import EMOJI

_KINDS = len(EMOJI)


@answers(Pairs)
def pairs(query: Pairs, batch: Batch) -> Tallied:
    histories, phones, seasons = batch.histories, len(batch), query.seasons
    message, first, second = _pairs_in(histories)
    phone = histories.phone_of_message()[message]
    season = (MONTH_OF_DAY[histories.time[message] // DAY] + 1) // 3 % SEASONS * query.by_season

    together = counted_in(phone, (season * _KINDS + first) * _KINDS + second, (phones, seasons * _KINDS**2))
    ends = np.concatenate([season * _KINDS + first, season * _KINDS + second])
    margins = counted_in(np.tile(phone, 2), ends, (phones, seasons * _KINDS))
    totals = counted_in(phone, season, (phones, seasons))
    whole: list[sparse.csr_array] = [1.0 * together, query.MARGIN_WEIGHT * margins, query.TOTAL_WEIGHT * totals]
    norms = np.sqrt(sum((part**2).sum(axis=1) for part in whole))

    size, place = len(query.emoji), positions(query.emoji, _KINDS)
    triangle = math.comb(size, 2)
    row, column = place[together.indices // _KINDS % _KINDS], place[together.indices % _KINDS]
    own = place[margins.indices % _KINDS]
    cells = [
        (together.indices // _KINDS**2, row * (2 * size - row - 3) // 2 + column - 1, (row >= 0) & (column >= 0)),
        (margins.indices // _KINDS, triangle + own, own >= 0),
        (totals.indices, triangle + size, np.ones(totals.nnz, bool)),
    ]
    values = sparse.csr_array((phones, query.width))
    for part, (when, cell, chosen) in zip(whole, cells, strict=True):
        owner = owners(part.indptr)[chosen]
        at = (when * (query.width // seasons) + cell)[chosen]
        values += sparse.csr_array((part.data[chosen] / norms[owner], (owner, at)), values.shape)
    return Tallied(query, batch, values)


def _pairs_in(histories: Histories) -> tuple[Integers, Integers, Integers]:
    """Every two kinds of emoji in one message: the message, the lower index and the higher."""
    long = np.flatnonzero(np.diff(histories.emoji_start) > 1)
    starts, typed = select(histories.emoji_start, long)
    kinds = counted_in(owners(starts), histories.emoji[typed], (len(long), _KINDS))
    message = owners(kinds.indptr)
    later = kinds.indptr[message + 1] - np.arange(kinds.nnz) - 1
    later[np.diff(kinds.indptr)[message] > MOST_KINDS] = 0
    pair_start = offsets(later)
    first = owners(pair_start)
    second = first + 1 + np.arange(len(first)) - pair_start[first]
    return long[message[first]], kinds.indices[first], kinds.indices[second]
