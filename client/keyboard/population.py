"""The population's tables, laid out for look-up."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fedmoji.client.counting import parted
from fedmoji.client.history import DAY
from fedmoji.client.keyboard.memory import Singles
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
    def excess(self) -> Singles:
        """What a row adds to each frequent emoji's share: after each emoji, in each month, and at each moment."""
        after, month, weekday, hour = (
            self.shares[:-1] * np.maximum(self.lifts[name][:, :-1] - 1, 0) for name in ("after", *DATE_ROWS)
        )
        return np.vstack([after, month, _by_moment(np.add, month, weekday, hour)], dtype=np.float32)

    @cached_property
    def excess_sums(self) -> Singles:
        return np.asarray(self.excess.sum(axis=1))

    @cached_property
    def _factors(self) -> tuple[Singles, ...]:
        """By moment and column, the lift of the date; by opener and column, its lift; and by column, the share."""
        timely = _by_moment(np.multiply, *(self.lifts[name] for name in DATE_ROWS))
        return tuple(table.astype(np.float32) for table in (timely, self.lifts["after"], self.shares))

    def rows(self, last: Integers, opener: Integers, dates: dict[str, Integers]) -> Integers:
        """In `excess`: what goes with each of these columns, suits the date, and is in season with the opener."""
        last, opener = self._in_tables(last), self._in_tables(opener)
        months, nothing = len(self.lifts["after"]), len(self.layout.emoji)
        season = np.where(self.in_season[dates["month"], opener], months + dates["month"], nothing)
        return np.array([last, opener, months + len(self.lifts["month"]) + _moment(dates), season])

    def products(self, counts: Singles, columns: Integers, opener: Integers, dates: dict[str, Integers]) -> Singles:
        """Own counts weighted by popularity at this date, by the opener's row of the tables, and by the date alone."""
        columns, width = np.minimum(columns, len(self.layout.emoji)), len(self.shares)
        of_date, after, shares = self._factors
        popular, with_opener, timely = products = np.empty((3, *counts.shape), np.float32)
        np.multiply(counts, of_date.take(columns + width * _moment(dates)[:, None]), out=timely)
        np.multiply(counts, after.take(columns + width * self._in_tables(opener)[:, None]), out=with_opener)
        np.sqrt(timely * shares.take(columns), out=popular)
        return products

    def _in_tables(self, column: Integers) -> Integers:
        return np.where(column == RARE, len(self.layout.emoji), np.minimum(column, len(self.layout.emoji)))

    def popular(self, label: Integers, group: Integers, columns: int) -> Singles:
        """For each phone, the frequent emoji's shares among people of its class and group, and then their squares.

        The tables come from square roots of counts, so the truth lies between the two, and the network finds where.
        Zeros fill the rows up to so many `columns`.
        """
        shares = (self.shares * self.lifts["class"][label] * self.lifts["group"][group])[:, :-1]
        both = np.zeros((2, len(shares), max(columns, shares.shape[1])), np.float32)
        for rows, values in zip(both, (shares, shares * shares), strict=True):
            rows[:, : shares.shape[1]] = values * (1 / values.sum(axis=1, keepdims=True))
        return both.reshape(-1, both.shape[2])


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
