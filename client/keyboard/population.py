"""The population's tables, laid out for look-up."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fedmoji.client.counting import parted
from fedmoji.client.history import DAY
from fedmoji.common.arrays import Floats, Integers, Mask
from fedmoji.common.suggest_model import DATE_ROWS, IN_SEASON, THURSDAY, Layout, Tables
from fedmoji.common.vocabulary import EMOJI, INDEX

RARE = -1

# By day, over the 400 years after which the calendar repeats.
_MONTH = (np.arange(4800) % 12).repeat(
    np.diff(np.arange(4801).astype("datetime64[M]").astype("datetime64[D]")).astype(int)
)


@dataclass(frozen=True, eq=False)
class Population:
    """Each table has one more row and column, at index -1, that says nothing: for "not given", and for RARE."""

    layout: Layout
    emoji: tuple[str, ...]  # the frequent ones, which may be from another release, and then the vocabulary
    columns: Integers  # see `columns_of`
    shares: Floats
    lifts: dict[str, Floats]

    @classmethod
    def of(cls, tables: Tables) -> "Population":
        return cls(tables.layout, tables.layout.emoji + EMOJI, columns_of(tables.layout), *tables.with_rare())

    @cached_property
    def in_season(self) -> Mask:
        """By month and column."""
        return self.lifts["month"] > IN_SEASON

    @cached_property
    def excess(self) -> Floats:
        """What a row adds to each frequent emoji's share: after each emoji, in each month, and at each moment."""
        after, month, weekday, hour = (
            self.shares[:-1] * np.maximum(self.lifts[name][:, :-1] - 1, 0) for name in ("after", *DATE_ROWS)
        )
        return np.vstack([after, month, _by_moment(np.add, month, weekday, hour)])

    @cached_property
    def excess_sums(self) -> Floats:
        return np.asarray(self.excess.sum(axis=1))

    @cached_property
    def _timely(self) -> Floats:
        return _by_moment(np.multiply, *(self.lifts[name] for name in DATE_ROWS))

    def rows(self, last: Integers, opener: Integers, dates: dict[str, Integers]) -> Integers:
        """In `excess`: what goes with each of these columns, suits the date, and is in season with the opener."""
        last, opener = self._in_tables(last), self._in_tables(opener)
        months, nothing = len(self.lifts["after"]), len(self.layout.emoji)
        season = np.where(self.in_season[dates["month"], opener], months + dates["month"], nothing)
        return np.array([last, opener, months + len(self.lifts["month"]) + _moment(dates), season])

    def products(self, counts: Floats, columns: Integers, opener: Integers, dates: dict[str, Integers]) -> Floats:
        """Own counts weighted by popularity at this date, by the opener's row of the tables, and by the date alone."""
        columns, width = np.minimum(columns, len(self.layout.emoji)), len(self.shares)
        popular, with_opener, timely = products = np.empty((3, *counts.shape))
        np.multiply(counts, self._timely.take(columns + width * _moment(dates)[:, None]), out=timely)
        np.multiply(counts, self.lifts["after"].take(columns + width * self._in_tables(opener)[:, None]), with_opener)
        np.sqrt(timely * self.shares.take(columns), out=popular)
        return products

    def _in_tables(self, column: Integers) -> Integers:
        return np.where(column == RARE, len(self.layout.emoji), np.minimum(column, len(self.layout.emoji)))

    def popular(self, label: Integers, group: Integers) -> Floats:
        """For each phone, the frequent emoji's shares among people of its class and group, and then their squares.

        The tables come from square roots of counts, so the truth lies between the two, and the network finds where.
        """
        shares = (self.shares * self.lifts["class"][label] * self.lifts["group"][group])[:, :-1]
        both = np.array([shares, shares * shares])
        return np.asarray(both / both.sum(axis=2, keepdims=True))


def columns_of(layout: Layout) -> Integers:
    """For each emoji of the vocabulary, its column in the tables, or RARE."""
    columns = np.full(len(EMOJI), RARE)
    for column, emoji in enumerate(layout.emoji):
        if emoji in INDEX:
            columns[INDEX[emoji]] = column
    return columns


def date_rows(time: Integers) -> dict[str, Integers]:
    """The row of each time in the tables of the date."""
    day, second = parted(time, DAY)
    return {
        "month": _MONTH.take(day, mode="wrap"),
        "weekday": parted(day + THURSDAY, 7)[1],
        "hour": second * DATE_ROWS["hour"] // DAY,
    }


def _moment(dates: dict[str, Integers]) -> Integers:
    """A month, a weekday and an hour as one number."""
    return (dates["month"] * DATE_ROWS["weekday"] + dates["weekday"]) * DATE_ROWS["hour"] + dates["hour"]


def _by_moment(join: np.ufunc, month: Floats, weekday: Floats, hour: Floats) -> Floats:
    return np.asarray(join(join(month[:-1, None, None], weekday[:-1, None]), hour[:-1]).reshape(-1, hour.shape[1]))
