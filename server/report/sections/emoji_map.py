"""The map of all emoji, from their public descriptions."""

from collections.abc import Sequence

from fedmoji.common import vectors
from fedmoji.server.report.blocks import figure
from fedmoji.server.report.charts.scatter import ScatterPlot
from fedmoji.server.report.page import Section


def section(favourites: Sequence[str]) -> Section:
    positions = vectors.map_positions()
    used = [emoji for emoji in favourites if emoji in positions]
    return Section(
        "map",
        "A map of emoji",
        f"{len(positions):,} emoji, placed so that those of like meaning lie together. The places come from Unicode's "
        "public descriptions and cost no privacy.",
        [
            figure(
                "Emoji by meaning (t-SNE)",
                ScatterPlot({emoji: positions[emoji] for emoji in [*used, *positions]}),
                f"Emoji appear as there is room{', those that this run found most used first' if used else ''}. Only "
                "nearness means anything; directions and long distances do not.",
            )
        ],
    )
