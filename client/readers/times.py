"""The times of one file. The order of day and month is settled at its end, from all of its dates."""

from array import array
from collections.abc import Sequence
from datetime import UTC, date, timedelta, tzinfo
from functools import cache
from itertools import pairwise

import numpy as np

from fedmoji.client.history import DAY
from fedmoji.client.read_options import DATE_ORDERS, ReadOptions
from fedmoji.client.readers.file import Source
from fedmoji.client.readers.moments import CLOCK, END, EPOCH, Moment, parse, parse_alike
from fedmoji.client.readers.spelling import Day, Unreadable
from fedmoji.common.arrays import Integers, Mask

_QUARTER_HOUR = 900
_BLOCK = 1 << 20


class Times:
    def __init__(self, source: Source, options: ReadOptions, unit: str = "line", epoch: str | None = "unix") -> None:
        self._source, self._options, self._unit, self._epoch = source, options, unit, epoch
        self._kind, self._milliseconds = array("i"), array("q")
        self._days: dict[Day, int] = {}  # the kind of each written date, after the two that need none
        self._first_line: dict[Day, int] = {}

    def add(self, time: object, line: int) -> None:
        try:
            self._append(time if isinstance(time, tuple) else parse(str(time or ""), self._epoch), line)
        except Unreadable as problem:
            raise self._source.error(f"{problem}; {problem.way_out}", line, self._unit) from None

    def extend(self, cells: Sequence[str], lines: Sequence[int]) -> dict[int, str]:
        """Adds the times that can be read, and says what is wrong with each of the others."""
        if alike := parse_alike(cells, self._epoch):
            self._kind.extend(array("i", alike[:1]) * len(cells))
            self._milliseconds.frombytes(alike[1].tobytes())
            return {}
        problems = {}
        for at, cell in enumerate(cells):
            try:
                self._append(parse(cell, self._epoch), lines[at])
            except Unreadable as problem:
                undated = "the time has no date; name the column of dates with `date_column=NAME`"
                problems[at] = undated if CLOCK.fullmatch(cell) and ":" in cell else f"{problem}; {problem.way_out}"
        return problems

    def _append(self, moment: Moment, line: int) -> None:
        day, milliseconds = moment
        if isinstance(day, Day) and day not in self._days:
            self._days[day] = len(self._days) + 2
            self.note(day, line)
        self._kind.append(day if isinstance(day, int) else self._days[day])
        self._milliseconds.append(milliseconds)

    def note(self, day: Day, line: int) -> None:
        """Takes a date that is no message's. It may rule out an order, but it need not be in sequence."""
        self._first_line.setdefault(day, line)

    def unix(self, in_order: bool = False) -> tuple[Integers, Integers]:
        """All times as Unix seconds, and their milliseconds. `in_order` says that the file runs forward in time."""
        order = self._order(in_order)
        dates = [day.readings[0][1] if day.fixed else dict(day.readings)[order] for day in self._days]
        start = np.array([0, 0, *((found - EPOCH.date()).days * DAY for found in dates)])
        kind = np.asarray(self._kind)
        time = start[kind]
        time += np.asarray(self._milliseconds) // 1000
        if (zone := self._options.zone) is not UTC:
            wall = np.array([False, True, *(not day.zoned for day in self._days)])[kind]
            _to_utc(time, wall, zone, in_order)
        if len(time) and not (time.min() >= 0 and time.max() < END):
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


def _to_utc(time: Integers, wall: Mask, zone: tzinfo, in_order: bool) -> None:
    """Converts, in place, the times that are on the clock of `zone`."""

    @cache
    def offsets(step: int) -> tuple[int, int]:
        clock = EPOCH + timedelta(seconds=step * _QUARTER_HOUR)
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
