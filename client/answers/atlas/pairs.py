"""Which emoji a phone types in one message."""

import math

import numpy as np
from scipy import sparse

from fedmoji.client.answers.atlas.layout import Tallied, positions
from fedmoji.client.answers.atlas.time import MONTH_OF_DAY
from fedmoji.client.answers.registry import answers
from fedmoji.client.batch import Batch
from fedmoji.client.counting import by_cell, counted_in, merged, parted
from fedmoji.client.history import DAY, Histories
from fedmoji.client.memo import once
from fedmoji.client.vectors import squared_norms
from fedmoji.common.arrays import Integers, offsets, owners, select
from fedmoji.common.queries.atlas import MOST_KINDS, SEASONS, Pairs
from fedmoji.common.vocabulary import EMOJI

_KINDS = len(EMOJI)
_SEASON_OF_DAY = (MONTH_OF_DAY + 1) // 3 % SEASONS


@answers(Pairs)
def pairs(query: Pairs, batch: Batch) -> Tallied:
    together, margins = _by_season(batch.histories)
    if not query.by_season:
        together, margins = (
            merged(each, each.indices // SEASONS, each.shape[1] // SEASONS) for each in (together, margins)
        )
    seasons, size, place = query.seasons, len(query.emoji), positions(query.emoji, _KINDS)
    pair, when = parted(together.indices, seasons)
    totals = sparse.csr_array(by_cell(together.indptr, when, together.data, seasons))
    whole: list[sparse.csr_array] = [1.0 * together, query.MARGIN_WEIGHT * margins, query.TOTAL_WEIGHT * totals]
    norms = np.sqrt(sum(squared_norms(part) for part in whole))

    triangle, (row, column) = math.comb(size, 2), map(place.take, parted(pair, _KINDS))
    emoji, season = parted(margins.indices, seasons)
    own = place.take(emoji)
    cells = [
        (when, row * (2 * size - row - 3) // 2 + column - 1, (row >= 0) & (column >= 0)),
        (season, triangle + own, own >= 0),
        (totals.indices, triangle + size, None),
    ]
    first, second, third = (
        merged(part, season * (query.width // seasons) + cell, query.width, chosen)
        for part, (season, cell, chosen) in zip(whole, cells, strict=True)
    )
    values = first + second + third
    values.data /= norms.repeat(np.diff(values.indptr))
    return Tallied(query, batch, values)


@once
def _by_season(histories: Histories) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Each phone's pairs: by [lower emoji, higher emoji, season], and by [either emoji, season]."""
    message, first, second = _pairs_in(histories)
    starts = np.searchsorted(message, histories.message_start)
    season = _SEASON_OF_DAY.take(histories.time.take(message) // DAY)
    together = counted_in(starts, (first * _KINDS + second) * SEASONS + season, _KINDS**2 * SEASONS)
    ends = np.column_stack([first * SEASONS + season, second * SEASONS + season])
    return together, counted_in(2 * starts, ends.ravel(), _KINDS * SEASONS)


def _pairs_in(histories: Histories) -> tuple[Integers, Integers, Integers]:
    """Every two kinds of emoji in one message: the message, the lower index and the higher."""
    long = np.flatnonzero(np.diff(histories.emoji_start) > 1)
    starts, typed = select(histories.emoji_start, long)
    kinds = counted_in(starts, histories.emoji.take(typed), _KINDS)
    message, ends = owners(kinds.indptr), np.where(np.diff(kinds.indptr) > MOST_KINDS, 0, kinds.indptr[1:])
    pair_start = offsets(np.maximum(ends.take(message) - np.arange(1, kinds.nnz + 1), 0))
    first = owners(pair_start)
    second = first + np.arange(1, len(first) + 1) - pair_start.take(first)
    return long.take(message.take(first)), kinds.indices.take(first), kinds.indices.take(second)
