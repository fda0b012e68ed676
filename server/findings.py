"""What a task gives back. It is stored as JSON, and makes its own table, summary and part of the report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import PrivateAttr

from fedmoji.common.arrays import Floats
from fedmoji.common.history import History
from fedmoji.server.estimates import Estimate
from fedmoji.server.estimates import Figure as Figure
from fedmoji.server.record import Record as Record
from fedmoji.server.report.blocks import Block, Tile, figure
from fedmoji.server.report.cards import Cards
from fedmoji.server.report.charts import bars
from fedmoji.server.report.omissions import Omission
from fedmoji.server.report.page import Section, fragment
from fedmoji.server.report.wording import Form, listed, shown, significant

if TYPE_CHECKING:
    import pandas

    from fedmoji.common.trait_model import TraitModel
    from fedmoji.server.task import Task

Line = tuple[str, str]  # a heading and a text


@dataclass(frozen=True)
class Own:
    """One person, on their own machine."""

    history: History
    values: Sequence[float]  # of the task's `personal` measure, by period; NaN where they have none
    guess: "Callable[[TraitModel], Floats] | None"  # their probabilities under a model, if they asked for that


class Findings(Record):
    """A subclass declares its fields. Those that are estimates make a table, a chart and a summary by themselves."""

    title: ClassVar[str] = ""
    # For the report of exact figures: how to write those under a key, and the keys that tell rows of a list apart.
    forms: ClassVar[Mapping[str, Form]] = {}
    identity: ClassVar[tuple[str, ...]] = ()
    complete: ClassVar[tuple[str, ...]] = ()  # the fields in which an exact figure that is missing is 0

    notes: tuple[str, ...] = ()  # what the reader must know, such as that the cohort was too small

    _files: Mapping[str, bytes] = PrivateAttr(default_factory=dict)
    _folder: Path = PrivateAttr(Path())  # that they were read from, for messages
    _name: str = PrivateAttr("")
    _remark: str = PrivateAttr("")

    @staticmethod
    def form(value: float) -> str:
        """How its figures are written."""
        return significant(value)

    @property
    def files(self) -> Mapping[str, bytes]:
        """By path within the run folder."""
        return self._files

    def with_files(self, files: Mapping[str, bytes], folder: Path = Path()) -> Self:
        copy = self.model_copy()
        copy._files, copy._folder = files, folder
        return copy

    def within(self, name: str, remark: str) -> Self:
        """As a run holds it."""
        copy = self.model_copy()
        copy._name, copy._remark = name, remark
        return copy

    def of_task(self, task: "Task[Any]") -> Self:
        """For findings that need the task's code, which is not stored."""
        return self

    def check(self) -> None:
        """Raises a `UserError` that names a file which is damaged."""

    def chances(self) -> list[float]:
        """The p-values of its planned tests, which are corrected together with those of the run's other tasks."""
        return []

    def corrected(self, family: Sequence[float], remark: str) -> Self:
        """For the p-values of the whole run."""
        return self

    def figures(self) -> dict[str, Figure]:
        """The main ones, by name."""
        fields = type(self).model_fields.items()
        return {name: getattr(self, name) for name, field in fields if field.annotation in (Estimate, Figure)}

    def to_frame(self) -> "pandas.DataFrame":
        import pandas

        rows = [(name, *numbers(each)) for name, each in self.figures().items()]
        return pandas.DataFrame(rows, columns=["figure", "value", "low", "high"])

    def summary(self) -> list[Line]:
        """For the terminal."""
        return [(self._name, f"{name}: {shown(each, self.form)}") for name, each in self.figures().items()]

    def tiles(self) -> list[Tile]:
        """For the head of the report."""
        return []

    def favourites(self) -> list[str]:
        """Emoji that the report's map should show first."""
        return []

    def emoji_cards(self) -> Cards:
        """For any emoji, rows for its card in the report."""
        return {}

    def cohort_facts(self, phones: Figure) -> dict[str, str]:
        """What it found of who was studied, by heading. `wording.by_label` heads the sizes of a label's classes."""
        return {}

    def omissions(self) -> list[Omission]:
        """What it could not give, and what would bring that."""
        return []

    def methods_text(self) -> str:
        """Its sentences in the report's methods paragraph."""
        return ""

    def sections(self) -> list[Section]:
        figures = self.figures()
        known = [f"{name} is {shown(each, self.form)}" for name, each in figures.items() if each]
        lead = f"With 95% intervals: {listed(known[:3])}." if known else "Nothing is known of this at this ε."
        title = self.title or self._name
        return [Section(self._name, title, lead, [figure(title, bars(figures, self.form))] if known else [])]

    def beside(self, own: Own) -> list[Block]:
        """That person's figures beside these."""
        return []

    def __repr__(self) -> str:
        return "\n".join([*filter(None, [self._remark]), *as_text(self.summary()), *self.notes])

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return fragment(self.sections(), remark=self._remark, notes=self.notes)


def together(found: Mapping[str, Findings], remark: str) -> dict[str, Findings]:
    """The findings of one run, each with its tests corrected for all."""
    family = [p for each in found.values() for p in each.chances()]
    return {key: each.corrected(family, remark) for key, each in found.items()}


def numbers(estimate: Figure) -> tuple[float, ...]:
    return astuple(estimate) if estimate else (float("nan"),) * 3


def as_text(lines: list[Line]) -> list[str]:
    return [f"{heading:<12} {' '.join(text.splitlines())}" for heading, text in lines]
