"""The page around the sections, with a content security policy that lets it load nothing."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

from markupsafe import Markup

from fedmoji.server.report.blocks import Tile
from fedmoji.server.report.charts.canvas import SHAPES
from fedmoji.server.report.elements import Stamp
from fedmoji.server.report.markup import as_data, macro
from fedmoji.server.report.section import Section, shelf

__all__ = ["Section", "fragment", "is_page", "page"]

# They make one module, in this order.
_SCRIPTS = "base navigation saving tables readout goal search viewport map network card picking".split()  # noqa: SIM905


def page(
    title: str,
    lead: str,
    sections: Sequence[Section],
    *,
    stamp: Stamp,
    about: Mapping[str, str] | None = None,
    forbidden: bool = False,
    notes: Sequence[str] = (),
    tiles: Sequence[Tile] = (),
    findings: Sequence[Section] = (),
    footer: str = "",
    lookup: object = None,
) -> str:
    """The stamp's remark heads the page, as an alarm if publishing is `forbidden`.

    The leads of `findings` form a summary. With a `lookup`, the page has a search box and a card for each emoji.
    """
    style, script = _asset("report.css"), Markup("").join(_asset(f"scripts/{name}.js") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src {_digest(style)}; "
        f"script-src {_digest(script)}"
    )
    shelved = shelf(sections, stamp)
    return str(
        macro(
            "page",
            "page",
            title=title,
            lead=lead,
            about=about,
            sections=sections,
            remark=stamp.remark,
            forbidden=forbidden,
            notes=notes,
            tiles=tiles,
            findings=findings,
            footer=footer,
            policy=policy,
            style=style,
            script=script,
            shapes=SHAPES,
            searchable=lookup is not None,
            names={each.exhibit: name for name, each in shelved.items()},
            data=as_data({"files": {name: each.files() for name, each in shelved.items()}, "lookup": lookup}),
        )
    )


def is_page(head: bytes) -> bool:
    """Whether a file begins as a `page` does."""
    return " · fedmoji</title>".encode() in head


def fragment(
    sections: Sequence[Section],
    *,
    title: str = "",
    remark: str = "",
    forbidden: bool = False,
    notes: Sequence[str] = (),
    tiles: Sequence[Tile] = (),
    findings: Sequence[Section] = (),
) -> str:
    """For a notebook. The page's style is nested in the fragment's own class, and so leaves the notebook's alone."""
    style = Markup(re.sub(r"(:root|^body) \{", "& {", _asset("report.css"), flags=re.MULTILINE))
    head = {"title": title, "remark": remark, "forbidden": forbidden, "notes": notes, "tiles": tiles}
    return str(macro("page", "fragment", **head, findings=findings, sections=sections, style=style, shapes=SHAPES))


@cache
def _asset(name: str) -> Markup:
    return Markup((files("fedmoji.server.report") / "templates" / name).read_text("utf-8"))


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
