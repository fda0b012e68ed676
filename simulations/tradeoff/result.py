"""A finished sweep: its table, its page and its folder."""

import io
import textwrap
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from fedmoji.common.errors import UserError
from fedmoji.common.files import check_folder, claimed, is_output, write_file, write_folder
from fedmoji.common.progress import Display
from fedmoji.server.order import tell_if_moved
from fedmoji.server.report.page import fragment, is_page
from fedmoji.server.report.saving import Charts
from fedmoji.simulations.tradeoff import report
from fedmoji.simulations.tradeoff.advice import advice
from fedmoji.simulations.tradeoff.figures import COLUMNS, Results
from fedmoji.simulations.tradeoff.needs import Need, needs

if TYPE_CHECKING:
    import pandas

TABLE, REPORT = "tradeoff.csv", "tradeoff.html"


@dataclass(frozen=True, repr=False)
class Tradeoff(Results):
    """A sweep's figures, with `to_frame()`, `needs(target)` and `charts()`. They are not private."""

    folder: Path | None = None  # that it was written to with `out=`

    @property
    def advice(self) -> list[str]:
        """What the sweep recommends, in sentences."""
        return advice(self)

    def needs(self, target: float, metric: str | None = None, trust: str | None = None) -> list[Need]:
        """For each cohort, the ε that reaches `target`, such as 0.7. By default of the first metric and trust."""
        return needs(self, target, metric, trust)

    def charts(self) -> Charts:
        """Those of the page, by name. Each saves as SVG, PDF or PNG."""
        return Charts.of(report.sections(self), report.stamp(self))

    def to_frame(self) -> "pandas.DataFrame":
        """The rows of tradeoff.csv."""
        import pandas

        return pandas.read_csv(io.StringIO(self.as_csv()), keep_default_na=False, dtype={"task": str})

    def to_html(self) -> str:
        return report.render(self)

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        with claimed(Path(folder)):
            check(Path(folder), overwrite)
            self.write(Path(folder), overwrite, Display())

    def write(self, folder: Path, overwrite: bool, display: Display) -> Path:
        """The table comes first, so that a fault in the page loses nothing."""
        written = write_folder(folder, {TABLE: self.as_csv().encode()}, _owned if overwrite else lambda _: [], [REPORT])
        tell_if_moved(display, folder, written)
        try:
            write_file(written / REPORT, self.to_html().encode(), True, is_page)
        except Exception as error:
            raise UserError(f"{written}: {TABLE} is saved, but the report could not be made ({error!r})") from error
        return written

    def __repr__(self) -> str:
        return "\n\n".join(textwrap.fill(paragraph, 100) for paragraph in (self.remark, *self.advice, self.budget))

    def _repr_html_(self) -> str:
        return fragment(report.findings(self), remark=self.remark, forbidden=not self.synthetic)


def check(folder: Path, overwrite: bool) -> None:
    check_folder(folder, overwrite, _owned)


def _owned(folder: Path) -> list[str]:
    if not is_output(folder / TABLE, lambda head: head.startswith(",".join(COLUMNS).encode())):
        return []
    return [TABLE, *[REPORT] * is_output(folder / REPORT, is_page)]
