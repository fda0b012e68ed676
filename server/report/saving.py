"""A page's charts in Python, as SVG, PDF or PNG."""

import struct
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from fedmoji.common.errors import UserError
from fedmoji.common.files import check_file, write_file
from fedmoji.server.csv_table import is_table
from fedmoji.server.report.charts.canvas import SIGN
from fedmoji.server.report.charts.plot import Plot
from fedmoji.server.report.elements import Stamp
from fedmoji.server.report.section import Section, shelf

if TYPE_CHECKING:
    import pandas

FORMATS = ("svg", "pdf", "png", "csv")

_PNG_HEADER = 33  # bytes
_PNG_SIGN = b"tEXtSoftware\0fedmoji"
# A PDF's second line is a comment of any four bytes above 127. Ours tell a file that `overwrite` may replace.
_PDF_COMMENT, _PDF_SIGN = b"%\x80\x80\x80\x80", "%📊".encode()
# The chart comes in as data, so no text of it is ever read as Typst's own language.
_DOCUMENT = b"""#set document(title: sys.inputs.title, author: "fedmoji", date: none)
#set page(width: auto, height: auto, margin: 0pt)
#image(bytes(sys.inputs.svg), format: "svg")"""


@dataclass(frozen=True, repr=False)
class Chart:
    """One chart with its title, legend and caption. A notebook shows it."""

    name: str
    title: str
    _files: Mapping[str, str]
    _plot: Plot

    def to_svg(self) -> str:
        """The same text as the page saves."""
        return self._files["svg"]

    def to_pdf(self) -> bytes:
        """With the fonts that it uses inside."""
        return self._converted("pdf", None).replace(_PDF_COMMENT, _PDF_SIGN, 1)

    def to_png(self, dpi: float = 300) -> bytes:
        if not 10 <= dpi <= 1200:
            raise UserError(f"`dpi={dpi}`: give 10 to 1200")
        picture, chunk = self._converted("png", dpi), _PNG_SIGN
        sign = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        return picture[:_PNG_HEADER] + sign + picture[_PNG_HEADER:]

    def to_frame(self) -> "pandas.DataFrame":
        """Its numbers."""
        import pandas

        columns, rows = self._plot.numbers()
        return pandas.DataFrame(rows, columns=columns)

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> Path:
        """In the format of its suffix: .svg, .pdf, .png, or .csv for the numbers."""
        suffix = Path(path).suffix.lower().removeprefix(".")
        if suffix not in FORMATS:
            raise UserError(f"{path}: a chart's file ends in {', '.join(f'.{each}' for each in FORMATS)}")
        check_file(Path(path), overwrite, _is_chart)
        made = {"pdf": self.to_pdf, "png": self.to_png}.get(suffix, lambda: self._files[suffix].encode())
        return write_file(Path(path), made(), overwrite, _is_chart)

    def _converted(self, kind: Literal["pdf", "png"], dpi: float | None) -> bytes:
        try:
            import typst
        except ModuleNotFoundError:
            raise UserError(f"a {kind.upper()} needs the package typst; install it, or save an SVG") from None
        inputs = {"svg": self.to_svg(), "title": self.title}
        return typst.compile(_DOCUMENT, format=kind, ppi=dpi, sys_inputs=inputs)

    def __repr__(self) -> str:
        return f"Chart({self.name!r}: {self.title})"

    def _repr_svg_(self) -> str:
        return self.to_svg()


class Charts(Mapping[str, Chart]):
    """By the name under which the page saves each."""

    def __init__(self, charts: Mapping[str, Chart]) -> None:
        self._charts = charts

    @classmethod
    def of(cls, sections: Sequence[Section], stamp: Stamp, anchors: Collection[str] | None = None) -> Self:
        """Of a whole page, or of some of its sections."""
        return cls(
            {
                name: Chart(name, each.title, each.files(), each.exhibit)
                for name, each in shelf(sections, stamp).items()
                if isinstance(each.exhibit, Plot) and (anchors is None or each.anchor in anchors)
            }
        )

    def save(self, folder: str | PathLike[str], format: str = "svg", *, overwrite: bool = False) -> list[Path]:
        """A file for each. If one of them could not be written, none is."""
        if format.lower() not in FORMATS:
            raise UserError(f"`format={format}`: choose from {', '.join(FORMATS)}")
        paths = {name: Path(folder, f"{name}.{format.lower()}") for name in self}
        for path in paths.values():
            check_file(path, overwrite, _is_chart)
        return [self[name].save(path, overwrite=overwrite) for name, path in paths.items()]

    def __getitem__(self, name: str) -> Chart:
        if name not in self._charts:
            raise _NoSuchChart(f"there is no chart {name!r}; choose from {', '.join(self) or 'none'}")
        return self._charts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._charts)

    def __len__(self) -> int:
        return len(self._charts)

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {chart.title}" for name, chart in self.items()) or "No charts."


class _NoSuchChart(UserError, KeyError):
    __str__ = UserError.__str__


def _is_chart(head: bytes) -> bool:
    return is_table(head) or any(sign in head for sign in (SIGN.encode(), _PNG_SIGN, _PDF_SIGN))
