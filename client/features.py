"""The study's features of each history, and the form in which the trait model takes them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fedmoji.client.counting import counted_in, totals
from fedmoji.client.history import Histories
from fedmoji.client.memo import once
from fedmoji.client.messages import Pattern
from fedmoji.client.vectors import unit_rows
from fedmoji.common import lexicon
from fedmoji.common.arrays import Floats, Integers, offsets
from fedmoji.common.features import RATE_KNOTS

SHARE_POWER = 0.25  # so that using an emoji at all counts for nearly as much as using it often
HABIT_WEIGHT = 0.2  # keeps the 14 frequency and sentiment inputs together under a norm of 1
CURVE_WEIGHT = 0.3

# A message's marks are its pattern, and two more bits for holding a positive and a negative emoji.
_POSITIVE, _NEGATIVE = 1 << len(Pattern), 2 << len(Pattern)
_HAS_MARKS = np.array(
    [np.arange(2 * _NEGATIVE) & each == each for each in (*Pattern, _POSITIVE, _NEGATIVE, _POSITIVE | _NEGATIVE)], float
).T
_POLARITY = lexicon.POSITIVE + (lexicon.NEGATIVE.astype(np.int64) << 32)  # so that one running sum counts both


@dataclass(frozen=True)
class Features:
    """A row for each phone, in the order of `fedmoji.common.features`. A phone without emoji has zeros."""

    frequency: Floats
    preference: sparse.csr_array
    sentiment: Floats


def features(histories: Histories) -> Features:
    frequency, sentiment = _habits(histories)
    return Features(frequency, _shares(histories.emoji_counts), sentiment)


@once
def _habits(histories: Histories) -> tuple[Floats, Floats]:
    """Frequency and sentiment."""
    starts, emoji_messages, counts = histories.message_start, histories.emoji_messages, histories.emoji_counts
    typed, some = np.diff(histories.emoji_start[starts]), np.maximum(emoji_messages, 1)
    median, most = _median_and_most(np.diff(histories.emoji_start), starts)
    rate = emoji_messages / np.maximum(histories.messages, 1)

    polar = np.diff(offsets(_POLARITY.take(histories.emoji)).take(histories.emoji_start))
    marks = histories.pattern & np.uint8(_POSITIVE - 1)
    marks |= (polar.astype(np.uint32) > 0) * np.uint8(_POSITIVE) | (polar >= 2**32) * np.uint8(_NEGATIVE)
    marked = counted_in(starts, marks, len(_HAS_MARKS)) @ _HAS_MARKS / some[:, None]
    of_emoji = [counts @ each.astype(float) / np.maximum(typed, 1) for each in (lexicon.POSITIVE, lexicon.NEGATIVE)]
    return (
        np.column_stack([rate, typed / some, most, median, marked[:, : len(Pattern)]]),
        np.column_stack([*of_emoji, marked[:, len(Pattern) :]]),
    )


@once
def inputs(histories: Histories) -> sparse.csr_array:
    """The features on comparable scales: each from 0 to 1, and a row's norm under 1.3."""
    raw, sentiment = _habits(histories)
    frequency = raw.copy()
    frequency[:, 1:4] = 1 - 1 / np.sqrt(np.maximum(frequency[:, 1:4], 1))  # counts from 1 up
    habits = [sparse.csr_array(HABIT_WEIGHT * np.sqrt(part)) for part in (frequency, sentiment)]
    curve = sparse.csr_array(CURVE_WEIGHT * _between_knots(frequency[:, 0]))
    return sparse.hstack([habits[0], emoji_scores(histories), habits[1], curve], format="csr")


def emoji_scores(histories: Histories) -> sparse.csr_array:
    """Each emoji's share to a low power. A phone's have a norm of 1, or are zeros."""
    return unit_rows(_shares(histories.emoji_counts).power(SHARE_POWER))


def _shares(counts: sparse.csr_array) -> sparse.csr_array:
    typed = totals(counts.data, counts.indptr).repeat(np.diff(counts.indptr))
    return sparse.csr_array((counts.data / typed, counts.indices, counts.indptr), counts.shape)


def _between_knots(rate: Floats) -> Floats:
    """Each rate's weights on the two knots around it; zeros for a rate of 0."""
    power = np.log2(np.maximum(rate, 2.0 ** RATE_KNOTS[0]))
    return np.column_stack([np.interp(power, RATE_KNOTS, own) * (rate > 0) for own in np.eye(len(RATE_KNOTS))])


def _median_and_most(lengths: Integers, starts: Integers) -> tuple[Floats, Floats]:
    counts = counted_in(starts, lengths, int(lengths.max(initial=0)) + 1)
    first, count, ends, values = starts[:-1], np.diff(starts), counts.data.cumsum(), np.append(counts.indices, 0)
    low, high, most = (
        values[np.searchsorted(ends, first + place, "right")] * (count > 0)
        for place in ((count - 1) // 2, count // 2, count - 1)
    )
    return (low + high) / 2, most.astype(float)
