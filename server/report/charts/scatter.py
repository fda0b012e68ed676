"""Emoji at given places in a square. Of those that would overlap, the earlier one is shown."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from fedmoji.server.report.charts.canvas import MARGIN, WIDTH, Canvas
from fedmoji.server.report.charts.plot import Numbers, Plot

_SIZE, _APART = 15, 19


@dataclass(frozen=True, eq=False)
class ScatterPlot(Plot):
    template: ClassVar = "charts", "scatter"

    places: Mapping[str, tuple[float, float]]  # from 0 to 1

    def numbers(self) -> Numbers:
        return ["emoji", "x", "y"], [[emoji, round(x, 4), round(y, 4)] for emoji, (x, y) in self.places.items()]

    def draw(self, canvas: Canvas) -> None:
        side = WIDTH - 2 * MARGIN - _APART
        taken: dict[tuple[int, int], list[tuple[float, float]]] = {}
        for emoji, (across, down) in self.places.items():
            x, y = round(MARGIN + _APART / 2 + side * across), round(canvas.y + _APART / 2 + side * down)
            column, row = x // _APART, y // _APART
            near = (each for a in (-1, 0, 1) for b in (-1, 0, 1) for each in taken.get((column + a, row + b), ()))
            if all(math.dist(each, (x, y)) >= _APART for each in near):
                taken.setdefault((column, row), []).append((x, y))
                canvas.text(x, y, emoji, _SIZE, anchor="middle")
        canvas.y += side + _APART
