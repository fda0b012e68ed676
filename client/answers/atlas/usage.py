"""How much a phone uses emoji, in what way, and which."""

import numpy as np

from fedmoji.client.answers.atlas.layout import Tallied, levels, shares
from fedmoji.client.answers.registry import answers
from fedmoji.client.batch import Batch
from fedmoji.client.features import features
from fedmoji.common import lexicon
from fedmoji.common.arrays import Floats
from fedmoji.common.features import FREQUENCY
from fedmoji.common.queries.atlas import (
    MOST_PER_MESSAGE,
    PATTERNS,
    EmojiShares,
    EverUsed,
    Habits,
    Rate,
    RateAbove,
    Sentiment,
)


def _rate(batch: Batch) -> Floats:
    return batch.histories.emoji_messages / np.maximum(batch.histories.messages, 1)


@answers(Rate)
def rate(query: Rate, batch: Batch) -> Tallied:
    return levels(query, batch, batch.histories.messages > 0, _rate(batch))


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
    used = batch.histories.emoji_counts[:, list(query.emoji)].astype(bool).toarray()
    return levels(query, batch, batch.histories.messages > 0, used)


@answers(EmojiShares)
def emoji_shares(query: EmojiShares, batch: Batch) -> Tallied:
    counts = batch.histories.emoji_counts
    return shares(query, batch, counts[:, list(query.emoji)] if query.emoji else counts, counts.sum(axis=1))
