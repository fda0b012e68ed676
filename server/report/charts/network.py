"""A network of emoji, with a numbered disc for each community and a thicker line for a stronger link."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import ClassVar

from fedmoji.server.estimates import Estimate
from fedmoji.server.report.charts.canvas import MARGIN, SOFT, WIDTH, Canvas, colour_of
from fedmoji.server.report.charts.discs import Disc, box_around, placed
from fedmoji.server.report.charts.plot import ENDS, Numbers, Plot, ends
from fedmoji.server.report.wording import hundredths, shown

_THINNEST, _THICKEST = 0.6, 4.0


@dataclass(frozen=True)
class _Link:
    first: str
    second: str
    strength: Estimate | None

    @property
    def words(self) -> str:
        return shown(self.strength, hundredths) if self.strength else ""


@dataclass(frozen=True, eq=False)
class NetworkPlot(Plot):
    template: ClassVar = "charts", "network"

    links: Sequence[_Link]
    discs: Sequence[Disc]
    measure: str  # of the strengths

    @cached_property
    def places(self) -> dict[str, tuple[int, int]]:
        return {emoji: place for disc in self.discs for emoji, place in disc.places.items()}

    @cached_property
    def community(self) -> dict[str, int]:
        return {emoji: number for number, disc in enumerate(self.discs, 1) for emoji in disc.places}

    @cached_property
    def box(self) -> tuple[int, int, int, int]:
        return box_around(self.discs)

    @cached_property
    def strongest(self) -> float:
        return max((link.strength.value for link in self.links if link.strength), default=0)

    def thickness(self, strength: Estimate | None) -> float:
        if not strength or self.strongest <= 0:
            return 1
        return round(_THINNEST + (_THICKEST - _THINNEST) * max(strength.value, 0) / self.strongest, 1)

    def numbers(self) -> Numbers:
        return ["emoji", "with", "community", "its community", *ENDS], [
            [link.first, link.second, self.community[link.first], self.community[link.second], *ends(link.strength)]
            for link in self.links
        ]

    def draw(self, canvas: Canvas) -> None:
        if self.strongest > 0:
            self._key(canvas)
        left, top, width, height = self.box
        scale = min((WIDTH - 2 * MARGIN) / width, 1)

        def at(x: float, y: float) -> tuple[float, float]:
            return WIDTH / 2 + scale * (x - left - width / 2), canvas.y + scale * (y - top)

        for index, disc in enumerate(self.discs):
            (x, y), colour = at(disc.x, disc.y), colour_of(index)
            canvas.shape("circle", cx=x, cy=y, r=scale * disc.radius, fill=colour, fill_opacity=0.13, stroke=colour)
        for link in self.links:
            (x1, y1), (x2, y2) = at(*self.places[link.first]), at(*self.places[link.second])
            opacity = 0.45 if self.community[link.first] == self.community[link.second] else 0.22
            canvas.line(x1, y1, x2, y2, SOFT, stroke_width=self.thickness(link.strength), opacity=opacity)
        for number, disc in enumerate(self.discs, 1):
            x, y = at(disc.x - 0.72 * disc.radius, disc.y - 0.72 * disc.radius)
            canvas.shape("circle", cx=x, cy=y, r=9 * scale, fill="#fff", stroke=SOFT)
            canvas.text(x, y, str(number), 11 * scale, anchor="middle", bold=True)
        for emoji, place in self.places.items():
            canvas.text(*at(*place), emoji, 20 * scale, anchor="middle")
        canvas.y += scale * height

    def _key(self, canvas: Canvas) -> None:
        canvas.paragraph(f"{self.measure}:")
        for at, part in enumerate((0.25, 0.5, 1)):
            x, value = MARGIN + 90 * at, part * self.strongest
            thickness = self.thickness(Estimate(value, value, value))
            canvas.line(x, canvas.y + 9, x + 30, canvas.y + 9, SOFT, stroke_width=thickness, opacity=0.45)
            canvas.text(x + 36, canvas.y + 9, hundredths(value), 11, SOFT)
        canvas.y += 22


def network(
    links: Sequence[tuple[str, str]],
    communities: Sequence[Sequence[str]],
    strengths: Sequence[Estimate] = (),
    measure: str = "Strength",
) -> NetworkPlot:
    """Every linked emoji is in one community. They are numbered in the order given. `strengths` go with `links`."""
    paired = zip_longest(links, strengths)
    return NetworkPlot([_Link(a, b, strength) for (a, b), strength in paired], placed(links, communities), measure)
