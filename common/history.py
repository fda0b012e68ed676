"""One person's history, as a function of your own is given it."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fedmoji.common.arrays import Integers, offsets
from fedmoji.common.errors import UserError
from fedmoji.common.vocabulary import EMOJI, INDEX

DAY = 86_400
THURSDAY = 3  # the weekday of 1970-01-01, from Monday


@dataclass(frozen=True, eq=False)
class History:
    """Each array has an entry for each message with an emoji, in the order typed. Times are on the owner's clock."""

    times: NDArray[np.datetime64]
    lengths: Integers  # how many emoji it holds
    messages: int  # how many the person typed, with or without emoji
    _typed: Integers

    @property
    def hours(self) -> Integers:
        """From 0 to 23."""
        return self.times.astype(np.int64) // 3600 % 24

    @property
    def weekdays(self) -> Integers:
        """From 0 for Monday to 6 for Sunday."""
        return (self.times.astype(np.int64) // DAY + THURSDAY) % 7

    @cached_property
    def emoji(self) -> list[tuple[str, ...]]:
        """The emoji of each message, fully qualified and without skin tones."""
        typed = [EMOJI[index] for index in self._typed.tolist()]
        return [tuple(typed[start:end]) for start, end in pairwise(offsets(self.lengths).tolist())]

    @cached_property
    def counts(self) -> Counter[str]:
        """How often each emoji was typed."""
        kinds, counts = np.unique(self._typed, return_counts=True)
        return Counter({EMOJI[kind]: count for kind, count in zip(kinds.tolist(), counts.tolist(), strict=True)})


def tried(function: Callable[[History], Any], argument: str) -> list[Any]:
    """What `function` gives for some invented people. A phone whose function fails gives zeros and says nothing,
    so one that always fails would spend a budget on noise."""
    values, failure = [], None
    for history in _invented():
        try:
            values.append(function(history))
        except Exception as error:
            failure = error
    if not values:
        raise UserError(
            f"`{argument}=`: it fails on every example of a `History`, with {type(failure).__name__}: {failure}"
        ) from failure
    return values


def _invented() -> Iterator[History]:
    random, usual = np.random.default_rng(0), [INDEX[emoji] for emoji in ("😂", "❤️", "😭", "👍", "🙏", "🎉", "🇺🇸")]
    for count, kinds in ((3, usual), (80, usual), (4000, usual * 200 + list(range(len(EMOJI))))):
        times = np.sort(random.integers(1_230_000_000, 1_900_000_000, count)).astype("datetime64[s]")
        lengths = random.integers(1, 6, count)
        yield History(times, lengths, 9 * count, random.choice(kinds, lengths.sum()))
