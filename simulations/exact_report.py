"""The report in DIR-exact: a run's private figures beside the exact ones."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fedmoji.server.estimates import Estimate, estimate
from fedmoji.server.report.blocks import Block, Tile, beside, figure, folded, table
from fedmoji.server.report.charts import paired_bars
from fedmoji.server.report.page import Section, page
from fedmoji.server.report.wording import Form, counted, decimal, hundredths, percent, shown, significant, whole
from fedmoji.server.study import Json

_PARTS = {"phones": "The cohort", "trait": "The model", "stats": "The statistics", "suggest": "The suggestions"}
_TITLES = {"auc": "AUC", "rate_cdf": "The rate's distribution", "co_use": "Co-use (PMI)", "majority": "Majority guess"}
_FORMS: dict[str, Form] = {
    "phones": whole,
    "evaluators": whole,
    "auc": decimal,
    "emoji_per_message": hundredths,
    "pmi": hundredths,
    "information": significant,
}
# What tells one row of a list from another. Its place does not: lists are ranked by the figures.
_IDENTITY = ("emoji", "a", "b", "label", "classes", "months", "seasons", "companion")
_DRAWN = 5  # of a family's figures
_LISTED = 100  # of those that miss
_FLOAT_ERROR = 1e-6

Path = tuple[str, ...]


@dataclass(frozen=True)
class Pair:
    path: Path
    private: Estimate | None
    exact: Estimate

    @property
    def holds(self) -> bool:
        value = self.exact["value"]
        slack = _FLOAT_ERROR * max(1, abs(value))
        return self.private is not None and self.private["low"] - slack <= value <= self.private["high"] + slack

    @property
    def form(self) -> Form:
        return next((_FORMS[key] for key in self.path if key in _FORMS), percent)


def render(private: Json, exact: Json) -> str:
    given, true = (dict(_figures({part: result.get(part) for part in _PARTS})) for result in (private, exact))
    # The exact shares leave out an emoji that nobody typed, and a run that shows one must count as a miss.
    never_typed = {path: estimate(0, 0, 0) for path in given if path[:2] == ("stats", "emoji_share")}
    true = never_typed | true
    pairs = [Pair(path, each, counterpart) for path, each in given.items() if (counterpart := true.get(path))]
    parts = {part: [pair for pair in pairs if pair.path[0] == part] for part in _PARTS}
    sections = [_section(part, compared) for part, compared in parts.items() if compared]
    known, held = _tally(pairs)
    unmatched = sum(each is not None for each in given.values()) - known
    return page(
        "Private figures beside exact ones",
        f"Run {private['run']}, checked against the same figures computed straight from the data. An interval should "
        "hold the exact figure 95 times in 100, or more often where it also allows for clipping. The figures of one "
        "run share their noise, so misses come in bunches.",
        sections,
        remark=exact["remark"],
        forbidden=True,
        notes=private["notes"],
        tiles=[
            Tile("Intervals that hold", f"{held:,} of {known:,}", percent(held / known) if known else ""),
            Tile("Not compared", whole(unmatched), "figures that the exact result lacks, or cuts or ranks otherwise"),
        ],
        findings=sections,
        footer=exact["remark"],
    )


def _figures(node: Any, path: Path = ()) -> Iterator[tuple[Path, Estimate | None]]:
    if node is None or _is_estimate(node):
        yield path, node
    elif isinstance(node, dict):
        for key, child in node.items():
            yield from _figures(child, (*path, key))
    elif isinstance(node, list):
        for row in node:
            if isinstance(row, dict) and not _is_estimate(row):
                names = (row[key] if isinstance(row[key], list) else [row[key]] for key in _IDENTITY if key in row)
                yield from _figures(row, (*path, " ".join(str(name) for each in names for name in each)))


def _is_estimate(node: Any) -> bool:
    """A class may be called "value", so the keys alone do not tell."""
    return isinstance(node, dict) and all(isinstance(node.get(key), int | float) for key in ("value", "low", "high"))


def _tally(compared: Sequence[Pair]) -> tuple[int, int]:
    return sum(pair.private is not None for pair in compared), sum(pair.holds for pair in compared)


def _verdict(compared: Sequence[Pair]) -> str:
    known, held = _tally(compared)
    if not known:
        return "The run left this unknown."
    if known == 1:
        return f"The interval {'holds' if held else 'misses'} the exact figure."
    return f"{held:,} of {known:,} intervals hold the exact figure."


def _section(part: str, compared: Sequence[Pair]) -> Section:
    families: dict[str, list[Pair]] = defaultdict(list)
    for pair in compared:
        families[pair.path[:2][-1]].append(pair)
    by_height = sorted(families, key=lambda name: min(len(families[name]), _DRAWN))
    blocks: list[Block] = [beside(*(_family(name, families[name]) for name in by_height))]
    if misses := [pair for pair in compared if pair.private and not pair.holds]:
        rows = [
            (_name(pair.path[1:] or pair.path), shown(pair.private, pair.form), pair.form(pair.exact["value"]))
            for pair in misses[:_LISTED]
        ]
        summary = f"{'The first' if misses[_LISTED:] else 'The'} {counted(len(rows), 'interval')} that missed"
        blocks.append(folded(summary, table(("Figure", "Private", "Exact"), rows)))
    return Section(part, _PARTS[part], _verdict(compared), blocks)


def _family(name: str, members: Sequence[Pair]) -> Block:
    """Draws the first few in one unit, those that the run gave before those that it left unknown."""
    form = members[0].form
    alike = sorted((pair for pair in members if pair.form is form), key=lambda pair: pair.private is None)
    drawn = {_name(pair.path[2:]): pair for pair in alike[:_DRAWN]}
    rows = {label: {"private": pair.private, "exact": pair.exact} for label, pair in drawn.items()}
    misses = {label: "✗ misses" for label, pair in drawn.items() if pair.private and not pair.holds}
    caption = _verdict(members) + f" The first {len(drawn)} are drawn." * (len(members) > len(drawn))
    title = _TITLES.get(name, name.replace("_", " ").capitalize())
    return figure(title, paired_bars(rows, form, baseline="exact", remarks=misses), caption)


def _name(path: Path) -> str:
    return " · ".join(path)
