"""Labels: what people may share besides emoji, and the classes that a study sorts them into."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator

from fedmoji.common.arrays import Floats, Integers, Mask
from fedmoji.common.errors import UserError
from fedmoji.common.names import MAX_NAME, fold, tidy
from fedmoji.common.options import Checked, from_text

MAX_CLASSES = 32  # of a label that is predicted or compared pair by pair
MAX_GROUPS = 256  # of any other
UNFOUND = ("1", "2")  # stands for the classes of a label that declares none

_INTERVAL = re.compile(r"\[([^,]+), ([^,]+)([)\]])")


def checked_name(name: str) -> str:
    if not 1 <= len(tidy(name)) <= MAX_NAME:
        raise ValueError(f"a name has 1 to {MAX_NAME} characters")
    return tidy(name)


def listed_names(given: Any) -> tuple[str, ...] | None:
    """From text with commas between, or from the values of a column, spelled as a table's reader spells them."""
    if given is None:
        return None
    if not isinstance(given, Iterable):
        raise ValueError("give a list of names")
    values = given.split(",") if isinstance(given, str) else given
    texts = (str(int(value) if isinstance(value, float) and value.is_integer() else value) for value in values)
    names = tuple(checked_name(text) for text in texts if tidy(text))
    if not names:
        raise ValueError("give one name or more, with commas between")
    if len(set(map(fold, names))) < len(names):
        raise ValueError("a name stands twice; case and spaces do not tell names apart")
    if len(names) > MAX_GROUPS:
        raise ValueError(f"give at most {MAX_GROUPS} names, not {len(names)}")
    return names


def listed_edges(bins: Any) -> tuple[float, ...] | None:
    """From numbers, or from text with commas between."""
    try:
        edges = None if bins is None else tuple(map(float, bins.split(",") if isinstance(bins, str) else bins))
    except (TypeError, ValueError, OverflowError):
        edges = ()
    edges = edges and tuple(float(f"{edge:.15g}") for edge in edges)  # as the names of the bins will have them
    if edges is not None and not (2 <= len(edges) <= MAX_GROUPS + 1 and all(a < b for a, b in pairwise(edges))):
        raise ValueError(f"give 2 to {MAX_GROUPS + 1} edges as rising numbers, such as 18, 30, 50, 100")
    return edges


def bin_names(edges: Sequence[float]) -> tuple[str, ...]:
    *others, last = (f"[{low:.15g}, {high:.15g})" for low, high in pairwise(edges))
    return (*others, f"{last[:-1]}]")


@dataclass(frozen=True)
class Label(Checked):
    """A column that people share, such as `Label("party", classes=["D", "R"])` or `Label("age", bins=[18, 30, 99])`.

    Any other value counts as not given. Each bin holds its lower edge, and the last one its upper edge too.
    A simulation pays to find the classes if they are left out; a real federation must be told them.
    """

    name: Annotated[str, AfterValidator(checked_name)]
    classes: Annotated[Sequence[str] | None, BeforeValidator(listed_names)] = None
    _: KW_ONLY
    bins: Annotated[Sequence[float] | None, BeforeValidator(listed_edges)] = field(default=None, compare=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.bins:
            if self.classes not in (None, bin_names(self.bins)):
                raise UserError(f"the label “{self.name}” has both `classes=` and `bins=`; give one of them")
            object.__setattr__(self, "classes", bin_names(self.bins))


BY_NAME = from_text(Label)  # lets a column's name stand for its label


def as_number(value: str) -> float:
    """NaN for a value that is none."""
    try:
        return float(value.replace("−", "-"))
    except ValueError:
        return math.nan


@dataclass(frozen=True)
class Bins:
    """The classes that are intervals, as `bins` names them. A plan carries only names, so a node reads them here."""

    low: Floats  # NaN for any other class
    high: Floats
    closed: Mask  # at the upper end

    @staticmethod
    @lru_cache(maxsize=256)
    def among(classes: tuple[str, ...]) -> "Bins":
        parts = [match.groups() if (match := _INTERVAL.fullmatch(name)) else ("", "", "") for name in classes]
        low, high = (np.array([as_number(part[end]) for part in parts], float) for end in (0, 1))
        return Bins(low, high, np.array([part[2] == "]" for part in parts], bool))

    @property
    def finite(self) -> bool:
        """Whether every class is an interval with two ends."""
        return bool(len(self.low) and np.isfinite(self.high - self.low).all())

    def holding(self, numbers: Floats) -> Integers:
        """For each number, the first class that holds it, or -1."""
        found = np.full(len(numbers), -1)
        for at in np.flatnonzero(self.low < self.high)[::-1]:
            below = numbers <= self.high[at] if self.closed[at] else numbers < self.high[at]
            found[(self.low[at] <= numbers) & below] = at
        return found
