"""A table's times, where the date and the clock may stand in two columns."""

from functools import lru_cache

import numpy as np

from fedmoji.client.history import DAY
from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers.moments import Alike, seconds
from fedmoji.client.readers.names import listed
from fedmoji.client.readers.patterns import pattern
from fedmoji.client.readers.tables.columns import Batch, column_name

_CLOCK = pattern("clock_cell")


def whole_times(batch: Batch, options: ReadOptions, is_first: bool) -> Alike | None:
    """The times at once, where `time_cells` would have nothing to add to them."""
    time = options.message_columns[1]
    alike = batch.times(time, options.epoch) if time == "time" or "time" not in batch.names else None
    return None if alike and is_first and not (alike[1] // 1000 % DAY).any() else alike


def time_cells(batch: Batch, options: ReadOptions, is_first: bool) -> list[str]:
    """A time that has both a date and a clock keeps them. Midnight must not stand in for a clock that the table has."""
    time, date = options.message_columns[1], column_name(options.date_column)
    cells = batch.column(time)
    if date != time and date in batch.names and any(map(_CLOCK.fullmatch, cells)):
        cells = list(map(_dated, batch.column(date), cells))
    if time != "time" and "time" in batch.names:
        pairs = zip(cells, batch.column("time"), strict=True)
        cells = [_dated(cell, clock) if is_clock(clock) and _is_day(cell) else cell for cell, clock in pairs]
    if is_first and any(cells) and all(map(_is_day, filter(None, cells))):
        for name in sorted(batch.names.keys() - {"", "time", *options.message_columns}):
            if batch.names[name] == 1 and is_clock(*filter(None, batch.column(name))):
                raise batch.wanted.source.error(
                    f"the column {listed([time])} has only dates, and {listed([name])} seems to have their times; "
                    f"give `date_column={listed([time])}` and `time_column={listed([name])}`, or remove that column"
                )
    return cells


def is_clock(*cells: str) -> bool:
    return bool(cells) and all(_CLOCK.fullmatch(cell) and pattern("plainly_a_clock").search(cell) for cell in cells)


def _is_day(cell: str) -> bool:
    return (time := seconds(cell)) > 0 and time % DAY == 0


def _dated(day: str, time: str) -> str:
    return f"{_written_out(day)} {clock['clock']}".lstrip() if (clock := _CLOCK.fullmatch(time)) else time


@lru_cache(maxsize=4096)
def _written_out(day: str) -> str:
    if day.strip().isdigit() and _is_day(day):
        return str(np.datetime64(seconds(day) // DAY, "D"))
    return pattern("midnight").sub("", day.strip())
