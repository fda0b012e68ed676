"""Charts. In the page their positions are percentages and text is never scaled, so they are legible at any width."""

from fedmoji.server.report.charts.bars import bars, paired_bars
from fedmoji.server.report.charts.lines import Curve, cdfs, lines, timeline
from fedmoji.server.report.charts.network import network

__all__ = ["Curve", "bars", "cdfs", "lines", "network", "paired_bars", "timeline"]
