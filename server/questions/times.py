"""A question's periods, hours and weekdays, from what a person types."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from itertools import islice, pairwise
from typing import Any

from fedmoji.common.choices import MAX_PERIODS
from fedmoji.common.dates import EPOCH, WEEKDAYS, dates_of
from fedmoji.common.names import fold, nearest, tidy

_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_DAYS = {fold(spelling): (day,) for day, name in enumerate(WEEKDAYS) for spelling in (name, name[:3])}
_DAYS |= {"weekend": (5, 6), "workdays": (0, 1, 2, 3, 4)}  # type: ignore[dict-item]


def listed_periods(given: Any) -> tuple[str, ...]:
    """Each as text. "2024:2025 by quarter" stands for its eight quarters."""
    names = tuple(islice((name for each in _several(given) for name in _cut(_as_text(each))), MAX_PERIODS + 1))
    if len(names) > MAX_PERIODS:
        raise ValueError(f"give at most {MAX_PERIODS} periods")
    for one, later in pairwise(names):
        if days_of(one)[1] >= days_of(later)[0]:
            raise ValueError(f"{later} begins before {one} has ended; give the periods in order, and let none overlap")
    return names


def days_of(period: str) -> tuple[int, int]:
    first, last = _dates(period)
    return (first - EPOCH).days, (last - EPOCH).days


def of_months(first: int, end: int) -> str:
    """The period from one month up to another, both counted from January 1970."""
    start, stop = (date(1970 + month // 12, month % 12 + 1, 1) for month in (first, end))
    return _shortest(start, stop - timedelta(1))


def listed_hours(given: Any) -> tuple[int, ...]:
    """From numbers, or from text such as "22:5", which takes in both ends and may pass midnight."""
    hours = set[int]()
    for each in _several(given):
        match = re.fullmatch(r"(\d\d?)(?: ?[:-] ?([1-9]\d?|0))?", tidy(str(each)))
        if not match or max(first := int(match[1]), last := int(match[2] or first)) > 23:
            raise ValueError(f"give hours from 0 to 23, as a list or as FIRST:LAST, such as 22:5, not {each!r:.30}")
        hours |= {(first + step) % 24 for step in range((last - first) % 24 + 1)}
    return tuple(sorted(hours))


def stretches(hours: Sequence[int]) -> str:
    """As a clock shows them, such as 22:00–5:59."""
    firsts = [hour for hour in hours if (hour - 1) % 24 not in hours] or [0]
    lasts = [
        next((hour % 24 for hour in range(first, first + 24) if (hour + 1) % 24 not in hours), 23) for first in firsts
    ]
    return " or ".join(f"{first}:00–{last}:59" for first, last in zip(firsts, lasts, strict=True))


def listed_weekdays(given: Any) -> tuple[int, ...]:
    days = set[int]()
    for name in (fold(str(each)) for each in _several(given)):
        if name not in _DAYS and name not in map(str, range(7)):
            others = "give names, weekend, workdays, or numbers from 0 for Monday to 6"
            raise ValueError(f"there is no day {name!r:.30}; {nearest(name, _DAYS, others)}")
        days |= set(_DAYS.get(name) or [int(name)])
    return tuple(sorted(days))


def _several(given: Any) -> Iterable[Any]:
    if isinstance(given, str):
        return given.split(",")
    return () if given is None else given if isinstance(given, Iterable) else [given]


def _as_text(period: Any) -> str:
    if isinstance(period, list | tuple):
        return ":".join(map(_as_text, period))
    return f"{period:%Y-%m-%d}" if isinstance(period, date) else tidy(str(period))


def _dates(period: str) -> tuple[date, date]:
    try:
        return dates_of(period)
    except ValueError as error:
        raise ValueError(f"{period!r:.60} is no period; {error}") from None


def _cut(text: str) -> Iterator[str]:
    whole, _, step = text.partition(" by ")
    first, last = _dates(whole)
    if not step:
        yield whole
        return
    if (months := _MONTHS_IN.get(fold(step))) is None:
        raise ValueError(f"periods cannot be cut by {step!r:.30}; {nearest(step, _MONTHS_IN)}")
    while first <= last:
        year, month = divmod((12 * first.year + first.month - 1) // months * months + months, 12)
        end = min(date(year, month + 1, 1) - timedelta(1), last)
        yield _shortest(first, end)
        first = end + timedelta(1)


def _shortest(first: date, last: date) -> str:
    ends = (dict.fromkeys(day.isoformat()[:length] for day in (first, last)) for length in (4, 7, 10))
    return next(name for name in map(":".join, ends) if _dates(name) == (first, last))
