"""Many times as a locale writes them. They come in a few shapes, and all of one hour are taken apart only once."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, count
from typing import TypeVar

import numpy as np

from fedmoji.client.readers.names import BIDI_MARKS
from fedmoji.client.readers.spelling import Day, Unreadable, clock_in, spelled
from fedmoji.common.arrays import Integers, Mask

H = TypeVar("H", bound=Hashable)
UNREADABLE = -1


@dataclass(frozen=True, eq=False)
class Stamps:
    shapes: list[str]  # with zeros for digits
    shape: Integers
    has_form: Mask
    days: list[Day]
    day: Integers  # or UNREADABLE
    milliseconds: Integers


def stamps_of(texts: Sequence[str], form: re.Pattern[str]) -> Stamps:
    """What `spelled` gives for each of some short texts, if its shape has this form."""
    written = np.array(texts, str)
    codes = written.view(np.uint32).reshape(len(texts), written.itemsize // 4)
    (used,) = np.bincount(codes.ravel()).nonzero()
    values = np.zeros(codes.max(initial=0) + 1, np.uint8)
    values[used] = [unicodedata.decimal(chr(code), 0) for code in used.tolist()]
    digits = values.take(codes)
    shapes, shape = _distinct_rows(codes - digits)

    fitting = np.array([bool(form.match(each)) for each in shapes], bool)
    seconds = np.zeros(len(texts), np.int64)
    alike = np.split(np.argsort(shape, kind="stable"), np.cumsum(np.bincount(shape)))
    for each, rows in compress(zip(shapes, alike, strict=False), fitting):
        if clock := clock_in(BIDI_MARKS.sub("", each)):
            seen = np.flatnonzero([not BIDI_MARKS.match(character) for character in each])
            places = [seen[slice(*clock.span(part))] for part in ("hour", "minute", "second")]
            hour, minute, second = (digits[np.ix_(rows, at)] @ 10 ** np.arange(len(at))[::-1] for at in places)
            within = (hour < 24) & (minute < 60) & (second < 60)  # `spelled` judges the others as they stand
            seconds[rows] = (60 * minute + second) * within
            cells = np.ix_(rows[within], np.concatenate(places[1:]))
            codes[cells] -= digits[cells]

    codes[~fitting[shape]] = 0
    hours, hour_of = _distinct_rows(codes)
    days: dict[Day, int] = defaultdict(count().__next__)
    moments: list[int] = []
    for text in hours:
        try:
            day, milliseconds = spelled(text)
            moments += days[day], milliseconds
        except Unreadable:
            moments += UNREADABLE, 0
    day_of, start = np.array(moments, np.int64).reshape(-1, 2)[hour_of].T
    return Stamps(shapes, shape, fitting[shape], list(days), day_of, start + 1000 * seconds)


def distinct(values: Iterable[H]) -> tuple[list[H], Integers]:
    """Those that occur, in the order in which they first do, and which of them each one is."""
    places: dict[H, int] = defaultdict(count().__next__)
    which = np.fromiter(map(places.__getitem__, values), np.intp)
    return list(places), which


def _distinct_rows(codes: Integers) -> tuple[list[str], Integers]:
    """As texts. Most rows are the same as the one before."""
    texts, changes = codes.view(f"U{codes.shape[1]}").ravel(), np.ones(len(codes), bool)
    changes[1:] = texts[1:] != texts[:-1]
    found, which = distinct(texts[changes].tolist())
    return found, which[changes.cumsum() - 1]
