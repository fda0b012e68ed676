"""What a section is made of. A plain string is a paragraph, and stays text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from fedmoji.server.estimates import Estimate
from fedmoji.server.report.markup import macro
from fedmoji.server.report.wording import UNKNOWN, Form, percent, ranked, span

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
    return Tile(label, form(estimate.value), "; ".join(filter(None, [span(estimate, form), detail])))


def tiles(*figures: Tile) -> Markup:
    return macro("blocks", "tiles", figures=figures)


def figure(title: str, chart: Block, caption: str = "") -> Markup:
    return macro("blocks", "figure", title=title, chart=chart, caption=caption)


def beside(*blocks: Block) -> Markup:
    """In two columns, where there is room. Empty blocks are left out."""
    return macro("blocks", "beside", blocks=blocks) if any(blocks) else Markup()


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


def emoji_lists(lists: Mapping[str, Mapping[str, Estimate | None]], most: int, form: Form = percent) -> Markup:
    """Under each heading its largest known emoji, each over its figure, with name and interval on hover."""
    tops = {heading: top for heading, each in lists.items() if (top := list(ranked(each).items())[:most])}
    return macro("blocks", "emoji_lists", tops=tops, form=form) if tops else Markup()


def calendar(months: Mapping[str, Sequence[str]]) -> Markup:
    """Each month with its emoji."""
    return macro("blocks", "calendar", months=months)
