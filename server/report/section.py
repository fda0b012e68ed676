"""A part of a page, and what can be saved from it."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from fedmoji.server.report.elements import Block, Exhibit, Holder, Stamp

_LONGEST_NAME = 70


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    lead: str  # the sentence that says what the section shows
    blocks: Sequence[Block] = ()
    gap: str = ""  # what the cohort was too small for
    remark: str = ""  # what its saved files must say, beside the page's remark


@dataclass(frozen=True)
class Shelved:
    """An exhibit with what stands around it."""

    exhibit: Exhibit
    anchor: str
    title: str
    caption: str
    stamp: Stamp

    def files(self) -> dict[str, str]:
        return self.exhibit.files(self.title, self.caption, self.stamp)


def shelf(sections: Sequence[Section], stamp: Stamp) -> dict[str, Shelved]:
    """By a name that any file system takes."""
    shelved: dict[str, Shelved] = {}
    for section in sections:
        own = replace(stamp, remark=f"{section.remark} {stamp.remark}".strip())
        for exhibit, title, caption in _exhibits(section.blocks, section.title, ""):
            steady = re.sub(r": \d.*", "", title)  # a figure would change the name from run to run
            stem = _slug(section.anchor if title == section.title else f"{section.anchor} {steady}")
            names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
            shelved[next(name for name in names if name not in shelved)] = Shelved(
                exhibit, section.anchor, title, caption, own
            )
    return shelved


def _exhibits(blocks: Sequence[Block], title: str, caption: str) -> Iterator[tuple[Exhibit, str, str]]:
    for block in blocks:
        if isinstance(block, Exhibit):
            yield block, title, caption
        elif isinstance(block, Holder):
            yield from _exhibits(block.blocks, block.title or title, block.caption or caption)


def _slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text.replace("ε", "epsilon").replace("'", "")).encode("ascii", "ignore")
    return "-".join(re.findall("[a-z0-9]+", plain.decode().lower()))[:_LONGEST_NAME].rstrip("-") or "figure"
