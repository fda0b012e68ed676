"""Labels: what people may share besides emoji, and the classes that a study sorts them into."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from fedmoji.common.errors import UserError
from fedmoji.common.names import MAX_NAME, fold, tidy
from fedmoji.common.options import Checked, from_text

MAX_CLASSES = 32  # of a label that is predicted or compared pair by pair
MAX_GROUPS = 256  # of any other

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


def _edges(bins: Any) -> tuple[float, ...] | None:
    try:
        edges = None if bins is None else tuple(map(float, bins))
    except (TypeError, ValueError):
        edges = ()
    if edges is not None and not (2 <= len(edges) <= MAX_GROUPS + 1 and all(a < b for a, b in pairwise(edges))):
        raise ValueError("give the edges as rising numbers, such as [18, 30, 50, 100]")
    return edges


@dataclass(frozen=True)
class Label(Checked):
    """A column that people share, such as `Label("party", classes=["D", "R"])` or `Label("age", bins=[18, 30, 99])`.

    Any other value counts as not given. Each bin holds its lower edge, and the last one its upper edge too.
    A simulation pays to find the classes if they are left out; a real federation must be told them.
    """

    name: Annotated[str, AfterValidator(checked_name)]
    classes: Annotated[Sequence[str] | None, BeforeValidator(listed_names)] = None
    _: KW_ONLY
    bins: Annotated[Sequence[float] | None, BeforeValidator(_edges)] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.bins:
            *others, last = (f"[{low:.15g}, {high:.15g})" for low, high in pairwise(self.bins))
            intervals = (*others, f"{last[:-1]}]")
            if self.classes not in (None, intervals):
                raise UserError(f"the label “{self.name}” has both `classes=` and `bins=`; give one of them")
            object.__setattr__(self, "classes", intervals)


BY_NAME = from_text(Label)  # lets a column's name stand for its label


def class_of(value: str, classes: Sequence[str]) -> int | None:
    """For a value that is no class's name: the first class that is an interval, as `bins` makes, and holds it."""
    try:
        number = float(value)
        for index, name in enumerate(classes):
            if interval := _INTERVAL.fullmatch(name):
                low, high = float(interval[1]), float(interval[2])
                if low <= number < high or (number == high and interval[3] == "]"):
                    return index
    except ValueError:
        pass
    return None
