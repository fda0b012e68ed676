"""A self-contained SVG, drawn from the top down. It has no style sheet, so that any program shows it alike."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from markupsafe import escape

from fedmoji.common.vocabulary import INDEX
from fedmoji.server.report.markup import harmless

WIDTH, MARGIN = 720, 16
INK, SOFT, RULE, GREY, ALARM = "#1d2129", "#5a616e", "#e0ddd5", "#b4b8c0", "#a8201a"
# Eight colours and seven shapes, so that no two of 56 series look the same. report.css has the same colours.
COLOURS = ("#3f86d0", "#e8892b", "#27a083", "#c8609e", "#8a72d6", "#b39a1c", "#dd5f52", "#3fb0c9")
SHAPES = (
    "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
    "m-3.2-3.2h6.4v6.4h-6.4z",
    "m0-4.5 4.3 7.8h-8.6z",
    "m0-4.6 4.6 4.6-4.6 4.6-4.6-4.6z",
    "m0 4.5 4.3-7.8h-8.6z",
    "m-1.4-4.4h2.8v3h3v2.8h-3v3h-2.8v-3h-3v-2.8h3z",
    "m4.5 0-7.8 4.3v-8.6z",
)
SIGN = "<metadata>fedmoji</metadata>"

_SANS = "Helvetica,Arial,'Liberation Sans','DejaVu Sans',sans-serif"
_EMOJI_FONTS = "'Apple Color Emoji','Segoe UI Emoji','Noto Color Emoji'"
_EMOJI_WIDTH = 1.25  # em
# Helvetica's, in thousandths of an em, from the space to the tilde. Arial and Liberation Sans have the same.
_ADVANCES = """
    278 278 355 556 556 889 667 191 333 333 389 584 278 333 278 278 556 556 556 556 556 556 556 556 556 556 278 278 584
    584 584 556 1015 667 667 722 722 667 611 778 722 278 500 667 556 833 722 778 667 778 722 667 611 722 667 944 667 667
    611 278 278 278 469 556 333 556 556 500 556 556 278 556 556 222 222 500 222 833 556 556 556 556 333 500 278 556 500
    722 500 500 500 334 260 334 584
"""
_WIDTHS = {chr(32 + at): int(width) / 1000 for at, width in enumerate(_ADVANCES.split())} | {"“": 0.333, "”": 0.333}
_MODIFIERS = "[\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]*"
_PART = f"(?:[\U0001f000-\U0001faff\u231a-\u2b55]|[\xa9-\u3299](?=\ufe0f)){_MODIFIERS}"
_EMOJI = re.compile(f"([\U0001f1e6-\U0001f1ff]{{2}}|[#*0-9]\ufe0f\u20e3|{_PART}(?:\u200d{_PART})*)")
_ANCHORS = {"start": 0, "middle": 0.5, "end": 1}


class Canvas:
    def __init__(self) -> None:
        self.y: float = MARGIN  # down to which it is filled
        self._parts: list[str] = []
        self._emoji: list[str] = []  # they share their fonts, and lie on top

    def shape(self, tag: str, **attributes: float | str) -> None:
        """For values of our own: they are not escaped."""
        self._parts.append(f"<{tag}{_attributes(attributes)}/>")

    def line(self, x1: float, y1: float, x2: float, y2: float, colour: str = RULE, **more: float | str) -> None:
        self.shape("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=colour, **more)

    def marker(self, x: float, y: float, series: int) -> None:
        self.shape("path", d=f"M{x:.1f} {y:.1f}{SHAPES[series % len(SHAPES)]}", fill=colour_of(series))

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float = 12,
        fill: str = INK,
        anchor: str = "start",
        bold: bool = False,
    ) -> None:
        """On one line, whose middle is at `y`. Each emoji is set by itself, as converters garble one within text."""
        runs = list(_runs(harmless(" ".join(str(text).split()))))
        if len(runs) > 1:
            x, anchor = x - _ANCHORS[anchor] * width_of(text, size, bold), "start"
        for run, is_emoji in runs:
            indent = width_of(" ", size) * run.startswith(" ")
            style: dict[str, float | str] = {"x": x + indent, "y": y + 0.35 * size, "font_size": size, "fill": fill}
            style |= {"font_weight": "bold"} if bold and not is_emoji else {}
            style |= {"text_anchor": anchor} if anchor != "start" else {}
            if run.strip():
                (self._emoji if is_emoji else self._parts).append(
                    f"<text{_attributes(style)}>{escape(run.strip())}</text>"
                )
            x += width_of(run, size, bold)

    def paragraph(self, text: str, size: float = 11, fill: str = SOFT, bold: bool = False) -> None:
        for line in wrapped(text, WIDTH - 2 * MARGIN, size, bold):
            self.text(MARGIN, self.y + 0.7 * size, line, size, fill, bold=bold)
            self.y += 1.4 * size

    def legend(self, series: dict[str, int | None], lines: bool = False) -> None:
        """Each name with its colour; None is grey."""
        x: float = MARGIN
        for name, index in series.items():
            label = wrapped(name, WIDTH - 2 * MARGIN - 30, 12) or [""]
            room = 42 + max(width_of(each, 12) for each in label)
            if x > MARGIN and x + room > WIDTH:
                x, self.y = MARGIN, self.y + 18
            if lines:
                self.line(x, self.y + 9, x + 22, self.y + 9, colour_of(index), stroke_width=2)
                self.marker(x + 11, self.y + 9, index or 0)
            else:
                self.shape("rect", x=x + 8, y=self.y + 3, width=14, height=12, rx=2, fill=colour_of(index))
            for at, each in enumerate(label):
                self.y += 16 * bool(at)
                self.text(x + 28, self.y + 9, each)
            x += room
        self.y += 26

    def svg(self, title: str) -> str:
        height = round(self.y + MARGIN)
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" '
            f'font-family="{_SANS}" role="img">{SIGN}<title>{escape(harmless(title))}</title>\n'
            f'<rect width="{WIDTH}" height="{height}" fill="#fff"/>\n'
            + "\n".join([*self._parts, f'<g font-family="{_EMOJI_FONTS}">', *self._emoji, "</g></svg>\n"])
        )


def colour_of(series: int | None) -> str:
    return GREY if series is None else COLOURS[series % len(COLOURS)]


@lru_cache(4096)
def width_of(text: str, size: float, bold: bool = False) -> float:
    """About how wide it is set."""
    ems = sum(_EMOJI_WIDTH if is_emoji else sum(map(_advance, run)) for run, is_emoji in _runs(str(text)))
    return ems * size * (1.08 if bold else 1)


def wrapped(text: str, room: float, size: float, bold: bool = False) -> list[str]:
    """Nothing is cut off: a word that is wider than the room is broken."""
    lines: list[str] = []
    used, space = room, width_of(" ", size, bold)
    for word in str(text).split():
        whole = width_of(word, size, bold) <= room
        letters = (letter for run, is_emoji in _runs(word) for letter in ([run] if is_emoji else run))
        for at, piece in enumerate([word] if whole else letters):
            gap, width = space * (not at), width_of(piece, size, bold)
            if lines and used + gap + width <= room:
                lines[-1], used = lines[-1] + " " * (not at) + piece, used + gap + width
            else:
                lines, used = [*lines, piece], width
    return lines


def _runs(text: str) -> Iterator[tuple[str, bool]]:
    """Each with whether it is an emoji."""
    start = 0
    for found in () if text.isascii() else _EMOJI.finditer(text):
        if found[0] in INDEX or found[0] >= "\U0001f000":
            if start < found.start():
                yield text[start : found.start()], False
            yield found[0], True
            start = found.end()
    if start < len(text):
        yield text[start:], False


def _advance(letter: str) -> float:
    return _WIDTHS.get(letter) or (1 if unicodedata.east_asian_width(letter) in "WF" else 0.6)


def _attributes(values: dict[str, float | str]) -> str:
    written = ((name, each if isinstance(each, str) else f"{round(each, 2):g}") for name, each in values.items())
    return "".join(f' {name.replace("_", "-")}="{each}"' for name, each in written)
