"""What a section is made of. A plain string is a paragraph, and stays text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from server.estimates import Estimate
from server.report.markup import macro
from server.report.wording import UNKNOWN, Form, percent, span

Block = str | Markup


@dataclass(frozen=True)
class Tile:
    """A headline figure."""

    label: str
    value: str
    detail: str = ""


def tile(label: str, estimate: Estimate | None, form: Form = percent, detail: str = "") -> Tile:
    if estimate is None:
        return Tile(label, UNKNOWN, "too few phones to tell")
    return Tile(label, form(estimate["value"]), "; ".join(filter(None, [span(estimate, form), detail])))


def tiles(*figures: Tile) -> Markup:
    return macro("blocks", "tiles", figures=figures)


def figure(title: str, chart: Block, caption: str = "") -> Markup:
    return macro("blocks", "figure", title=title, chart=chart, caption=caption)


def beside(*blocks: Block) -> Markup:
    """In two columns, where there is room."""
    return macro("blocks", "beside", blocks=blocks)


def folded(summary: str, *blocks: Block) -> Markup:
    """Hidden until asked for, and shown in print."""
    return macro("blocks", "folded", summary=summary, blocks=blocks)


def table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> Markup:
    """The first cell of a row is its heading."""
    return macro("blocks", "table", head=head, rows=rows)


def bullets(items: Sequence[str]) -> Markup:
    return macro("blocks", "bullets", items=items)


def terms(meanings: Mapping[str, Block]) -> Markup:
    return macro("blocks", "terms", meanings=meanings)


def emoji_row(details: Mapping[str, str]) -> Markup:
    """Emoji side by side, each over a short figure, and named on hover."""
    return macro("blocks", "emoji_row", details=details)
