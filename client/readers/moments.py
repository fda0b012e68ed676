"""One time as a table or an app writes it: ISO 8601, a number, or a locale's spelling."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import numpy as np

from fedmoji.client.history import DAY
from fedmoji.client.readers.spelling import EPOCH, Day, Moment, Unreadable, spelled
from fedmoji.common.arrays import Integers

END = 2**32
_APPLE_EPOCH = 978_307_200
_SPREADSHEET_EPOCH = 25_569
_UTC_EPOCH, _MILLISECOND = EPOCH.replace(tzinfo=UTC), timedelta(milliseconds=1)
_UNIX, _WALL = Day(0, 0, 0, zoned=True), Day(0, 0, 0, zoned=False)
_NUMBER = re.compile(r"(\d{1,20})(?:[.,](\d*))?(?:[eE]\+?(\d\d?))?", re.ASCII)
_GROUPED = re.compile(r"\d{1,3}([,. '\u00a0\u202f])\d{3}(?:\1\d{3}){2,5}", re.ASCII)
# `fromisoformat` is so lenient that it would misread some Unix times and "21.05".
_ISO = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d:.*)|((?:19|20)\d\d[01]\d[0-3]\d)(?:T?(\d{4}(?:\d\d)?(?:Z|[+-]\d{4})?))?")
_AS_ZEROS = bytes.maketrans(b"123456789T", b"000000000 ")
_USUAL = re.compile(rb"(0000-00-00 00:00(?::00(?:\.0{1,9})?)?)(Z|\+00:00|)|(0{10}|0{13})(?:000){0,2}")


Alike = tuple[Day, Integers]  # times that count from one day, in milliseconds


def parse_alike(cells: Sequence[str], epoch: str | None) -> Alike | None:
    """Many times at once, if all are written alike in one of the usual ways. It gives just what `parse` gives."""
    return parse_lines("\n".join([*cells, ""]).encode(errors="replace"), len(cells), epoch)


def since_1970(milliseconds: Integers, zoned: bool) -> Alike | None:
    """None if one of them is out of range."""
    return (
        (_UNIX if zoned else _WALL, milliseconds)
        if milliseconds.min() >= 0 and milliseconds.max() < END * 1000
        else None
    )


def parse_lines(joined: bytes, count: int, epoch: str | None) -> Alike | None:
    """The same, for so many times that each end in a line break."""
    shapes = joined.translate(_AS_ZEROS)
    usual = _USUAL.match(shapes)
    if not usual or shapes != (usual[0] + b"\n") * count or (usual[3] and epoch == "apple"):
        return None
    width = min(len(usual[0]), 13) if usual[3] else len(usual[1])
    starts = np.ndarray(count, f"S{width}", joined, strides=len(usual[0]) + 1)
    with suppress(ValueError):
        found = starts.astype(np.int64) * 10 ** (13 - width) if usual[3] else starts.astype("M8[ms]").view(np.int64)
        if found.min() >= 10**12 if usual[3] else not usual[2] or joined.count(usual[2] + b"\n") == count:
            return since_1970(found, bool(usual[2] or usual[3]))
    return None


def parse(text: str, epoch: str | None) -> Moment:
    if not (text := text.strip()):
        raise Unreadable("the time is missing")
    if len(text) in (10, 13) and text.isdecimal() and "1" <= text < "4" and epoch != "apple":
        return _UNIX, int(text.ljust(13, "0"))  # most apps' times, which are spared the tests below
    if iso := _ISO.fullmatch(text):
        try:
            moment = datetime.fromisoformat(text if iso[1] else f"{iso[3]}T{iso[4] or '00'}")
        except ValueError:
            return spelled(text)
        if not 1970 <= moment.year <= 2106:
            raise Unreadable("the time is before 1970 or after 2105")
        day, epoch_day = (_UNIX, _UTC_EPOCH) if moment.tzinfo else (_WALL, EPOCH)
        return day, (moment - epoch_day) // _MILLISECOND
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    if number := _NUMBER.fullmatch(text):
        return _of_number(number[1], number[2] or "", number[3], epoch)
    return spelled(text)


def seconds(time: object) -> int:
    """One time as Unix seconds, for a rough look at it, with no zone and in any order. 0 if it cannot be read."""
    try:
        day, milliseconds = parse(str(time), "unix")
    except Unreadable:
        return 0
    return (day.dmy or day.mdy or day.ymd or 0) * DAY + milliseconds // 1000


def _of_number(whole: str, fraction: str, exponent: str | None, epoch: str | None) -> Moment:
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
