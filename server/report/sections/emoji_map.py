"""The map of all emoji, from their public descriptions."""

from collections.abc import Sequence

from fedmoji.common import vectors
from fedmoji.server.report.blocks import figure
from fedmoji.server.report.markup import macro
from fedmoji.server.report.page import Section

_SIDE = 2000


def section(favourites: Sequence[str]) -> Section:
    positions = vectors.map_positions()
    used = [emoji for emoji in favourites if emoji in positions]
    # Where emoji would overlap, the script keeps the earlier one.
    places = {emoji: [round(_SIDE * part) for part in positions[emoji]] for emoji in [*used, *positions]}
    return Section(
        "map",
        "A map of emoji",
        f"{len(places):,} emoji, placed so that those of like meaning lie together. The places come from Unicode's "
        "public descriptions and cost no privacy.",
        [
            figure(
                "Emoji by meaning (t-SNE)",
                macro("emoji_map", "emoji_map", places=places, side=_SIDE),
                "Scroll, pinch or use the buttons to zoom, and drag or use the arrow keys to move. More emoji appear "
                f"as there is room{', those that this run found most used first' if used else ''}. Only nearness "
                "means anything; directions and long distances do not.",
            )
        ],
        script="emoji_map.js",
    )
