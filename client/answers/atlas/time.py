"""When a phone uses emoji, on its owner's clock."""

import numpy as np
from scipy import sparse

from fedmoji.client.answers.atlas.layout import Tallied, counted_in, levels, positions, shares
from fedmoji.client.answers.registry import answers
from fedmoji.client.batch import Batch
from fedmoji.client.history import DAY, Histories
from fedmoji.client.vectors import Rows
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
    values = sparse.hstack([sparse.csr_array(query.COUNT_WEIGHT * (typed > 0)), parts], format="csr")
    values.data /= np.sqrt(Rows(values).squared_norms())[owners(values.indptr)]
    return Tallied(query, batch, values)


def _by_period_and_emoji(query: SharesOverTime | RootsOverTime, batch: Batch) -> tuple[sparse.csr_array, Floats]:
    """The emoji typed: by phone and [period, emoji], and by phone and period."""
    histories, items = batch.histories, len(query.emoji or EMOJI)
    lengths, phone = np.diff(histories.emoji_start), histories.phone_of_message()
    period = _period_of(histories.time // DAY, query.edges)
    typed = _by_period(phone, period, lengths, (len(batch), query.periods))

    item = positions(query.emoji, len(EMOJI))[histories.emoji] if query.emoji else histories.emoji
    period, phone = np.repeat(period, lengths), np.repeat(phone.astype(np.int32), lengths)
    kept = (period < query.periods) & (item >= 0)
    return counted_in(phone[kept], (period * items + item)[kept], (len(batch), query.periods * items)), typed


@answers(Weekdays)
def weekdays(query: Weekdays, batch: Batch) -> Tallied:
    return _rhythm(query, batch, (batch.histories.time // DAY + _FIRST_WEEKDAY) % 7)


@answers(Hours)
def hours(query: Hours, batch: Batch) -> Tallied:
    return _rhythm(query, batch, batch.histories.time % DAY // 3600)


def _rhythm(query: Weekdays | Hours, batch: Batch, cell: Integers) -> Tallied:
    parts = _by_period(batch.histories.phone_of_message(), cell, None, (len(batch), query.items))
    return shares(query, batch, sparse.csr_array(parts), batch.histories.emoji_messages)


def _messages(histories: Histories, edges: tuple[int, ...]) -> tuple[Floats, Floats]:
    """By phone and period: the messages with an emoji, and all."""
    shape = len(histories), len(edges) - 1
    with_emoji = _by_period(histories.phone_of_message(), _period_of(histories.time // DAY, edges), None, shape)
    plain = _by_period(
        owners(histories.plain_start), _period_of(histories.plain_day, edges), histories.plain_count, shape
    )
    return with_emoji, with_emoji + plain


def _period_of(day: Integers, edges: tuple[int, ...]) -> Integers:
    """A day outside the periods gets the number after the last."""
    period = (np.searchsorted(edges, MONTH_OF_DAY, "right") - 1) % len(edges)
    return period.astype(np.int32)[day]


def _by_period(phone: Integers, period: Integers, amounts: Integers | None, shape: tuple[int, int]) -> Floats:
    phones, periods = shape
    sums = np.bincount(phone * (periods + 1) + period, amounts, phones * (periods + 1))
    return sums.reshape(phones, periods + 1)[:, :periods].astype(float)
