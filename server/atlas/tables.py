"""A statistic's figures with their labels, and the two forms that they are published in."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import starmap
from typing import Any

import numpy as np

from fedmoji.common.arrays import Floats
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
        numbers = {name: np.where(self.figures.known, getattr(self.figures, name), np.nan) for name in NUMBERS}
        numbers |= self.more
        columns = [*(column for axis in self.axes for column in axis.columns), *numbers]
        rows = ((*self.labels(place), *(values[place] for values in numbers.values())) for place in self._places())
        return as_csv(self.statistic, columns, rows, remark)

    def _places(self) -> Iterable[tuple[int, ...]]:
        if not self.ranks_emoji:
            return np.ndindex(self.figures.known.shape)
        outer = next(at for at, axis in enumerate(self.axes) if "emoji" in axis.columns)
        return sorted(self.figures.ranked(), key=lambda place: place[:outer])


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
