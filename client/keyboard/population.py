"""The population's tables, laid out for look-up."""

from dataclasses import dataclass

import numpy as np

from fedmoji.client.history import DAY
from fedmoji.common.arrays import Floats, Integers
from fedmoji.common.suggest_model import DATE_ROWS, Layout, Tables
from fedmoji.common.vocabulary import EMOJI, INDEX
from fedmoji.common.wire import unpack

RARE = -1
_THURSDAY = 3  # the weekday of day 0, from Monday


@dataclass(frozen=True, eq=False)
class Population:
    """Each table has one more row and column, at index -1, that says nothing: for "not given", and for RARE."""

    layout: Layout
    emoji: tuple[str, ...]  # the frequent ones, which may be from another release, and then the vocabulary
    columns: Integers  # see `columns_of`
    shares: Floats
    lifts: dict[str, Floats]
    excess: dict[str, Floats]  # what a row adds to each emoji's share, where it adds anything
    excess_sums: dict[str, Floats]

    @classmethod
    def of(cls, tables: Tables) -> "Population":
        shares = unpack(tables.shares)
        lifts = {
            name: np.pad(table, (0, 1), constant_values=1)
            for name, table in tables.layout.tables(unpack(tables.lifts)).items()
        }
        excess = {name: shares * np.maximum(table[:, :-1] - 1, 0) for name, table in lifts.items()}
        sums = {name: table.sum(axis=1) for name, table in excess.items()}
        layout = tables.layout
        return cls(
            layout, layout.emoji + EMOJI, columns_of(layout), np.append(shares, shares.min() / 2), lifts, excess, sums
        )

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
    day = time // DAY
    return {
        "month": day.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) % 12,
        "weekday": (day + _THURSDAY) % 7,
        "hour": time % DAY * DATE_ROWS["hour"] // DAY,
    }
