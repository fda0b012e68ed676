"""A finished sweep: its table, its page and its folder."""

import io
import textwrap
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from fedmoji.common.files import check_folder, claimed, write_folder
from fedmoji.common.progress import Display
from fedmoji.server.order import tell_if_moved
from fedmoji.server.report.page import fragment
from fedmoji.simulations.tradeoff import report
from fedmoji.simulations.tradeoff.advice import advice
from fedmoji.simulations.tradeoff.figures import COLUMNS, Results

if TYPE_CHECKING:
    import pandas

TABLE, REPORT = "tradeoff.csv", "tradeoff.html"


class Tradeoff(Results):
    @property
    def advice(self) -> list[str]:
        """What the sweep recommends, in sentences."""
        return advice(self)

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

    def write(self, folder: Path, overwrite: bool, display: Display) -> None:
        contents = {REPORT: self.to_html().encode(), TABLE: self.as_csv().encode()}
        tell_if_moved(display, folder, write_folder(folder, contents, _owned if overwrite else lambda _: []))

    def __repr__(self) -> str:
        return "\n\n".join(textwrap.fill(paragraph, 100) for paragraph in (self.remark, *self.advice))

    def _repr_html_(self) -> str:
        return fragment(report.findings(self), remark=self.remark, forbidden=not self.synthetic)


def check(folder: Path, overwrite: bool) -> None:
    check_folder(folder, overwrite, _owned)


def _owned(folder: Path) -> list[str]:
    if not (folder / TABLE).is_file():
        return []
    with (folder / TABLE).open("rb") as table:
        return [TABLE, REPORT] if table.readline(200).strip() == ",".join(COLUMNS).encode() else []
