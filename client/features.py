"""The study's features of each history, and the form in which the trait model takes them."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from fedmoji.client.history import Histories
from fedmoji.client.messages import Pattern
from fedmoji.common import lexicon
from fedmoji.common.arrays import Floats, Integers, offsets, owners
from fedmoji.common.features import RATE_KNOTS

SHARE_POWER = 0.25  # so that using an emoji at all counts for nearly as much as using it often
HABIT_WEIGHT = 0.2  # keeps the 14 frequency and sentiment inputs together under a norm of 1
CURVE_WEIGHT = 0.3


@dataclass(frozen=True)
class Features:
    """A row for each phone, in the order of `fedmoji.common.features`. A phone without emoji has zeros."""

    frequency: Floats
    preference: sparse.csr_array
    sentiment: Floats


def features(histories: Histories) -> Features:
    starts, emoji_messages = histories.message_start, histories.emoji_messages
    lengths = np.diff(histories.emoji_start)
    typed = np.maximum(_per_list(lengths, starts), 1)
    counts = histories.emoji_counts

    def share_of_messages(marked: np.ndarray) -> Floats:
        return _per_list(marked, starts) / np.maximum(emoji_messages, 1)

    median, most = _median_and_most(lengths, starts)
    patterns = [share_of_messages(histories.pattern & pattern.value != 0) for pattern in Pattern]
    rate = emoji_messages / np.maximum(histories.messages, 1)

    positive, negative = (
        _per_list(polar[histories.emoji], histories.emoji_start) > 0 for polar in (lexicon.POSITIVE, lexicon.NEGATIVE)
    )
    sentiment = [counts @ polar.astype(float) / typed for polar in (lexicon.POSITIVE, lexicon.NEGATIVE)]
    sentiment += [share_of_messages(marked) for marked in (positive, negative, positive & negative)]
    return Features(
        np.column_stack([rate, share_of_messages(lengths), most, median, *patterns]),
        _shares(counts),
        np.column_stack(sentiment),
    )


_INPUTS: WeakKeyDictionary[Histories, sparse.csr_array] = WeakKeyDictionary()


def inputs(histories: Histories) -> sparse.csr_array:
    """The features on comparable scales: each from 0 to 1, and a row's norm under 1.3. Computed once."""
    if histories not in _INPUTS:
        raw = features(histories)
        frequency = raw.frequency.copy()
        frequency[:, 1:4] = 1 - 1 / np.sqrt(np.maximum(frequency[:, 1:4], 1))  # counts from 1 up
        habits = [sparse.csr_array(HABIT_WEIGHT * np.sqrt(part)) for part in (frequency, raw.sentiment)]
        curve = sparse.csr_array(CURVE_WEIGHT * _between_knots(frequency[:, 0]))
        _INPUTS[histories] = sparse.hstack([habits[0], emoji_scores(histories), habits[1], curve], format="csr")
    return _INPUTS[histories]


def emoji_scores(histories: Histories) -> sparse.csr_array:
    """Each emoji's share to a low power. A phone's have a norm of 1, or are zeros."""
    scores = _shares(histories.emoji_counts).power(SHARE_POWER)
    phone = owners(scores.indptr)
    scores.data /= np.sqrt(np.bincount(phone, scores.data**2))[phone]
    return scores


def _shares(counts: sparse.csr_array) -> sparse.csr_array:
    typed = counts.sum(axis=1)[owners(counts.indptr)]
    return sparse.csr_array((counts.data / typed, counts.indices, counts.indptr), counts.shape)


def _between_knots(rate: Floats) -> Floats:
    """Each rate's weights on the two knots around it; zeros for a rate of 0."""
    power = np.log2(np.maximum(rate, 2.0 ** RATE_KNOTS[0]))
    return np.column_stack([np.interp(power, RATE_KNOTS, own) * (rate > 0) for own in np.eye(len(RATE_KNOTS))])


def _per_list(values: np.ndarray, starts: Integers) -> Integers:
    return np.diff(offsets(values)[starts])


def _median_and_most(lengths: Integers, starts: Integers) -> tuple[Floats, Floats]:
    ordered = np.append(np.sort(owners(starts) << 32 | lengths) & 0xFFFFFFFF, 0)
    first, count = starts[:-1], np.diff(starts)
    median = (ordered[first + (count - 1) // 2] + ordered[first + count // 2]) / 2
    return np.where(count > 0, median, 0.0), np.where(count > 0, ordered[first + count - 1], 0.0)
