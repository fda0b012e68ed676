"""How much a phone uses emoji, in what way, and which."""

import numpy as np

from fedmoji.client.answers.atlas.layout import Tallied, levels, positions, shares
from fedmoji.client.answers.registry import answers
from fedmoji.client.batch import Batch
from fedmoji.client.features import features
from fedmoji.common import lexicon
from fedmoji.common.arrays import Floats, Mask, owners
from fedmoji.common.features import FREQUENCY
from fedmoji.common.queries.atlas import (
    MOST_PER_MESSAGE,
    PATTERNS,
    CappedRate,
    EmojiShares,
    EverUsed,
    Habits,
    Rate,
    RateAbove,
    Sentiment,
    UsedBeyond,
)


def _rate(batch: Batch) -> Floats:
    return batch.histories.emoji_messages / np.maximum(batch.histories.messages, 1)


def _used(batch: Batch, emoji: tuple[int, ...]) -> Mask:
    counts = batch.histories.emoji_counts
    used = np.zeros((len(batch), len(emoji) + 1), bool)  # the others go to the last column
    used[owners(counts.indptr), positions(emoji, counts.shape[1]).take(counts.indices)] = True
    return used[:, :-1]


def _counted(batch: Batch, weight: float, values: Floats) -> Floats:
    """After the count; all zeros for a phone with no message."""
    return np.column_stack([np.full(len(batch), weight), values]) * (batch.histories.messages > 0)[:, None]


@answers(Rate)
def rate(query: Rate, batch: Batch) -> Tallied:
    return levels(query, batch, batch.histories.messages > 0, _rate(batch))


@answers(CappedRate)
def capped_rate(query: CappedRate, batch: Batch) -> Tallied:
    offset, whole = _rate(batch) - query.centre, 1 - query.centre
    # The point of the unit circle whose product with (reach, beyond) is the offset. Roots, unlike sines, round alike
    # wherever a phone stands in a batch.
    across, past = np.sqrt(np.maximum(whole**2 - offset**2, 0)), offset > query.reach
    capped = np.where(past, (offset * query.reach + across * query.beyond) / whole**2, offset / query.reach)
    excess = past * (offset * query.beyond - across * query.reach) / whole**2
    values = query.radius * np.column_stack([capped, excess, ~past * capped * (1 - capped)])
    return Tallied(query, batch, _counted(batch, query.count_weight, values))


@answers(RateAbove)
def rate_above(query: RateAbove, batch: Batch) -> Tallied:
    return levels(query, batch, batch.histories.messages > 0, _rate(batch)[:, None] > np.array(query.thresholds))


@answers(Habits)
def habits(query: Habits, batch: Batch) -> Tallied:
    frequency = features(batch.histories).frequency
    length = np.minimum(frequency[:, FREQUENCY.index("mean emoji per emoji message")] / MOST_PER_MESSAGE, 1)
    numbers = np.column_stack([length, frequency[:, -len(PATTERNS) :]])
    return levels(query, batch, batch.histories.emoji_messages > 0, numbers)


@answers(Sentiment)
def sentiment(query: Sentiment, batch: Batch) -> Tallied:
    counts = batch.histories.emoji_counts
    typed = counts.sum(axis=1)
    kinds = np.column_stack([lexicon.POSITIVE, lexicon.NEGATIVE, lexicon.FACE, lexicon.HEART]).astype(float)
    return levels(query, batch, typed > 0, counts @ kinds / np.maximum(typed, 1)[:, None])


@answers(EverUsed)
def ever_used(query: EverUsed, batch: Batch) -> Tallied:
    return levels(query, batch, batch.histories.messages > 0, _used(batch, query.emoji))


@answers(UsedBeyond)
def used_beyond(query: UsedBeyond, batch: Batch) -> Tallied:
    return Tallied(
        query, batch, _counted(batch, query.COUNT_WEIGHT, _used(batch, query.emoji) - np.array(query.expected))
    )


@answers(EmojiShares)
def emoji_shares(query: EmojiShares, batch: Batch) -> Tallied:
    counts = batch.histories.emoji_counts
    return shares(query, batch, counts[:, list(query.emoji)] if query.emoji else counts, counts.sum(axis=1))
