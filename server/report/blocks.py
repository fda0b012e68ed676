"""What a section is made of. A plain string is a paragraph, and stays text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from markupsafe import Markup

from fedmoji.server.estimates import Estimate
from fedmoji.server.report.charts.lists import calendar, emoji_lists
from fedmoji.server.report.elements import Block, Holder
from fedmoji.server.report.markup import macro
from fedmoji.server.report.tables import table
from fedmoji.server.report.wording import UNKNOWN, Form, percent, span

__all__ = [
    "Block",
    "Tile",
    "beside",
    "bullets",
    "calendar",
    "emoji_lists",
    "figure",
    "folded",
    "table",
    "terms",
    "tile",
    "tiles",
]


@dataclass(frozen=True)
class Tile:
    """A headline figure."""

    label: str
    value: str
    detail: str = ""


@dataclass(frozen=True, eq=False)
class _Holding(Holder):
    blocks: Sequence[Block]
    title: str = ""
    caption: str = ""


class _Figure(_Holding):
    template: ClassVar = "blocks", "figure"


class _Beside(_Holding):
    template: ClassVar = "blocks", "beside"


class _Folded(_Holding):
    template: ClassVar = "blocks", "folded"


def tile(label: str, estimate: Estimate | None, form: Form = percent, detail: str = "") -> Tile:
    if estimate is None:
        return Tile(label, UNKNOWN, "too few phones to tell")
    return Tile(label, form(estimate.value), "; ".join(filter(None, [span(estimate, form), detail])))


def tiles(*figures: Tile) -> Markup:
    return macro("blocks", "tiles", figures=figures)


def figure(title: str, chart: Block, caption: str = "") -> Block:
    return _Figure([chart], title, caption.strip())


def beside(*blocks: Block) -> Block:
    """In two columns, where there is room. Empty blocks are left out."""
    return _Beside(blocks) if any(blocks) else ""


def folded(summary: str, *blocks: Block) -> Block:
    """Hidden until asked for, and shown in print."""
    return _Folded(blocks, summary)


def bullets(items: Sequence[str]) -> Markup:
    return macro("blocks", "bullets", items=items)


def terms(meanings: Mapping[str, Block]) -> Markup:
    return macro("blocks", "terms", meanings=meanings)
