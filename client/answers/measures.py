"""Each phone's value of a question's measure in each of its periods, in a few passes over the histories."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from fedmoji.client.answers.words import slang
from fedmoji.client.batch import Batch
from fedmoji.client.functions import Function, values_of
from fedmoji.client.history import DAY, Histories
from fedmoji.common.arrays import Floats, Integers, Mask, owners
from fedmoji.common.history import THURSDAY
from fedmoji.common.queries.questions import Measure, Selection
from fedmoji.common.vocabulary import EMOJI

_DAYS = np.arange(2**16)
_FEW = 8  # emoji, for which comparing is faster than looking up


def measured(measure: Measure, selection: Selection, batch: Batch) -> Floats:
    """Phones by periods, within the measure's bounds. NaN where a phone has no value."""
    calendar = _Calendar.of(selection)
    if (measure.kind == "slang" or measure.of_sharers) and not slang(batch):
        values = np.full((len(batch), calendar.periods), np.nan)
    elif measure.function:
        values = _of_function(batch.code[measure.function], calendar, batch.histories, measure.plain)
    elif measure.kind == "slang":
        values = _of_slang(calendar, batch)
    else:
        values = _of_emoji(measure, calendar, batch.histories)
    return np.clip(values, measure.low, measure.high)


def span_of_day(spans: tuple[tuple[int, int], ...]) -> Integers:
    """For every day, the span that holds it, or -1."""
    found = np.full(len(_DAYS), -1, np.int8)
    for at, (first, last) in enumerate(spans):
        found[first : last + 1] = at
    return found


@dataclass(frozen=True)
class _Runs:
    """Stretches of one phone's messages, or days, that are all in one period. None of them is empty."""

    starts: Integers  # and where the last one ends
    slots: Integers  # in a table of phones by periods that has a first column for what is in none
    shape: tuple[int, int]

    @classmethod
    def of(cls, of_phones: Integers, period: Integers | None, periods: int) -> "_Runs":
        begins = np.zeros(of_phones[-1] + 1, bool)
        if period is not None:
            np.not_equal(period[1:], period[:-1], out=begins[1:-1])
        begins[of_phones] = True
        starts = np.flatnonzero(begins)
        slots = owners(np.searchsorted(starts, of_phones)) * (periods + 1) + 1
        return cls(starts, slots if period is None else slots + period[starts[:-1]], (len(of_phones) - 1, periods + 1))

    def total(self, amounts: Integers) -> Floats:
        """From an amount for each run."""
        return np.bincount(self.slots, amounts, self.shape[0] * self.shape[1]).reshape(self.shape)[:, 1:].astype(float)

    def sum(self, amounts: Integers | Mask, starts: Integers | None = None) -> Floats:
        """From an amount for each message, or for each of its parts if those have `starts`."""
        firsts = self.starts[:-1] if starts is None else starts[self.starts[:-1]]
        return self.total(np.add.reduceat(amounts, firsts, dtype=np.int32))


@dataclass(frozen=True)
class _Calendar:
    periods: int
    of_day: Integers | None  # its period, or -1. None where every day counts
    hours: tuple[int, ...]

    @classmethod
    def of(cls, selection: Selection) -> "_Calendar":
        of_day = span_of_day(selection.periods or ((0, len(_DAYS)),))
        if selection.weekdays:
            of_day[~np.isin((_DAYS + THURSDAY) % 7, selection.weekdays)] = -1
        return cls(selection.period_count, of_day if of_day.any() else None, selection.hours)

    def of_messages(self, histories: Histories, at_any_hour: bool = False) -> Integers | None:
        if at_any_hour or not self.hours:
            return None if self.of_day is None else self.of_day.take(histories.time // DAY)
        of_day = np.zeros(len(_DAYS), np.int8) if self.of_day is None else self.of_day
        of_hour = np.full((len(_DAYS), 24), -1, np.int8)
        of_hour[:, self.hours] = of_day[:, None]
        return of_hour.ravel().take(histories.time // 3600)

    def of_days(self, histories: Histories) -> Integers | None:
        return None if self.of_day is None else self.of_day.take(histories.plain_day)


def _of_emoji(measure: Measure, calendar: _Calendar, histories: Histories) -> Floats:
    runs, starts = (
        _Runs.of(histories.message_start, calendar.of_messages(histories), calendar.periods),
        histories.emoji_start,
    )
    messages = runs.total(np.diff(runs.starts))
    if measure.kind == "share":
        return _ratio(runs.sum(_asked(measure, histories), starts), runs.total(np.diff(starts[runs.starts])))
    if not measure.emoji:
        found = messages
    elif measure.kind == "used":
        found = runs.sum(_asked(measure, histories), starts)
    else:
        before = np.zeros(len(histories.emoji) + 1, np.int32)
        np.cumsum(_asked(measure, histories), out=before[1:])
        before = before.take(starts)
        found = runs.sum(before[1:] > before[:-1])
    if measure.plain:
        if calendar.hours:  # a message without emoji has no hour, so the whole day's count
            runs = _Runs.of(histories.message_start, calendar.of_messages(histories, True), calendar.periods)
            messages = runs.total(np.diff(runs.starts))
        days = _Runs.of(histories.plain_start, calendar.of_days(histories), calendar.periods)
        messages = messages + days.sum(histories.plain_count)
    return _ratio(found, messages) if measure.kind == "rate" else np.ceil(_ratio(np.minimum(found, 1), messages))


def _of_slang(calendar: _Calendar, batch: Batch) -> Floats:
    """A message without emoji has no hour, so the whole day's count."""
    histories, marks = batch.histories, slang(batch)
    assert marks
    runs = _Runs.of(histories.message_start, calendar.of_messages(histories, True), calendar.periods)
    days = _Runs.of(histories.plain_start, calendar.of_days(histories), calendar.periods)
    messages = runs.total(np.diff(runs.starts)) + days.sum(histories.plain_count)
    return _ratio(runs.sum(marks[0]) + days.sum(marks[1]), messages)


def _asked(measure: Measure, histories: Histories) -> Mask:
    """For each emoji that was typed."""
    if 0 < len(measure.emoji) <= _FEW:
        return reduce(np.logical_or, (histories.emoji == each for each in measure.emoji))
    return np.isin(np.arange(len(EMOJI)), measure.emoji or range(len(EMOJI))).take(histories.emoji)


def _of_function(function: Function, calendar: _Calendar, histories: Histories, plain: bool) -> Floats:
    of_messages, of_days = calendar.of_messages(histories), calendar.of_days(histories)
    messages = np.zeros(len(histories.time), np.int8) if of_messages is None else of_messages
    days = np.zeros(len(histories.plain_day), np.int8) if of_days is None else of_days
    parts = (histories.where(messages == at, (days == at) & plain) for at in range(calendar.periods))
    return np.hstack([values_of(function, part, 1) for part in parts])


def _ratio(part: Floats, whole: Floats) -> Floats:
    return np.divide(part, whole, out=np.full(part.shape, np.nan), where=whole > 0)
