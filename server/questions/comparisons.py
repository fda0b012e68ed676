"""The comparisons that a question can ask for, and the contrasts between its cells that each stands for."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import islice, pairwise, product
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from fedmoji.common.errors import UserError
from fedmoji.common.labels import Bins, Label, checked_name, listed_names
from fedmoji.common.names import fold, nearest
from fedmoji.common.options import Spelled
from fedmoji.server.findings import Record
from fedmoji.server.report.wording import listed

PERIOD, JOINED = "period", "joined"
MAX_CONTRASTS = 1000  # of a question


class Axis(Record):
    """One way in which a question's cells differ: a label, when a phone joined, or the period."""

    name: str
    classes: tuple[str, ...]


def _name(label: Any) -> Any:
    return label.name if isinstance(label, Label) else checked_name(label) if isinstance(label, str) else label


def _names(labels: Any) -> tuple[str, ...]:
    return tuple(map(_name, labels if isinstance(labels, list | tuple) else [labels]))


def _two(names: Sequence[str] | None) -> Sequence[str] | None:
    if names and len(names) != 2:
        raise ValueError("give two, as a list")
    return names


Name = Annotated[Label | str, BeforeValidator(_name)]
Names = Annotated[Label | str | Sequence[Label | str], BeforeValidator(_names)]
Between = Annotated[Sequence[str] | None, BeforeValidator(listed_names), AfterValidator(_two)]


@dataclass(frozen=True)
class Term:
    """A slope along one axis: from the class `minus` to the class `plus`, or else over a label's numbers.

    It is taken in the classes `at` of some axes, and adjusted for the others.
    """

    along: int
    ends: tuple[int, int] | None  # plus and minus
    at: Mapping[int, int]
    sign: int = 1


@dataclass(frozen=True)
class Contrast:
    """One test: a sum of terms."""

    comparison: "Comparison"
    text: str
    within: str
    terms: Sequence[Term]
    pooled: tuple[int, ...]
    adjusted: tuple[int, ...]

    @property
    def manner(self) -> str:
        named = {"adjusted for": self.comparison.adjusted_for, "pooling": self.comparison.pooling}
        return ", ".join(f"{words} {listed(_names(names))}" for words, names in named.items() if names)

    @property
    def name(self) -> str:
        """Of its comparison."""
        comparison = self.comparison
        subject = f" by {comparison.subject}" * (comparison.subject != PERIOD)
        return ", ".join(filter(None, [comparison.kind + subject, self.manner]))


@dataclass(frozen=True)
class Comparison(Spelled):
    """It is made in each class of the question's other labels and in each period, but for those named here."""

    _: KW_ONLY
    kind: str = field(init=False, default="")
    adjusted_for: Names = ()  # made within their classes, and averaged as a regression on them would
    pooling: Names = ()  # their classes are taken together

    def contrasts(self, axes: Sequence[Axis]) -> Iterator[Contrast]:
        own = [_axis(axes, name, argument) for argument, name in self._compared().items()]
        adjusted, pooled = (
            tuple(_axis(axes, name, argument) for name in _names(getattr(self, argument)))
            for argument in ("adjusted_for", "pooling")
        )
        taken = [*own, *adjusted, *pooled]
        if len(set(taken)) < len(taken):
            raise UserError("`compare=`: a comparison names one label twice; it can play only one part")
        if len(axes) - 1 in pooled:
            raise UserError("`pooling=`: periods hold the same people, so they cannot be pooled; adjust for them")
        others = [at for at in range(len(axes)) if at not in taken]
        for classes in product(*(range(len(axes[at].classes)) for at in others)):
            at = dict(zip(others, classes, strict=True))
            within = ", ".join(axes[axis].classes[own] for axis, own in at.items() if _tells_apart(axes[axis]))
            for text, terms in self._terms(axes, own, at):
                yield Contrast(self, text, within, terms, pooled, adjusted)

    @property
    def subject(self) -> str:
        return " × ".join(self._compared().values())

    @property
    def named_classes(self) -> list[str]:
        """The axes of which it names classes."""
        return []

    def _compared(self) -> dict[str, str]:
        """The names of the axes, by argument."""
        raise NotImplementedError

    def _terms(self, axes: Sequence[Axis], own: Sequence[int], at: dict[int, int]) -> Iterator[tuple[str, list[Term]]]:
        for ends in _pairs(axes[own[0]], getattr(self, "between", None), "between"):
            yield _minus(axes[own[0]], ends), [Term(own[0], ends, at)]


@dataclass(frozen=True)
class Difference(Comparison):
    """One class of a label less another: `between=["F", "M"]` is F less M. By default, the first less each other."""

    label: Name
    between: Between = None
    kind: str = field(init=False, default="difference")

    @property
    def named_classes(self) -> list[str]:
        return [str(self.label)] * bool(self.between)

    def _compared(self) -> dict[str, str]:
        return {"label": str(self.label)}


@dataclass(frozen=True)
class Change(Comparison):
    """The later of two periods less the earlier. By default, each period less the one before."""

    between: Between = None
    kind: str = field(init=False, default="change")

    def _compared(self) -> dict[str, str]:
        return {"compare": PERIOD}


@dataclass(frozen=True)
class DifferenceInDifferences(Comparison):
    """The change in one class of a label, less that in another. With a label as `across`, its difference instead."""

    label: Name
    between: Between = None
    _: KW_ONLY
    across: Name = PERIOD
    across_between: Between = None
    kind: str = field(init=False, default="difference in differences")

    @property
    def named_classes(self) -> list[str]:
        return [str(self.label)] * bool(self.between) + [str(self.across)] * bool(self.across_between)

    def _compared(self) -> dict[str, str]:
        return {"label": str(self.label), "across": str(self.across)}

    def _terms(self, axes: Sequence[Axis], own: Sequence[int], at: dict[int, int]) -> Iterator[tuple[str, list[Term]]]:
        outer, inner = own
        outers = _pairs(axes[outer], self.between, "between")
        for sides, ends in product(outers, _pairs(axes[inner], self.across_between, "across_between")):
            terms = [Term(inner, ends, at | {outer: side}, sign) for side, sign in zip(sides, (1, -1), strict=True)]
            yield f"({_minus(axes[inner], ends)}) for {_minus(axes[outer], sides)}", terms


@dataclass(frozen=True)
class Slope(Comparison):
    """The rise for one unit of a label with `bins`, by least squares, with each person at their bin's mean."""

    label: Name
    kind: str = field(init=False, default="slope")

    def _compared(self) -> dict[str, str]:
        return {"label": str(self.label)}

    def _terms(self, axes: Sequence[Axis], own: Sequence[int], at: dict[int, int]) -> Iterator[tuple[str, list[Term]]]:
        if not _is_number(axes[own[0]]):
            raise UserError(f"`compare=`: a slope needs two bins or more, none of them endless; “{self.label}” has not")
        yield f"for one unit of {axes[own[0]].name}", [Term(own[0], None, at)]


KINDS: dict[str, type[Comparison]] = {kind.kind: kind for kind in (Difference, Change, DifferenceInDifferences, Slope)}


def listed_comparisons(given: Any) -> tuple[Comparison, ...] | None:
    several = given if given is None or isinstance(given, list | tuple) else [given]
    if not all(isinstance(each, Comparison) for each in several or ()):
        raise ValueError("give a Difference, a Change, a DifferenceInDifferences or a Slope, or a list of them")
    return None if several is None else tuple(dict.fromkeys(several))


def contrasts_of(comparisons: Iterable[Comparison] | None, axes: Sequence[Axis]) -> list[Contrast]:
    """None stands for the usual ones, unless those would be too many."""
    wanted = _usual(axes) if comparisons is None else comparisons
    found = list(islice((each for comparison in wanted for each in comparison.contrasts(axes)), MAX_CONTRASTS + 1))
    if len(found) > MAX_CONTRASTS and comparisons is not None:
        raise UserError(f"`compare=`: these are over {MAX_CONTRASTS:,} tests; name classes with `between=`, or pool")
    return found if len(found) <= MAX_CONTRASTS else []


def _usual(axes: Sequence[Axis]) -> list[Comparison]:
    """Along the last axis that has two classes."""
    if not (varied := [axis for axis in axes if len(axis.classes) > 1]):
        return []
    *others, last = varied
    if last.name == PERIOD:
        return [Change(), *(DifferenceInDifferences(each.name) for each in others[-1:] if len(each.classes) == 2)]
    kind = Slope if _is_number(last) else Difference
    return [kind(last.name), *([kind(last.name, adjusted_for=[each.name for each in others])] if others else [])]


def _is_number(axis: Axis) -> bool:
    return len(axis.classes) > 1 and Bins.among(axis.classes).finite


def _tells_apart(axis: Axis) -> bool:
    return axis.name != PERIOD or len(axis.classes) > 1


def _axis(axes: Sequence[Axis], name: str, argument: str) -> int:
    names = [axis.name for axis in axes if _tells_apart(axis)]
    if fold(name) not in map(fold, names):
        if fold(name) == PERIOD:
            raise UserError(f"`{argument}=`: to compare periods, give the question two `periods=` or more")
        way_out = nearest(name, names, "add it to the question's `by=`")
        raise UserError(f"`{argument}=`: the question is not broken down by “{name}”; {way_out}")
    return [fold(axis.name) for axis in axes].index(fold(name))


def _pairs(axis: Axis, between: Sequence[str] | None, argument: str) -> list[tuple[int, int]]:
    """Each as the class that is added and the one that is taken away."""
    count = len(axis.classes)
    if between is None and axis.name == PERIOD:
        return [(later, earlier) for earlier, later in pairwise(range(count))]
    if between is None:
        return [(0, other) for other in range(1, count)]
    first, second = (class_in(axis.name, axis.classes, name, argument) for name in between)
    return [(max(first, second), min(first, second)) if axis.name == PERIOD else (first, second)]


def class_in(label: str, classes: Sequence[str], name: str, argument: str) -> int:
    if fold(name) not in (known := list(map(fold, classes))):
        raise UserError(f"`{argument}=`: “{label}” has no “{name}”; {nearest(name, classes)}")
    return known.index(fold(name))


def _minus(axis: Axis, ends: tuple[int, int]) -> str:
    return " − ".join(axis.classes[end] for end in ends)
