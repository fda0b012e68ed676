"""When a phone uses emoji, on its owner's clock."""

import numpy as np
from scipy import sparse

from fedmoji.client.answers.atlas.layout import Tallied, levels, positions, shares
from fedmoji.client.answers.registry import answers
from fedmoji.client.batch import Batch
from fedmoji.client.counting import by_cell, counted_in, merged, parted
from fedmoji.client.history import DAY, Histories
from fedmoji.client.memo import once
from fedmoji.client.vectors import squared_norms
from fedmoji.common.arrays import Floats, Integers, owners
from fedmoji.common.queries.atlas import Hours, Presence, RateOverTime, RootsOverTime, SharesOverTime, Weekdays
from fedmoji.common.vocabulary import EMOJI

MONTH_OF_DAY = np.arange(2**16).astype("datetime64[D]").astype("datetime64[M]").astype(np.int32)
_FIRST_WEEKDAY = 3  # 1970 began on a Thursday


@answers(Presence)
def presence(query: Presence, batch: Batch) -> Tallied:
    present = _messages(batch.histories, query.edges)[1] > 0
    return Tallied(query, batch, present / np.sqrt(np.maximum(present.sum(axis=1, keepdims=True), 1)))


@answers(RateOverTime)
def rate_over_time(query: RateOverTime, batch: Batch) -> Tallied:
    with_emoji, messages = _messages(batch.histories, query.edges)
    return levels(query, batch, messages > 0, with_emoji / np.maximum(messages, 1))


@answers(SharesOverTime)
def shares_over_time(query: SharesOverTime, batch: Batch) -> Tallied:
    return shares(query, batch, *_by_period_and_emoji(query, batch))


@answers(RootsOverTime)
def roots_over_time(query: RootsOverTime, batch: Batch) -> Tallied:
    parts, typed = _by_period_and_emoji(query, batch)
    parts.data = np.sqrt(parts.data / typed[owners(parts.indptr), parts.indices // len(query.emoji)])
    counted = query.COUNT_WEIGHT * (typed > 0).astype(float)
    norms = np.sqrt(squared_norms(counted) + squared_norms(parts))
    parts.data /= norms.repeat(np.diff(parts.indptr))
    return Tallied(query, batch, counted / np.where(norms > 0, norms, 1)[:, None], parts)


def _by_period_and_emoji(query: SharesOverTime | RootsOverTime, batch: Batch) -> tuple[sparse.csr_array, Floats]:
    """The emoji typed: by phone and [period, emoji], and by phone and period."""
    counts, items = _by_month_and_emoji(batch.histories), len(query.emoji or EMOJI)
    month, emoji = parted(counts.indices, len(EMOJI))
    period = _period_of_month(query.edges)[MONTH_OF_DAY[batch.histories.days[0]] :].take(month)
    item = positions(query.emoji, len(EMOJI)).take(emoji) if query.emoji else emoji
    parts = merged(counts, period * items + item, query.periods * items, (period < query.periods) & (item >= 0))
    return parts, by_cell(counts.indptr, period, counts.data, query.periods)


@once
def _by_month_and_emoji(histories: Histories) -> sparse.csr_array:
    """Months count from that of the first of `histories.days`."""
    first, last = MONTH_OF_DAY[list(histories.days)].tolist()
    cell = ((MONTH_OF_DAY - first) * len(EMOJI)).take(histories.time // DAY).take(owners(histories.emoji_start))
    cell += histories.emoji
    return counted_in(histories.emoji_start[histories.message_start], cell, (max(last - first, 0) + 1) * len(EMOJI))


@answers(Weekdays)
def weekdays(query: Weekdays, batch: Batch) -> Tallied:
    return _rhythm(query, batch, parted(batch.histories.time // DAY + _FIRST_WEEKDAY, 7)[1])


@answers(Hours)
def hours(query: Hours, batch: Batch) -> Tallied:
    return _rhythm(query, batch, parted(batch.histories.time // 3600, 24)[1])


def _rhythm(query: Weekdays | Hours, batch: Batch, cell: Integers) -> Tallied:
    histories = batch.histories
    return shares(query, batch, counted_in(histories.message_start, cell, query.items), histories.emoji_messages)


def _messages(histories: Histories, edges: tuple[int, ...]) -> tuple[Floats, Floats]:
    """By phone and period: the messages with an emoji, and all."""
    of_day, periods = _period_of_month(edges).take(MONTH_OF_DAY), len(edges) - 1
    with_emoji = by_cell(histories.message_start, of_day.take(histories.time // DAY), None, periods)
    plain = by_cell(histories.plain_start, of_day.take(histories.plain_day), histories.plain_count, periods)
    return with_emoji, with_emoji + plain


def _period_of_month(edges: tuple[int, ...]) -> Integers:
    """A month outside the periods gets the number after the last."""
    return ((np.searchsorted(edges, np.arange(MONTH_OF_DAY[-1] + 1), "right") - 1) % len(edges)).astype(np.int32)
