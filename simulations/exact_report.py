"""The report in DIR-exact: a run's private figures beside the exact ones."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from server.estimates import Estimate
from server.report.blocks import Block, Tile, beside, figure, folded, table
from server.report.charts import paired_bars
from server.report.page import Section, page
from server.report.wording import Form, counted, decimal, percent, shown, significant, whole
from server.study import Json

_PARTS = {"phones": "The cohort", "trait": "The model", "stats": "The statistics", "suggest": "The suggestions"}
_FORMS: dict[str, Form] = {"phones": whole, "evaluators": whole, "auc": decimal}
_DRAWN = 6  # of a family's figures
_LISTED = 30  # of those that miss
_FLOAT_ERROR = 1e-6


@dataclass(frozen=True)
class Pair:
    path: tuple[str, ...]  # the same in both results
    private: Estimate | None
    exact: Estimate

    @property
    def holds(self) -> bool:
        value = self.exact["value"]
        slack = _FLOAT_ERROR * max(1, abs(value))
        return self.private is not None and self.private["low"] - slack <= value <= self.private["high"] + slack


def pairs(private: Any, exact: Any, path: tuple[str, ...] = ()) -> Iterator[Pair]:
    """Lists are left out: they are ranked or grouped by the figures, so their places do not correspond."""
    if _is_estimate(exact):
        if private is None or _is_estimate(private):
            yield Pair(path, private, exact)
    elif isinstance(private, dict) and isinstance(exact, dict):
        for key in filter(exact.__contains__, private):
            yield from pairs(private[key], exact[key], (*path, key))


def render(private: Json, exact: Json) -> str:
    parts = {part: list(pairs(private.get(part), exact.get(part), (part,))) for part in _PARTS}
    sections = [_section(part, compared) for part, compared in parts.items() if compared]
    everything = [pair for compared in parts.values() for pair in compared]
    known, held = _tally(everything)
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
            Tile("Left unknown", whole(len(everything) - known), "figures that the noise swamped"),
        ],
        findings=sections,
        footer=exact["remark"],
    )


def _is_estimate(node: Any) -> bool:
    """A class may be called "value", so the keys alone do not tell."""
    return isinstance(node, dict) and all(isinstance(node.get(key), int | float) for key in ("value", "low", "high"))


def _tally(compared: Sequence[Pair]) -> tuple[int, int]:
    return sum(pair.private is not None for pair in compared), sum(pair.holds for pair in compared)


def _verdict(compared: Sequence[Pair]) -> str:
    known, held = _tally(compared)
    unknown = len(compared) - known
    if not known:
        return f"The run left {counted(unknown, 'figure')} unknown, and gave none."
    return f"The exact figure lies in {held:,} of {counted(known, 'interval')}" + (
        f"; the run left {unknown:,} more unknown." if unknown else "."
    )


def _section(part: str, compared: Sequence[Pair]) -> Section:
    families: dict[str, list[Pair]] = defaultdict(list)
    for pair in compared:
        families[pair.path[:2][-1]].append(pair)
    blocks: list[Block] = [beside(*(_family(name, members) for name, members in families.items()))]
    if misses := [pair for pair in compared if pair.private and not pair.holds]:
        rows = [
            (_name(pair.path[1:] or pair.path), shown(pair.private, _form(pair)), _form(pair)(pair.exact["value"]))
            for pair in misses[:_LISTED]
        ]
        summary = f"Intervals that miss: {len(misses):,}" + (
            f", of which the first {_LISTED}" * (len(misses) > _LISTED)
        )
        blocks.append(folded(summary, table(("Figure", "Private", "Exact"), rows)))
    return Section(part, _PARTS[part], _verdict(compared), blocks)


def _family(name: str, members: Sequence[Pair]) -> Block:
    """Draws the largest of those in the family's commonest unit, the ones that the run gave first."""
    forms = [_form(pair) for pair in members]
    form = max(dict.fromkeys(forms), key=forms.count)
    alike = [pair for pair in members if _form(pair) is form]
    if len(alike) > _DRAWN:
        alike.sort(key=lambda pair: (pair.private is None, -abs(pair.exact["value"])))
    drawn = {_name(pair.path[2:]): pair for pair in alike[:_DRAWN]}
    rows: Mapping[str, Mapping[str, Estimate | None]] = {
        label: {"private": pair.private, "exact": pair.exact} for label, pair in drawn.items()
    }
    misses = {label: "✗ misses" for label, pair in drawn.items() if pair.private and not pair.holds}
    caption = _verdict(members) + (f" The {len(drawn)} largest are drawn." * (len(members) > len(drawn)))
    title = "AUC" if name == "auc" else name.replace("_", " ").capitalize()
    return figure(title, paired_bars(rows, form, baseline="exact", remarks=misses), caption)


def _form(pair: Pair) -> Form:
    named = (_FORMS[key] for key in (pair.path[:2][-1], pair.path[-1]) if key in _FORMS)
    return next(named, percent if abs(pair.exact["value"]) <= 1 else significant)


def _name(path: Sequence[str]) -> str:
    return " · ".join(path)
