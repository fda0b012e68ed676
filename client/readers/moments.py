"""One time as a table or an app writes it: ISO 8601, a number, or a locale's spelling."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

import numpy as np

from fedmoji.client.history import DAY
from fedmoji.client.readers.spelling import Day, Unreadable, spelled
from fedmoji.common.arrays import Integers

EPOCH = datetime(1970, 1, 1)
END = 2**32
_APPLE_EPOCH = 978_307_200
_SPREADSHEET_EPOCH = 25_569
_NUMBER = re.compile(r"(\d{1,20})(?:[.,](\d*))?(?:[eE]\+?(\d\d?))?", re.ASCII)
_GROUPED = re.compile(r"\d{1,3}([,. '\u00a0\u202f])\d{3}(?:\1\d{3}){2,5}", re.ASCII)
_COMPACT = re.compile(r"((?:19|20)\d\d[01]\d[0-3]\d)(?:T?(\d{4}(?:\d\d)?(?:Z|[+-]\d{4})?))?", re.ASCII)
# A clock, perhaps on the day that Excel or pandas gives to a time without one.
CLOCK = re.compile(
    r"(?:1899-12-3[01][T ]|1900-01-01[T ])?"
    r"(\D{0,15}\d\d?(?:[^\d/-]{1,3}\d\d(?:[^\d/-]{1,3}\d\d(?:[.,]\d+)?)?)?\D{0,15}?(?:[+-]\d\d(?::?\d\d)?)?)"
)
_MIDNIGHT = re.compile(r"[T ]00?:00(:00(\.00\d*)?)?$")
_AS_ZEROS = bytes.maketrans(b"123456789T", b"000000000 ")
_ISO_SHAPE = re.compile(rb"0000-00-00 00:00(?::00(?:\.0{1,9})?)?(Z|\+00:00|)")
# Two kinds of time need no date: those since 1970 in UTC, and on the writer's clock.
_UNIX, _WALL = 0, 1

Moment = tuple[Day | int, int]  # the written date or else the kind of time, and the milliseconds from its start


def roughly(value: object) -> int:
    """One time as Unix seconds, where no zone or order of day and month is in doubt. 0 if it cannot be read."""
    try:
        day, milliseconds = parse(str(value), "unix")
    except Unreadable:
        return 0
    return milliseconds // 1000 + (0 if isinstance(day, int) else (day.readings[0][1] - EPOCH.date()).days * DAY)


def dated(day: str, time: str) -> str:
    """One time from a table's two columns. A time that has a date of its own keeps it."""
    clock = CLOCK.fullmatch(time)
    return f"{_with_dashes(day)} {clock[1]}".lstrip() if clock else time


@lru_cache(maxsize=4096)
def _with_dashes(day: str) -> str:
    if re.fullmatch(r"[3-6]\d{4}", day.strip()):
        return f"{EPOCH + timedelta(int(day) - _SPREADSHEET_EPOCH):%Y-%m-%d}"
    return re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", _MIDNIGHT.sub("", day.strip()))


def parse_alike(cells: Sequence[str], epoch: str | None) -> tuple[int, Integers] | None:
    """Many times at once, if all are written alike in one of the usual ways. It gives just what `parse` gives."""
    joined = "\n".join([*cells, ""]).encode(errors="replace")
    shapes = joined.translate(_AS_ZEROS)
    shape = shapes.partition(b"\n")[0]
    if not cells or shapes != (shape + b"\n") * len(cells):
        return None
    rows = np.frombuffer(joined, np.uint8).reshape(len(cells), -1)

    def leading(count: int) -> Any:
        return np.ascontiguousarray(rows[:, :count]).view(f"S{count}").ravel()

    if shape.isdigit() and len(shape) in (10, 13, 16, 19) and epoch != "apple":
        digits = min(len(shape), 13)
        kind, milliseconds = _UNIX, leading(digits).astype(np.int64) * 10 ** (13 - digits)
        earliest = 10**12
    elif (iso := _ISO_SHAPE.fullmatch(shape)) and joined.count(iso[1] + b"\n") == len(cells):
        try:
            milliseconds = leading(iso.start(1)).astype("datetime64[ms]").view(np.int64)
        except ValueError:
            return None
        kind, earliest = _UNIX if iso[1] else _WALL, 0
    else:
        return None
    return (kind, milliseconds) if earliest <= milliseconds.min() and milliseconds.max() < END * 1000 else None


def parse(text: str, epoch: str | None) -> Moment:
    text = text.strip()
    if len(text) in (10, 13) and text.isdecimal() and "1" <= text < "4" and epoch != "apple":
        return _UNIX, int(text.ljust(13, "0"))
    # `fromisoformat` is fast, but so lenient that it would misread some Unix times and "21.05".
    if text[4:5] == "-" and text[10:14:3] in ("T:", " :"):
        try:
            return _of_datetime(datetime.fromisoformat(text))
        except (ValueError, Unreadable):
            pass
    if not text:
        raise Unreadable("the time is missing")
    if compact := _COMPACT.fullmatch(text):
        try:
            return _of_datetime(datetime.fromisoformat(f"{compact[1]}T{compact[2] or '00'}"))
        except ValueError:
            raise Unreadable from None
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    if number := _NUMBER.fullmatch(text):
        return _of_number(number[1], number[2] or "", number[3], epoch)
    day, seconds = spelled(text)
    return day, seconds * 1000


def _of_datetime(moment: datetime) -> tuple[int, int]:
    if not 1970 <= moment.year <= 2106:
        raise Unreadable("the time is before 1970 or after 2105")
    if moment.tzinfo:
        return _UNIX, int(moment.timestamp()) * 1000 + moment.microsecond // 1000
    elapsed = moment - EPOCH
    return _WALL, (elapsed.days * DAY + elapsed.seconds) * 1000 + moment.microsecond // 1000


def _of_number(whole: str, fraction: str, exponent: str | None, epoch: str | None) -> tuple[int, int]:
    if exponent and len(whole + fraction) < 10:
        raise Unreadable("the time has lost digits, to scientific notation or to a 32-bit number")
    number = float(f"{whole}.{fraction}e{exponent or 0}") if fraction or exponent else int(whole)
    # From 1973 to 2106, seconds, milliseconds, microseconds and nanoseconds cannot be confused.
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**8 * per_second <= number < END * per_second:
            # No one number can tell 2025 on an iPhone from 1994, and other rows are other people's.
            if epoch is None and number < 10**9 * per_second:
                raise Unreadable(
                    "the time is a number that may count from 2001, as on an iPhone or a Mac, or from 1970",
                    "give `epoch=apple` or `epoch=unix`",
                )
            # A float may fall just short of a whole millisecond.
            exact = number * 1000 // per_second if isinstance(number, int) else round(number * 1000 / per_second, 2)
            return _UNIX, int(exact) + 1000 * _APPLE_EPOCH * (epoch == "apple")
    if 32_874 <= number < 73_051:  # 1990 to 2099
        return _WALL, round((number - _SPREADSHEET_EPOCH) * DAY) * 1000
    raise Unreadable("the time is a number, but no Unix time from 1973 to 2105")
