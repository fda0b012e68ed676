"""Positive and negative emoji, faces and hearts."""

from fedmoji.server.atlas.report.view import View
from fedmoji.server.report.blocks import folded, table
from fedmoji.server.report.page import Section
from fedmoji.server.report.wording import listed, shown

_KINDS = {"positive": "🙂 positive", "negative": "🙁 negative", "faces": "😶 faces", "hearts": "❤️ hearts"}


def section(atlas: View) -> Section:
    overall = atlas.overall("sentiment") or {}
    known = [f"{shown(overall[kind])} are {kind}" for kind in _KINDS if overall.get(kind)]
    lead = f"Of a person's emoji, {listed(known[:2])}." if known else "Nothing is known of sentiment at this ε."
    blocks = [
        atlas.itemised(
            "sentiment",
            _KINDS,
            "Shares of a person's emoji",
            "An emoji's sentiment is read from its Unicode name and keywords, not from how people mean it. The kinds "
            "overlap: a heart is mostly positive too.",
        )
    ]
    if groups := atlas.by_group("sentiment"):
        rows = [[name, *(shown(part.get(kind)) for kind in _KINDS)] for name, part in groups.items()]
        blocks.append(folded(f"Sentiment by {atlas.group}", table(["Group", *map(str.capitalize, _KINDS)], rows)))
    return Section("sentiment", "Sentiment", lead, blocks)
