"""The answer to a question: an estimate in each cell."""

from typing import TYPE_CHECKING, ClassVar

from fedmoji.server.csv_table import as_csv
from fedmoji.server.figures import NUMBERS
from fedmoji.server.findings import Figure, Findings, Line, Record, numbers
from fedmoji.server.report.blocks import Block, figure, folded, table
from fedmoji.server.report.charts import bars
from fedmoji.server.report.page import Section
from fedmoji.server.report.wording import listed, quoted, shown, significant

if TYPE_CHECKING:
    import pandas

_DRAWN = 32
_SAID = 4


class Cell(Record):
    classes: tuple[str, ...]  # one of each label
    mean: Figure
    population: Figure  # the same with sampling error, for the people that the phones are a sample of


class MeanResult(Findings):
    identity: ClassVar[tuple[str, ...]] = ("classes",)

    question: str
    labels: list[str]
    period: str
    bounds: tuple[float, float]
    cells: list[Cell]

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each cell. Where too few phones are left to tell, its figures are NaN."""
        import pandas

        return pandas.DataFrame(self._rows(), columns=self._columns)

    def to_csv(self, remark: str) -> bytes:
        return as_csv(self.question, self._columns, self._rows(), remark)

    def figures(self) -> dict[str, Figure]:
        return {", ".join(cell.classes) or "all": cell.mean for cell in self.cells}

    def summary(self) -> list[Line]:
        lines = [f"{name}: {shown(each, significant)}" for name, each in self.figures().items()]
        lines = lines[: 2 * _SAID] + [f"and {len(lines) - 2 * _SAID:,} more"] * (len(lines) > 2 * _SAID)
        return [("Question", self.question), *(("", line) for line in lines)]

    def sections(self) -> list[Section]:
        title, figures = self.question[0].upper() + self.question[1:], self.figures()
        known = [f"{shown(each, significant)} for {quoted(name)}" for name, each in figures.items() if each]
        if not known:
            return [Section(self._name, title, "Too few phones gave a value for anything to be known at this ε.")]
        rows = [
            [name, shown(cell.mean, significant), shown(cell.population, significant)]
            for name, cell in zip(figures, self.cells, strict=True)
        ]
        caption = "A mean over people. A value outside {:g} to {:g} counts as the nearer of those.".format(*self.bounds)
        by = f"By {listed(map(quoted, self.labels))}" if self.labels else "For everyone"
        blocks: list[Block] = [
            figure(by, bars(dict(list(figures.items())[:_DRAWN]), significant), caption),
            folded("Every cell, as a table", table(["Cell", "These phones", "With sampling error"], rows)),
        ]
        return [Section(self._name, title, f"It is {listed(known[:_SAID])}.", blocks)]

    @property
    def _columns(self) -> list[str]:
        return [*self.labels, "period", *NUMBERS]

    def _rows(self) -> list[tuple[str | float, ...]]:
        return [(*cell.classes, self.period, *numbers(cell.mean), *numbers(cell.population)[1:]) for cell in self.cells]
