"""A statistic's figures with their labels, and the two forms that they are published in."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import starmap
from typing import Any

import numpy as np

from fedmoji.common.arrays import Floats, Integers
from fedmoji.server.atlas.tallies import Who
from fedmoji.server.csv_table import as_csv
from fedmoji.server.figures import NUMBERS, Figures

Fields = dict[str, Any]  # of `statistics.Analyses`, by name

_GROUP_TOP = 20  # emoji that result.json lists for a group; the CSV has all


@dataclass(frozen=True)
class Axis:
    columns: tuple[str, ...]
    labels: Sequence[tuple[str, ...]]  # for each position, a cell for each column

    @classmethod
    def of(cls, column: str, labels: Iterable[str]) -> "Axis":
        return cls((column,), [(label,) for label in labels])

    @classmethod
    def of_who(cls, who: Sequence[Who]) -> "Axis":
        return cls(("by", "name"), who)


@dataclass(frozen=True)
class Table:
    statistic: str
    axes: Sequence[Axis]
    figures: Figures  # with a dimension for each axis
    more: dict[str, Floats] = field(default_factory=dict)  # further columns of the CSV

    @property
    def ranks_emoji(self) -> bool:
        """Then what is unknown is left out, where otherwise it stands empty."""
        return any("emoji" in axis.columns for axis in self.axes)

    def labels(self, index: Sequence[int]) -> tuple[str, ...]:
        return tuple(cell for axis, at in zip(self.axes, index, strict=True) for cell in axis.labels[at])

    def ranked(self) -> Iterator[tuple[tuple[int, ...], tuple[str, ...], Any]]:
        """The place, labels and estimate of each known figure."""
        return ((place, self.labels(place), self.figures[place].estimate()) for place in self.figures.ranked())

    def csv(self, remark: str) -> bytes:
        places = self._places()
        numbers = {
            name: np.where(self.figures.known, getattr(self.figures, name), np.nan) for name in NUMBERS
        } | self.more
        labels = [[axis.labels[at] for at in own.tolist()] for axis, own in zip(self.axes, places, strict=True)]
        cells = zip(*labels, zip(*(values[places].tolist() for values in numbers.values()), strict=True), strict=True)
        columns = [*(column for axis in self.axes for column in axis.columns), *numbers]
        return as_csv(self.statistic, columns, (sum(row, ()) for row in cells), remark)

    def _places(self) -> tuple[Integers, ...]:
        """Along each axis."""
        known = self.figures.known
        if not self.ranks_emoji:
            return np.ones_like(known).nonzero()
        outer, places = next(at for at, axis in enumerate(self.axes) if "emoji" in axis.columns), known.nonzero()
        order = np.lexsort([-np.abs(self.figures.value[known]), *places[:outer][::-1]])
        return tuple(each[order] for each in places)


@dataclass(frozen=True)
class Chapter:
    """What one analysis found."""

    tables: Sequence[Table] = ()
    result: Fields = field(default_factory=dict)
    by_group: Fields = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)

    @classmethod
    def of(cls, *tables: Table) -> "Chapter":
        """Of tables whose first axis is who: each goes into the result as it is, a level for each axis."""
        result: Fields = {}
        by_group: Fields = {}
        for table in tables:
            for row, who in enumerate(starmap(Who, table.axes[0].labels)):
                into, top = (by_group, _GROUP_TOP) if who.kind == "group" else (result, None)
                into.setdefault(table.statistic, {})[who.key] = _nested(table.axes[1:], table.figures[row], top)
        return cls(tables, result, by_group)

    def __add__(self, other: "Chapter") -> "Chapter":
        return Chapter(
            [*self.tables, *other.tables],
            self.result | other.result,
            self.by_group | other.by_group,
            self.files | other.files,
        )


def _nested(axes: Sequence[Axis], figures: Figures, top: int | None) -> Any:
    if not axes:
        return figures.estimate()
    places: Iterable[int] = range(len(axes[0].labels))
    if axes[0].columns == ("emoji",):
        places = [at for (at,) in figures.ranked()[:top]]
    return {axes[0].labels[at][0]: _nested(axes[1:], figures[at], top) for at in places}
