"""Takes apart a time as some locale writes it, leaving open which number is the day."""

import re
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from fedmoji.client.readers.names import BIDI_MARKS
from fedmoji.client.readers.time_words import meaning, words_of

_LONGEST = 100
_CLOCKS = (
    re.compile(r"(?<!\d)(\d\d?)[:：](\d\d)(?:[:：](\d\d)(?:[.,]\d+)?)?(?!\d)"),
    re.compile(r"(?<=[\sT,])(\d\d?)(?:\.| ?h ?)(\d\d)(?:(?:\.| min )(\d\d)(?: s)?)?(?=\D*$)"),
    re.compile(r"(?<!\d)(\d\d?)[時时点시] ?(\d\d?)[分분](?: ?(\d\d?)[秒초])?"),
    re.compile(r"^(\d\d?)\.(\d\d)(?:\.(\d\d))?(?=,? \d+[./-]\d)"),
    re.compile(r"(?<=\s)(\d\d?)()()(?=\s?[ap]\.?m\.?$)", re.IGNORECASE),
)
_OFFSET = re.compile(
    r"(?:\s*(?:UTC|GMT|Z))?\s*([+−-])(\d\d?)(?::?([0-5]\d))?(?![\d./-])(?:\s*\(.*\)|\s*\[.*\]| [A-Z]{3,4}$)?"
    r"|\s*(?:UTC|GMT|Z)\b"
)
_ZONE_NAME = re.compile(r"\b(?!SAT|OCT|OKT|SEPT)[A-Z]{2,3}T\b")
_EAST_ASIAN = re.compile(r"[\u4e00-\u9fff\uac00-\ud7a3]|\d\. \d+\. \d+\.")
_BUDDHIST_ERA, _MINGUO_ERA = 543, -1911


class Unreadable(Exception):
    """Says what is wrong with a time without quoting it: a shifted column may hold a message."""

    def __init__(self, problem: str = "the time cannot be read", way_out: str = "") -> None:
        super().__init__(problem)
        self.way_out = way_out or "write it like 2024-03-14T21:05:00"


class Day(NamedTuple):
    """A written date."""

    numbers: tuple[str, ...]
    readings: tuple[tuple[str, date], ...]  # the date under each order that makes it one
    fixed: bool  # a month's name or a leading full year settles the order
    zoned: bool  # its times came with an offset from UTC
    east_asian: bool  # written as where the year comes first


def spelled(text: str) -> tuple[Day, int]:
    """The date, and the seconds from its start."""
    if len(text) > _LONGEST:
        raise Unreadable
    text = BIDI_MARKS.sub("", text)
    for pattern in _CLOCKS:
        if clock := pattern.search(text):
            break
    else:
        return _around_clock(text, "")[0], 0
    day, hours, offset = _around_clock(text[: clock.start()], text[clock.end() :])
    hour, minute, second = int(clock[1]), int(clock[2] or 0), int(clock[3] or 0)
    if hours and hour <= 12:
        fitting = hours & {hour % 12, hour % 12 + 12} or {hour % 12 + known // 12 * 12 for known in hours}
        if len(fitting) != 1:
            raise Unreadable("the time could be before or after noon")
        (hour,) = fitting
    if minute > 59 or second > 60 or (hour, minute, second) > (24, 0, 0):
        raise Unreadable("there is no such time of day")
    return day, hour * 3600 + minute * 60 + second - offset


@lru_cache(maxsize=1 << 14)
def _around_clock(before: str, after: str) -> tuple[Day, frozenset[int] | None, int]:
    offset = 0
    if zone := next((z for z in _OFFSET.finditer(after) if not re.search(r"\d", after[: z.start()])), None):
        after = f"{after[: zone.start()]} {after[zone.end() :]}"
        if zone[1]:
            offset = (int(zone[2]) * 3600 + int(zone[3] or 0) * 60) * (1 if zone[1] == "+" else -1)
    if _ZONE_NAME.search(after) or abs(offset) > 18 * 3600:
        raise Unreadable("the time zone is unknown or, as an abbreviation, ambiguous")

    text = f"{before} {after}"
    numbers = tuple(re.findall(r"\d+", text))
    if len(numbers) not in (2, 3) or max(map(len, numbers)) > 4:
        raise Unreadable
    words = meaning(words_of(text), needs_month=len(numbers) == 2)
    if words is None:
        raise Unreadable
    if len(words.months) > 1:
        raise Unreadable("the month's name means different months in different languages")

    first, last = numbers[0], numbers[-1]
    if words.months:
        month = str(min(words.months))
        orders = {"ymd": (first, month, last)} if len(first) > 2 else {"dmy": (last, month, first)}
    else:
        orders = {"ymd": (first, numbers[1], last)}
        if len(first) <= 2:
            orders |= {"dmy": (last, numbers[1], first), "mdy": (last, first, numbers[1])}
    readings = tuple((order, found) for order, parts in orders.items() if (found := _date(*parts)))
    if not readings:
        raise Unreadable("there is no such date in the Gregorian, Buddhist or Persian calendar since 1970")
    day = Day(numbers, readings, len(orders) == 1, bool(zone), bool(_EAST_ASIAN.search(text)))
    return day, words.hours, offset


def _date(written_year: str, written_month: str, written_day: str) -> date | None:
    year, month, day = int(written_year), int(written_month), int(written_day)
    if len(written_year) == 2:
        # Thai phones write 2024 as 67, and no message comes from 1967 or 2067.
        year += 2000 if year < 52 else 2500 if year < 90 else 1900
    if 1370 <= year < 1425:
        return _persian(year, month, day)
    year -= _BUDDHIST_ERA if year > 2500 else _MINGUO_ERA if 100 <= year < 150 else 0
    try:
        return date(year, month, day) if 1970 <= year <= 2106 else None
    except ValueError:
        return None


def _persian(year: int, month: int, day: int) -> date | None:
    """Six months of 31 days, then months of 30; 8 years in 33 are leap years."""

    def new_year(year: int) -> date:
        return date(622, 3, 21) + timedelta(365 * (year - 1) + (8 * year + 21) // 33)

    if not (1 <= month <= 12 and 1 <= day <= (31 if month <= 6 else 30)):
        return None
    found = new_year(year) + timedelta(30 * (month - 1) + min(month - 1, 6) + day - 1)
    return found if found < new_year(year + 1) else None
