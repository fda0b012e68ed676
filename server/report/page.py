"""The page around the sections, with a content security policy that lets it load nothing."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files

from markupsafe import Markup

from fedmoji.server.report.blocks import Block, Tile
from fedmoji.server.report.markup import macro


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    lead: str  # the sentence that says what the section shows
    blocks: Sequence[Block] = ()
    gap: str = ""  # what the cohort was too small for
    script: str | None = None  # the name of a file in templates/


def page(
    title: str,
    lead: str,
    sections: Sequence[Section],
    *,
    about: Mapping[str, str] | None = None,
    remark: str = "",
    forbidden: bool = False,
    notes: Sequence[str] = (),
    tiles: Sequence[Tile] = (),
    findings: Sequence[Section] = (),
    footer: str = "",
) -> str:
    """`remark` heads the page, as an alarm if publishing is `forbidden`. The leads of `findings` form a summary."""
    style = _asset("report.css")
    scripts = [_asset(section.script) for section in sections if section.script]
    policy = (
        f"default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src {_digest(style)}; "
        f"script-src {' '.join(map(_digest, scripts)) or repr('none')}"
    )
    return str(
        macro(
            "page",
            "page",
            title=title,
            lead=lead,
            about=about,
            sections=sections,
            remark=remark,
            forbidden=forbidden,
            notes=notes,
            tiles=tiles,
            findings=findings,
            footer=footer,
            policy=policy,
            style=style,
            scripts=scripts,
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
    return str(macro("page", "fragment", **head, findings=findings, sections=sections, style=style))


def _asset(name: str) -> Markup:
    return Markup((files("fedmoji.server.report") / "templates" / name).read_text("utf-8"))


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
