"""The times of one file. The order of day and month is settled at its end, from all of its dates."""

import re
from array import array
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from fedmoji.client.history import DAY
from fedmoji.client.read_options import DATE_ORDERS, ReadOptions
from fedmoji.client.readers.file import Source
from fedmoji.client.readers.spelling import Day, Unreadable, spelled
from fedmoji.common.arrays import Integers, Mask

_EPOCH = datetime(1970, 1, 1)
_END = 2**32
_APPLE_EPOCH = 978_307_200
_SPREADSHEET_EPOCH = 25_569
_QUARTER_HOUR = 900
_BLOCK = 1 << 20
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
# The first two kinds of time need no date; kind 2 + n counts from the start of the nth written date.
_UNIX, _WALL = 0, 1


class Times:
    def __init__(self, source: Source, options: ReadOptions, unit: str = "line", epoch: str | None = "unix") -> None:
        self._source, self._options, self._unit, self._epoch = source, options, unit, epoch
        self._kind, self._milliseconds = array("i"), array("q")
        self._days: dict[Day, int] = {}  # the kind of each date
        self._first_line: dict[Day, int] = {}

    def add(self, value: object, line: int) -> None:
        """Takes ISO 8601, a Unix time, a spreadsheet's day number or a locale's spelling."""
        try:
            self.add_parsed(*_parse(str(value or ""), self._epoch), line)
        except Unreadable as problem:
            raise self._source.error(f"{problem}; {problem.way_out}", line, self._unit) from None

    def extend(self, cells: Sequence[str], lines: Sequence[int]) -> dict[int, str]:
        """Adds the times that can be read, and says what is wrong with each of the others."""
        if alike := _parse_alike(cells, self._epoch):
            self._kind.extend(array("i", alike[:1]) * len(cells))
            self._milliseconds.frombytes(alike[1].tobytes())
            return {}
        problems = {}
        for at, cell in enumerate(cells):
            try:
                self.add_parsed(*_parse(cell, self._epoch), lines[at])
            except Unreadable as problem:
                undated = "the time has no date; name the column of dates with `date_column=NAME`"
                problems[at] = undated if CLOCK.fullmatch(cell) and ":" in cell else f"{problem}; {problem.way_out}"
        return problems

    def add_parsed(self, day: Day | int, milliseconds: int, line: int) -> None:
        if isinstance(day, Day):
            self.note(day, line)
            day = self._days.setdefault(day, len(self._days) + 2)
        self._kind.append(day)
        self._milliseconds.append(milliseconds)

    def note(self, day: Day, line: int) -> None:
        """Takes a date that is no message's. It may rule out an order, but it need not be in sequence."""
        self._first_line.setdefault(day, line)

    def unix(self, in_order: bool = False) -> tuple[Integers, Integers]:
        """All times as Unix seconds, and their milliseconds. `in_order` says that the file runs forward in time."""
        order = self._order(in_order)
        dates = [day.readings[0][1] if day.fixed else dict(day.readings)[order] for day in self._days]
        start = np.array([0, 0, *((found - _EPOCH.date()).days * DAY for found in dates)])
        kind = np.asarray(self._kind)
        time = start[kind]
        time += np.asarray(self._milliseconds) // 1000
        if (zone := self._options.zone) is not UTC:
            wall = np.array([False, True, *(not day.zoned for day in self._days)])[kind]
            _to_utc(time, wall, zone, in_order)
        if len(time) and not (time.min() >= 0 and time.max() < _END):
            raise self._source.error("a time is before 1970 or after 2105; correct it, or remove that message")
        return time.astype(np.uint32), (np.asarray(self._milliseconds) % 1000).astype(np.uint16)

    def _order(self, in_order: bool) -> str:
        days = [day for day in self._days if not day.fixed]
        given = self._options.date_order
        if not days:
            return "ymd"
        orders = set(DATE_ORDERS)
        written = [day for day in self._first_line if not day.fixed]
        for day in written:
            orders &= dict(day.readings).keys()
            # In a folder of chats, the option is for those that need it: others may come from other phones.
            if given and given not in dict(day.readings) and not (in_order and self._source.place):
                raise self._about(day, f"is no date under `date_order={given}`; give the order of the file")
            if not orders:
                raise self._about(day, "is not in the order of the dates above it; write all dates one way")
        if given in orders:
            return given

        dates = {order: [dict(day.readings)[order] for day in days] for order in sorted(orders)}
        if in_order:
            dates = {order: found for order, found in dates.items() if _ascend(found)} or dates
        # 14/03/24 is also a day in 2014. That reading counts only where something speaks for it.
        first, last = (len({int(day.numbers[place]) for day in written}) for place in (0, -1))
        if len(dates) > 1 and last <= first and not days[0].east_asian:
            dates.pop("ymd", None)
        # The rows of a table are many people's, and one odd date must not turn the others round.
        if not in_order and list(dates) == ["ymd"]:
            day = next(day for day in days if len(day.readings) == 1 or day is days[-1])
            raise self._about(day, "seems to have the year in front; if all dates do, give `date_order=ymd`")
        for day, readings in zip(days, zip(*dates.values(), strict=True), strict=True):
            if len(set(readings)) > 1:
                choices = " or ".join(
                    f"`date_order={order}` ({found.day} {found:%B %Y})"
                    for order, found in zip(dates, readings, strict=True)
                )
                raise self._about(day, f"can be read in more than one way; give {choices}")
        return next(iter(dates))

    def _about(self, day: Day, problem: str) -> Exception:
        return self._source.error(f"the date {'/'.join(day.numbers)} {problem}", self._first_line[day], self._unit)


def _ascend(dates: list[date]) -> bool:
    return all(earlier <= later for earlier, later in pairwise(dates))


def roughly(value: object) -> int:
    """One time as Unix seconds, where no zone or order of day and month is in doubt. 0 if it cannot be read."""
    try:
        day, milliseconds = _parse(str(value), "unix")
    except Unreadable:
        return 0
    return milliseconds // 1000 + (0 if isinstance(day, int) else (day.readings[0][1] - _EPOCH.date()).days * DAY)


def dated(day: str, time: str) -> str:
    """One time from a table's two columns. A time that has a date of its own keeps it."""
    clock = CLOCK.fullmatch(time)
    return f"{_with_dashes(day)} {clock[1]}".lstrip() if clock else time


@lru_cache(maxsize=4096)
def _with_dashes(day: str) -> str:
    return re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", _MIDNIGHT.sub("", day.strip()))


def _parse_alike(cells: Sequence[str], epoch: str | None) -> tuple[int, Integers] | None:
    """Many times at once, if all are written alike in one of the usual ways. It gives just what `_parse` gives."""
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
    return (kind, milliseconds) if earliest <= milliseconds.min() and milliseconds.max() < _END * 1000 else None


def _parse(text: str, epoch: str | None) -> tuple[Day | int, int]:
    """The written date or else the kind of time, and the milliseconds from its start."""
    text = text.strip()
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
    elapsed = moment - _EPOCH
    return _WALL, (elapsed.days * DAY + elapsed.seconds) * 1000 + moment.microsecond // 1000


def _of_number(whole: str, fraction: str, exponent: str | None, epoch: str | None) -> tuple[int, int]:
    if exponent and len(whole + fraction) < 10:
        raise Unreadable("the time has lost digits, to scientific notation or to a 32-bit number")
    number = float(f"{whole}.{fraction}e{exponent or 0}") if fraction or exponent else int(whole)
    # From 1973 to 2106, seconds, milliseconds, microseconds and nanoseconds cannot be confused.
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**8 * per_second <= number < _END * per_second:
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


def _to_utc(time: Integers, wall: Mask, zone: tzinfo, in_order: bool) -> None:
    """Converts, in place, the times that are on the clock of `zone`."""

    @cache
    def offsets(step: int) -> tuple[int, int]:
        clock = _EPOCH + timedelta(seconds=step * _QUARTER_HOUR)
        first, second = (int(clock.replace(tzinfo=zone, fold=fold).timestamp()) for fold in (0, 1))
        return first - step * _QUARTER_HOUR, second - first

    for start in range(0, len(time), _BLOCK):
        messages = start + np.flatnonzero(wall[start : start + _BLOCK])
        steps, step_of = np.unique(time[messages] // _QUARTER_HOUR, return_inverse=True)
        shift, repeat = np.array(list(map(offsets, steps.tolist())), np.int64).reshape(-1, 2)[step_of].T
        time[messages] += shift
        if in_order:
            # When summer time ends an hour comes twice, and a step back in a chat marks the second.
            for message, length in zip(messages[repeat > 0], repeat[repeat > 0], strict=True):
                if message and time[message] < time[message - 1]:
                    time[message] += length
