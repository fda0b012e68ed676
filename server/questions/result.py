"""The answer to a question: a figure in each cell, and the tests between cells."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PrivateAttr, model_validator

from fedmoji.common.arrays import Floats
from fedmoji.common.errors import UserError
from fedmoji.common.moments import Layout
from fedmoji.server import estimates
from fedmoji.server.csv_table import as_csv, check_table
from fedmoji.server.estimates import Estimate, Z
from fedmoji.server.figures import NUMBERS, Figures
from fedmoji.server.findings import Figure, Findings, Line, Own, Record, numbers
from fedmoji.server.questions import report
from fedmoji.server.questions.comparisons import PERIOD, Axis, Comparison, Contrast, contrasts_of, listed_comparisons
from fedmoji.server.questions.inference import Table, holm
from fedmoji.server.report.blocks import Block
from fedmoji.server.report.omissions import Omission
from fedmoji.server.report.page import Section
from fedmoji.server.report.wording import Form, percent, points, significant, whole

if TYPE_CHECKING:
    import pandas

BIN, QUANTILE = "bin", "quantile"
COLUMNS = (*NUMBERS, BIN, QUANTILE, "statistic", "remark")
_OF_TESTS = ("kind", "of", "contrast", "within", "adjusted_for", "pooling", *NUMBERS, "p", "p_adjusted")

Chance = Annotated[float, Field(ge=0, le=1)]


class Estimated(Record):
    estimate: Figure
    population: tuple[float, float] | None  # its interval with sampling error, for the people that the phones are of

    @property
    def for_population(self) -> Figure:
        return self.estimate and self.population and Estimate(self.estimate.value, *self.population)

    @property
    def numbers(self) -> tuple[float, ...]:
        return (*numbers(self.estimate), *numbers(self.for_population)[1:])


class Cell(Estimated):
    classes: tuple[str, ...]  # one of each axis
    people: Figure


class Compared(Estimated):
    """`p` is for no difference among the people that the phones are a sample of. It allows for noise and sampling."""

    name: str
    kind: str
    of: str
    contrast: str
    within: str
    adjusted_for: str
    pooling: str
    p: Chance | None
    p_adjusted: Chance | None  # for all tests of the run
    left_out: NonNegativeInt  # cells with too few people

    @property
    def row(self) -> tuple[str | float, ...]:
        chances = (math.nan if p is None else p for p in (self.p, self.p_adjusted))
        return (*(getattr(self, name) for name in _OF_TESTS[:6]), *self.numbers, *chances)


class Tabled(Findings):
    """A cell for each crossing of the axes: the labels, when people joined, the period, and any bin or quantile."""

    identity: ClassVar[tuple[str, ...]] = ("classes", "name")

    question: Annotated[str, Field(min_length=1)]
    definition: str
    axes: Annotated[list[Axis], Field(min_length=1)]
    bounds: tuple[float, float]
    is_share: bool
    cells: list[Cell] = []

    _stem: str = PrivateAttr("")  # of its files

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if "cells" in self.model_fields_set and [cell.classes for cell in self.cells] != self._crossings():
            raise ValueError("the cells are not those of the axes")
        return self

    @property
    def form(self) -> Form:  # type: ignore[override]
        return percent if self.is_share else significant

    @property
    def forms(self) -> Mapping[str, Form]:  # type: ignore[override]
        return {"people": whole, "comparisons": points if self.is_share else significant}

    def filled(self, figures: Figures, people: Floats, noise: float) -> Self:
        """`noise` is the variance of `people`."""
        cells, counts = [], np.broadcast_to(people, figures.value.shape)
        for at, classes in zip(np.ndindex(counts.shape), self._crossings(), strict=True):
            wide, count = figures[at].for_population(), estimates.count(round(float(counts[at]), 4), math.sqrt(noise))
            population = (wide.low, wide.high) if wide else None
            cells.append(Cell(classes=classes, estimate=figures[at].estimate(), population=population, people=count))
        return self.model_copy(update={"cells": cells})

    def tabled(self, stem: str, remark: str) -> Self:
        """With its CSV files."""
        copy = self.with_files({f"{stem}{ending}.csv": table for ending, table in self._tables(remark).items()})
        copy._stem = stem
        return copy

    def check(self) -> None:
        for name, content in self.files.items():
            check_table(content, self._folder / name)

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each cell. Where too few phones are left to tell, its figures are NaN."""
        import pandas

        frame = pandas.DataFrame(self._rows(), columns=self._columns)
        return frame.astype({QUANTILE: float}) if QUANTILE in frame else frame

    def figures(self) -> dict[str, Figure]:
        return {self.name_of(cell.classes): cell.estimate for cell in self.cells}

    def name_of(self, classes: Sequence[str]) -> str:
        """Of a cell, or of its first classes."""
        named = zip(self.axes, classes, strict=False)
        return ", ".join(name for axis, name in named if axis.name != PERIOD or len(axis.classes) > 1) or "all"

    def summary(self) -> list[Line]:
        return report.summary(self, [])

    def sections(self) -> list[Section]:
        return [report.section(self._name, self, [], 0)]

    def cohort_facts(self, phones: Figure) -> dict[str, str]:
        return report.facts(self)

    def omissions(self) -> list[Omission]:
        return report.omissions(self)

    def beside(self, own: Own) -> list[Block]:
        return report.beside(self, own.values)

    def _tables(self, remark: str) -> Mapping[str, bytes]:
        return {"": as_csv(self.question, self._columns, self._rows(), remark)}

    def _crossings(self) -> list[tuple[str, ...]]:
        return list(product(*(axis.classes for axis in self.axes)))

    @property
    def _columns(self) -> list[str]:
        return [*(axis.name for axis in self.axes), *NUMBERS]

    def _rows(self) -> list[tuple[str | float, ...]]:
        return [(*cell.classes, *cell.numbers) for cell in self.cells]


class Distribution(Tabled):
    """Of a histogram, or of quantiles."""


class Sums(Record):
    """As the server learned them. They are kept so that other comparisons can be made later, at no cost."""

    values: list[float]
    sigma: NonNegativeFloat
    pairs: tuple[tuple[NonNegativeInt, NonNegativeInt], ...]
    numbers: tuple[NonNegativeInt, ...]
    binary: bool  # every value is at a bound


class Answer(Tabled):
    """`to_frame()` has the cells, and `compare()` the tests between them."""

    sums: Sums
    comparisons: list[Compared] = []
    family: NonNegativeInt = 0  # how many tests the whole run planned

    @model_validator(mode="after")
    def _fitting(self) -> Self:
        cells, periods = math.prod(len(axis.classes) for axis in self.axes[:-1]), len(self.axes[-1].classes)
        if len(self.sums.values) != cells * self._layout.width or np.max(self.sums.pairs, initial=0) >= periods:
            raise ValueError("the sums are not those of the axes")
        return self

    def answered(self, contrasts: Sequence[Contrast]) -> Self:
        """With the cells and the tests that follow from its sums."""
        table, (low, high) = self._table(), self.bounds
        figures = table.ratios.means().mapped(lambda share: low + share * (high - low))
        filled = self.filled(figures, table.moments.count, table.moments.count_noise[0, 0])
        return filled.model_copy(update={"comparisons": [self._compared(table, each) for each in contrasts]})

    def compare(self, *comparisons: Comparison) -> "pandas.DataFrame":
        """A row for each test that the question planned, or else for each of these, which costs no ε.

        Those are corrected for each other and for the run's planned tests, but not for any that you try besides.
        """
        import pandas

        found = self.comparisons
        if comparisons:
            try:
                contrasts = contrasts_of(listed_comparisons(comparisons), self.axes)
            except ValueError as error:
                raise UserError(str(error)) from None
            if any(not (term.ends or term.along in self.sums.numbers) for each in contrasts for term in each.terms):
                raise UserError(
                    "a slope needs the mean of each bin, which a question asks for only if it plans a slope"
                )
            table, family = self._table(), self.family + len(contrasts)
            found = [self._compared(table, each) for each in contrasts]
            found = [each.model_copy(update={"p_adjusted": each.p and min(each.p * family, 1)}) for each in found]
        return pandas.DataFrame([each.row for each in found], columns=list(_OF_TESTS))

    def chances(self) -> list[float]:
        """A test that could not be made still counts among the tests."""
        return [1.0 if each.p is None else each.p for each in self.comparisons]

    def corrected(self, family: Sequence[float], remark: str) -> Self:
        comparisons = [
            each.model_copy(update={"p_adjusted": None if each.p is None else p})
            for each, p in zip(self.comparisons, holm(self.chances(), family), strict=True)
        ]
        return self.model_copy(update={"comparisons": comparisons, "family": len(family)}).tabled(self._stem, remark)

    def figures(self) -> dict[str, Figure]:
        return super().figures() | {each.name: each.estimate for each in self.comparisons}

    def summary(self) -> list[Line]:
        return report.summary(self, self.comparisons)

    def sections(self) -> list[Section]:
        return [report.section(self._name, self, self.comparisons, self.family)]

    def methods_text(self) -> str:
        return report.methods(self.family) if self.comparisons else ""

    def _tables(self, remark: str) -> Mapping[str, bytes]:
        rows = [each.row for each in self.comparisons]
        return {
            **super()._tables(remark),
            **({"-tests": as_csv(self.question, _OF_TESTS, rows, remark)} if rows else {}),
        }

    @property
    def _layout(self) -> Layout:
        return Layout(len(self.axes[-1].classes), self.sums.pairs, len(self.sums.numbers))

    def _table(self) -> Table:
        shape = tuple(len(axis.classes) for axis in self.axes[:-1])
        moments = self._layout.read(np.array(self.sums.values), self.sums.sigma, shape)
        moments = replace(moments, inner=0 * moments.inner) if self.sums.binary else moments
        return Table(moments, self.axes, self.sums.numbers)

    def _compared(self, table: Table, contrast: Contrast) -> Compared:
        tested, span = table.test(contrast), self.bounds[1] - self.bounds[0]

        def ends(value: float, sigma: float) -> tuple[float, float]:
            return float(span * (value - Z * sigma)), float(span * (value + Z * sigma))

        return Compared(
            name=", ".join(filter(None, [contrast.text, contrast.within and f"in {contrast.within}", contrast.manner])),
            kind=contrast.comparison.kind,
            of=contrast.comparison.subject,
            contrast=contrast.text,
            within=contrast.within,
            adjusted_for=", ".join(self.axes[axis].name for axis in contrast.adjusted),
            pooling=", ".join(self.axes[axis].name for axis in contrast.pooled),
            estimate=Estimate(float(span * tested.value), *ends(tested.value, tested.noise)) if tested else None,
            population=ends(tested.value, tested.error) if tested else None,
            p=tested.p if tested else None,
            p_adjusted=None,
            left_out=tested.left_out if tested else 0,
        )
