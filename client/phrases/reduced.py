"""Words in the form that is fixed in public. It is all numbers, and still as private as the text itself."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fedmoji.client.history import Histories, Kept
from fedmoji.common.arrays import Integers, Mask, select
from fedmoji.common.choices import EncoderName, WordsKept

NONE = -1


@dataclass(frozen=True, eq=False)
class Spots:
    """A spot is a place in a message where emoji stand, with no word between them."""

    before: sparse.csr_array  # by spot and word of the list: its count, where one near the emoji counts most
    after: sparse.csr_array
    row: Integers  # of its vector, or NONE
    vectors: NDArray[np.float16]  # the encoder's, of the text before

    def take(self, spots: Integers) -> "Spots":
        row = self.row[spots]
        encoded = row != NONE
        own = np.where(encoded, np.cumsum(encoded) - 1, NONE)
        return Spots(self.before[spots], self.after[spots], own, self.vectors[row[encoded]])


@dataclass(frozen=True, eq=False)
class Phrases:
    """Of the same phones as some `Histories`, and in step with them."""

    spot: Integers  # per emoji, or NONE where its words are not counted. The spots are in order
    spots: Spots
    slang: Mask  # per emoji message: whether it has any
    plain_slang: Integers  # per day with other messages: how many of them have
    kept: WordsKept

    @property
    def opens(self) -> Mask:
        """Per emoji, whether it is the first of its spot."""
        return (np.diff(self.spot, prepend=NONE) != 0) & (self.spot != NONE)

    def encoded(self, encoder: EncoderName) -> Mask:
        """Per emoji, whether it comes straight after words that have a vector of this encoder."""
        return (encoder == self.kept) & self.opens & (np.append(self.spots.row, NONE)[self.spot] != NONE)

    def keeping(self, histories: Histories, kept: Kept) -> "Phrases":
        emoji = select(histories.emoji_start, kept.messages)[1]
        opens = self.opens[emoji]
        spots = self.spots.take(self.spot[emoji[opens]])
        spot = np.where(self.spot[emoji] == NONE, NONE, np.cumsum(opens, dtype=np.int32) - 1)
        return Phrases(spot, spots, self.slang[kept.messages], self.plain_slang[kept.days], self.kept)
