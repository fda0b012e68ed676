"""Takes apart a time as some locale writes it, leaving open which number is the day."""

import re
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from fedmoji.client.readers.names import BIDI_MARKS
from fedmoji.client.readers.patterns import alternatives, pattern
from fedmoji.client.readers.time_words import meaning, words_of

EPOCH = datetime(1970, 1, 1)
_LONGEST, _EXAMPLE = 100, "2024-03-14T21:05:00"
_CLOCKS, _OFFSET = alternatives("clock"), pattern("offset")
_DIGITS = re.compile(r"\d+")
_BUDDHIST_ERA, _MINGUO_ERA = 543, -1911


class Unreadable(Exception):
    """Says what is wrong with a time without quoting it: a shifted column may hold a message."""

    def __init__(self, problem: str = "the time cannot be read", way_out: str = f"write it like {_EXAMPLE}") -> None:
        super().__init__(f"{problem}; {way_out}")
        self.problem = problem


class Day(NamedTuple):
    """A written date, or the day from which a number counts."""

    dmy: int | None  # the days since 1970, if it is a date in this order
    mdy: int | None
    ymd: int | None
    zoned: bool  # whether its times are in UTC, and not on the writer's clock
    numbers: tuple[str, ...] = ()  # as written, unless a month's name or a leading full year settles the order
    east_asian: bool = False  # written as where the year comes first


Moment = tuple[Day, int]  # with the milliseconds from the day's start


@lru_cache(maxsize=16)  # a table may have many rows in one minute
def spelled(text: str) -> Moment:
    if len(text) > _LONGEST:
        raise Unreadable
    text = BIDI_MARKS.sub("", text)
    if not (clock := clock_in(text)):
        return _around_clock(text, "")[0], 0
    day, hours, offset = _around_clock(text[: clock.start()], text[clock.end() :])
    hour, minute, second = int(clock["hour"]), int(clock["minute"] or 0), int(clock["second"] or 0)
    if hours and hour <= 12:
        fitting = hours & {hour % 12, hour % 12 + 12} or {hour % 12 + known // 12 * 12 for known in hours}
        if len(fitting) != 1:
            raise Unreadable("the time could be before or after noon")
        (hour,) = fitting
    if minute > 59 or second > 60 or (hour, minute, second) > (24, 0, 0):
        raise Unreadable("there is no such time of day")
    return day, 1000 * (hour * 3600 + minute * 60 + second - offset)


def clock_in(text: str) -> re.Match[str] | None:
    for spelling in _CLOCKS:
        if clock := spelling.search(text):
            return clock
    return None


@lru_cache(maxsize=1 << 14)
def _around_clock(before: str, after: str) -> tuple[Day, set[int], int]:
    offset = 0
    if zone := next((z for z in _OFFSET.finditer(after) if not re.search(r"\d", after[: z.start()])), None):
        after = f"{after[: zone.start()]} {after[zone.end() :]}"
        if zone["sign"]:
            offset = (int(zone["hour"]) * 3600 + int(zone["minute"] or 0) * 60) * (1 if zone["sign"] == "+" else -1)
    if pattern("zone_name").search(after) or abs(offset) > 18 * 3600:
        raise Unreadable("the time zone is unknown or, as an abbreviation, ambiguous")

    text = f"{before} {after}"
    numbers = tuple(_DIGITS.findall(text))
    found = meaning(words_of(_DIGITS.sub(" ", text)), len(numbers) == 2) if len(numbers) in (2, 3) else None
    if not found or max(map(len, numbers)) > 4:
        raise Unreadable
    months, hours = found
    if len(months) > 1:
        raise Unreadable("the month's name means different months in different languages")

    first, middle, last = numbers[0], str(min(months)) if months else numbers[1], numbers[-1]
    dates = _date(last, middle, first), _date(last, first, middle), _date(first, middle, last)
    if is_settled := bool(months) or len(first) > 2:
        dates = (dates[2 if len(first) > 2 else 0],) * 3
    if dates == (None,) * 3:
        raise Unreadable("there is no such date in the Gregorian, Buddhist or Persian calendar since 1970")
    written = () if is_settled else numbers
    return Day(*dates, bool(zone), written, bool(pattern("east_asian").search(text))), hours, offset


def _date(written_year: str, month: str, day: str) -> int | None:
    """The days since 1970."""
    year = int(written_year)
    if len(written_year) == 2:
        # Thai phones write 2024 as 67, and no message comes from 1967 or 2067.
        year += 2000 if year < 52 else 2500 if year < 90 else 1900
    year -= _BUDDHIST_ERA if year > 2500 else _MINGUO_ERA if 100 <= year < 150 else 0
    try:
        found = (_persian if 1370 <= year < 1425 else datetime)(year, int(month), int(day))
    except ValueError:
        return None
    return (found - EPOCH).days if 1970 <= found.year <= 2106 else None


def _persian(year: int, month: int, day: int) -> datetime:
    """Six months of 31 days, then months of 30; 8 years in 33 are leap years."""
    first, end = (365 * (each - 1) + (8 * each + 21) // 33 for each in (year, year + 1))
    days = first + 30 * (month - 1) + min(month - 1, 6) + day - 1
    if not (month >= 1 and 1 <= day <= (31 if month <= 6 else 30) and days < end):
        raise ValueError
    return datetime(622, 3, 21) + timedelta(days)
