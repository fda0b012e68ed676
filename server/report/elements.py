"""The parts of a section as values, so that the page and the saved files come from one definition of each."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from markupsafe import Markup

from fedmoji.server.csv_table import as_csv
from fedmoji.server.report.markup import harmless, macro

Cell = str | float


class Element:
    template: ClassVar[tuple[str, str]]  # a file, and its macro

    def html(self, names: "Mapping[Element, str]") -> Markup:
        """`names` has those that the page can save."""
        return macro(*self.template, it=self, names=names)

    def __html__(self) -> Markup:
        return self.html({})

    def __str__(self) -> str:
        return str(self.html({}))


Block = str | Element  # a plain string is a paragraph, and stays text


class Holder(Element):
    """Of other blocks, which take its title and its caption where it has them."""

    title: str
    caption: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Stamp:
    """What a saved file says of its origin, since it leaves the page behind."""

    remark: str = ""  # such as that the data is synthetic, or not private
    source: str = ""
    ranges: str = ""  # what its whiskers and bands are


class Exhibit(Element, ABC):
    """What a reader can save."""

    @abstractmethod
    def files(self, title: str, caption: str, stamp: Stamp) -> dict[str, str]:
        """By suffix."""


def csv_text(title: str, columns: Sequence[str], rows: Sequence[Sequence[Cell]], stamp: Stamp) -> str:
    """In the form of a run's own tables."""
    return harmless(as_csv(title, columns, rows, stamp.remark).decode())
