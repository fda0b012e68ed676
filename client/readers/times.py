"""The times of one file. The order of day and month is settled at its end, from all of its dates."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, timedelta, tzinfo
from itertools import count

import numpy as np

from fedmoji.client.history import DAY
from fedmoji.client.read_options import DATE_ORDERS, ReadOptions
from fedmoji.client.readers.file import Source
from fedmoji.client.readers.moments import END, Alike, parse, parse_alike
from fedmoji.client.readers.spelling import EPOCH, Day, Unreadable
from fedmoji.client.readers.stamps import Stamps, distinct
from fedmoji.common.arrays import Integers, Mask

_QUARTER_HOUR = 900


class Times:
    def __init__(self, source: Source, options: ReadOptions, epoch: str | None) -> None:
        self._source, self._options, self._epoch = source, options, epoch
        self._days: dict[Day, int] = defaultdict(count().__next__)
        self._day, self._milliseconds = array("i"), array("q")
        self.first_line: dict[Day, int] = {}  # also of dates that are no message's, as they may rule out an order

    def add(self, time: object, line: int) -> None:
        """A time as it is written, or a `Moment`."""
        try:
            day, milliseconds = time if isinstance(time, tuple) else parse(str(time or ""), self._epoch)
        except Unreadable as problem:
            raise self._source.error(str(problem), line) from None
        if (number := self._days.get(day)) is None:
            number = self._days[day]
            self.first_line.setdefault(day, line)
        self._day.append(number)
        self._milliseconds.append(milliseconds)

    def add_alike(self, alike: Alike) -> None:
        day, milliseconds = alike
        self._day.extend(array("i", [self._days[day]]) * len(milliseconds))
        self._milliseconds.frombytes(milliseconds.tobytes())

    def add_stamps(self, stamps: Stamps, which: Integers, lines: Integers, are_messages: Mask) -> None:
        """Some of the stamps. Those of no message only show how dates are written."""
        days = stamps.day[which]
        for at in np.sort(np.unique(days, return_index=True)[1]).tolist():
            self.first_line.setdefault(stamps.days[days[at]], int(lines[at]))
        used, day = distinct(days[are_messages].tolist())
        self._day.frombytes(np.array([self._days[stamps.days[each]] for each in used], np.intc)[day].tobytes())
        self._milliseconds.frombytes(stamps.milliseconds[which[are_messages]].tobytes())

    def extend(self, cells: Sequence[str], lines: Sequence[int]) -> dict[int, str]:
        """Adds the times that can be read, and says what is wrong with each of the others."""
        problems = {}
        if alike := parse_alike(cells, self._epoch):
            self.add_alike(alike)
        for at, cell in enumerate(() if alike else cells):
            try:
                self.add(parse(cell, self._epoch), lines[at])
            except Unreadable as problem:
                problems[at] = str(problem)
        return problems

    def unix(self, in_order: bool = False) -> tuple[Integers, Integers]:
        """All times as Unix seconds, and their milliseconds. `in_order` says that the file runs forward in time."""
        order, days, milliseconds = self._order(in_order), np.asarray(self._day), np.asarray(self._milliseconds)
        time = np.array([getattr(day, order) * DAY for day in self._days], np.int64)[days]
        time += milliseconds // 1000
        if (zone := self._options.zone) is not UTC:
            _to_utc(time, np.array([not day.zoned for day in self._days], bool)[days], zone, in_order)
        if len(time) and not (time.min() >= 0 and time.max() < END):
            raise self._source.error("a time is before 1970 or after 2105; correct it, or remove that message")
        return time.astype(np.uint32), (milliseconds % 1000).astype(np.uint16)

    def _order(self, in_order: bool) -> str:
        days, written = ([day for day in some if day.numbers] for some in (self._days, self.first_line))
        given, orders = self._options.date_order, list(DATE_ORDERS)
        for day in written if days else ():
            orders = [order for order in orders if getattr(day, order) is not None]
            # In a folder of chats, the option is for those that need it: others may come from other phones.
            if given and given not in orders and not (in_order and self._source.place):
                raise self._about(day, f"is no date under `date_order={given}`; give the order of the file")
            if not orders:
                raise self._about(day, "is not in the order of the dates above it; write all dates one way")
        if given in orders or not days:
            return given or orders[0]

        if in_order:
            orders = [order for order in orders if (np.diff([getattr(d, order) for d in days]) >= 0).all()] or orders
        # 14/03/24 is also a day in 2014. That reading counts only where something speaks for it.
        first, last = (len({int(day.numbers[place]) for day in written}) for place in (0, -1))
        if last <= first and not days[0].east_asian:
            orders = [order for order in orders if order != "ymd"] or orders
        # The rows of a table are many people's, and one odd date must not turn the others round.
        if not in_order and orders == ["ymd"]:
            day = next((day for day in days if day.dmy is day.mdy is None), days[-1])
            raise self._about(day, "seems to have the year in front; if all dates do, give `date_order=ymd`")
        for day in days:
            dates = {order: EPOCH + timedelta(getattr(day, order)) for order in orders}
            if len(set(dates.values())) > 1:
                choices = (f"`date_order={order}` ({date.day} {date:%B %Y})" for order, date in dates.items())
                raise self._about(day, f"can be read in more than one way; give {' or '.join(choices)}")
        return orders[0]

    def _about(self, day: Day, problem: str) -> Exception:
        return self._source.error(f"the date {'/'.join(day.numbers)} {problem}", self.first_line[day])


def _to_utc(time: Integers, wall: Mask, zone: tzinfo, in_order: bool) -> None:
    """Converts, in place, the times that are on the clock of `zone`."""
    steps = np.unique(time[wall] // _QUARTER_HOUR) * _QUARTER_HOUR
    clocks = [EPOCH + timedelta(seconds=each) for each in steps.tolist()]
    first, second = (np.array([c.replace(tzinfo=zone, fold=fold).timestamp() for c in clocks], int) for fold in (0, 1))
    step = np.searchsorted(steps, time[wall], "right") - 1
    time[wall] += (first - steps)[step]
    # When summer time ends an hour comes twice, and a step back in a chat marks the second.
    for message, at in zip(np.flatnonzero(wall), step, strict=True) if in_order and any(second > first) else ():
        if message and time[message] < time[message - 1]:
            time[message] += max(second[at] - first[at], 0)
