"""From the text that a reader passes by to `Phrases`. Whoever wants words reads with a `Reduction` as listener."""

from array import array
from collections.abc import Sequence
from datetime import tzinfo
from itertools import compress, count

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fedmoji.client.history import DAY, Histories, wall_clock
from fedmoji.client.messages import Messages
from fedmoji.client.phrases.reduced import NONE, Phrases, Spots
from fedmoji.client.words import encoder
from fedmoji.client.words.spots import SLANG, counts_after, counts_before, spots_in
from fedmoji.common.arrays import Integers, at_most, offsets, owners, select
from fedmoji.common.choices import WordsKept
from fedmoji.common.progress import Progress, display, silent
from fedmoji.common.word_list import word_list
from fedmoji.common.words_model import ENCODED, SPOTS, TOKENS, VECTOR

_QUICK = 300  # texts, which take too short a time for a bar of progress


class _Draft:
    """Of one file. A spot's text waits here until it is known whose it is, and whether it is to be encoded."""

    def __init__(self) -> None:
        self.slang, self.spots, self.emoji = array("B"), array("I"), array("I")
        self.before: list[str] = []
        self.after: list[str] = []

    def extend(self, texts: Sequence[str]) -> None:
        first = len(self.slang)
        self.slang.extend(map(bool, map(SLANG.search, texts)))
        self.spots.frombytes(bytes(self.spots.itemsize * len(texts)))
        for at in compress(count(), (not text.isascii() for text in texts)):
            spots = spots_in(texts[at])
            self.spots[first + at] = len(spots)
            self.emoji.extend(spot.emoji for spot in spots)
            self.before += (spot.before for spot in spots)
            self.after += (spot.after for spot in spots)


class Reduction:
    """It holds the text around the emoji until it is dropped."""

    def __init__(self, kept: WordsKept) -> None:
        self.kept = kept
        # A missing extra is told before a long file is read.
        self._encoder = None if kept == "counts" else encoder.loaded(kept)

    def draft(self) -> _Draft:
        return _Draft()

    def arrange(self, drafts: Sequence[_Draft], order: Integers) -> None:
        """`order` has the messages that are read, in time order. The others' words end here."""
        slang, spots, emoji = (
            np.concatenate([getattr(draft, name) for draft in drafts]) for name in ("slang", "spots", "emoji")
        )
        kept = select(offsets(spots), order)[1]
        self._slang, self._spot = slang[order].astype(bool), owners(offsets(emoji[kept]))
        self._before, self._after = (
            np.array([text for draft in drafts for text in getattr(draft, name)], object)[kept]
            for name in ("before", "after")
        )

    def after_words(self, emoji: Integers) -> tuple[Integers, Spots]:
        """Of these places in `Messages.emoji`, which come straight after words; and the spots of those."""
        spot = self._spot[emoji]
        found = np.flatnonzero(((emoji == 0) | (self._spot[emoji - 1] != spot)) & (self._before[spot] != ""))
        return found, self.spots_after(self._before[spot[found]].tolist())

    def phrases(self, messages: Messages, histories: Histories, zone: tzinfo) -> Phrases:
        has_emoji = np.diff(messages.emoji_start) > 0
        by_phone = np.flatnonzero(has_emoji)[np.argsort(messages.user[has_emoji], kind="stable")]
        spot = self._spot[select(messages.emoji_start, by_phone)[1]]
        opens = np.diff(spot, prepend=NONE) != 0
        # So many of each phone's, spread over its history, which bounds its work on any query.
        starts = offsets(opens)[histories.emoji_start[histories.message_start]]
        counted = at_most(starts, SPOTS)
        before, after = self._before[spot[opens][counted]], self._after[spot[opens][counted]]
        worded = np.flatnonzero((before != "") & bool(self._encoder))
        chosen = worded[at_most(np.searchsorted(counted[worded], starts), ENCODED)]
        number = np.full(starts[-1], NONE, np.int32)
        number[counted] = np.arange(len(counted))
        row = np.full(len(before), NONE)
        row[chosen] = np.arange(len(chosen))
        with display(len(chosen) > _QUICK) as shown:
            vectors = self._vectors(before[chosen].tolist(), shown.progress)
        spots = Spots(_matrix(list(map(counts_before, before))), _matrix(list(map(counts_after, after))), row, vectors)

        plain = self._slang & ~has_emoji
        days = messages.user[plain].astype(np.int64) << 16 | wall_clock(messages.time[plain], zone) // DAY
        day = np.searchsorted(owners(histories.plain_start) << 16 | histories.plain_day, days)
        plain_slang = np.bincount(day, minlength=len(histories.plain_day))
        return Phrases(number[np.cumsum(opens) - 1], spots, self._slang[by_phone], plain_slang, self.kept)

    def spots_after(self, texts: Sequence[str]) -> Spots:
        """For an emoji that is yet to follow each of these `plain` texts."""
        before = _matrix(list(map(counts_before, texts)))
        return Spots(before, sparse.csr_array(before.shape), np.arange(len(texts)), self._vectors(texts, silent))

    def _vectors(self, texts: Sequence[str], progress: Progress) -> NDArray[np.float16]:
        if self.kept == "counts" or not (self._encoder and texts):
            return np.zeros((0, VECTOR), np.float16)
        return self._encoder.encode(texts, progress, TOKENS[self.kept]).astype(np.float16)


def _matrix(counts: Sequence[dict[int, float]]) -> sparse.csr_array:
    words, values = array("i"), array("f")
    for own in counts:
        words.extend(own)
        values.extend(own.values())
    starts = offsets(np.array(list(map(len, counts)), int))
    matrix = sparse.csr_array((np.asarray(values), np.asarray(words), starts), (len(counts), len(word_list())))
    return matrix.sorted_indices()  # or they would stand in the order typed
