"""The report in DIR-exact: a run's private figures beside the exact ones."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from fedmoji.server.estimates import Estimate, estimate
from fedmoji.server.findings import Figure, Findings, Record
from fedmoji.server.record import Run
from fedmoji.server.report.blocks import Block, Tile, beside, figure, folded, table
from fedmoji.server.report.charts import paired_bars
from fedmoji.server.report.elements import Stamp
from fedmoji.server.report.field_names import Field, in_words
from fedmoji.server.report.page import Section, page
from fedmoji.server.report.wording import Form, capitalised, counted, hundredths, percent, points, shown, whole, written

_WHOLE = 24  # a list of up to so many figures is drawn whole
_DRAWN = 12  # of a longer one
_FLOAT_ERROR = 1e-6

Path = tuple[str, ...]


@dataclass(frozen=True)
class Pair:
    path: Path
    private: Estimate | None
    exact: Estimate
    form: Form

    @property
    def holds(self) -> bool:
        value = self.exact.value
        slack = _FLOAT_ERROR * max(1, abs(value))
        return self.private is not None and self.private.low - slack <= value <= self.private.high + slack


def render(run: Run, found: Mapping[str, Findings], phones: Figure, exact: Mapping[str, Findings], remark: str) -> str:
    parts = {"phones": ("The cohort", [Pair((Field("phones"),), run.phones, phones, whole)] if phones else [])}
    given = int(run.phones is not None)
    for key, each in found.items():
        private, true = (dict(_figures(part, (key,), each.identity)) for part in (each, exact.get(key)))
        # A run that shows an emoji which nobody typed must count as a miss.
        true = {path: estimate(0, 0, 0) for path in private if path[1] in each.complete} | true
        compared = [
            Pair(path, own, other, _form(each, path)) for path, own in private.items() if (other := true.get(path))
        ]
        parts[key] = each.title if sum(type(other) is type(each) for other in found.values()) == 1 else "", compared
        given += sum(own is not None for own in private.values())
    sections = [_section(key, title or key, compared) for key, (title, compared) in parts.items() if compared]
    pairs = [pair for _, compared in parts.values() for pair in compared]
    known, held = _tally(pairs)
    return page(
        "Private figures beside exact ones",
        f"Run {run.run}, checked against the same figures computed straight from the data. An interval should "
        "hold the exact figure 95 times in 100, or more often where it also allows for clipping. The figures of one "
        "run share their noise, so misses come in bunches.",
        sections,
        stamp=Stamp(remark, f"Run {run.run}, fedmoji {run.version}.", "Ranges are the run's 95% intervals."),
        forbidden=True,
        notes=run.notes,
        tiles=[
            Tile("Intervals that hold", f"{held:,} of {known:,}", percent(held / known) if known else ""),
            Tile(
                "Not compared", whole(given - known), "figures that the exact result lacks, or cuts or ranks otherwise"
            ),
        ],
        findings=sections,
        footer=remark,
    )


def _form(findings: Findings, path: Path) -> Form:
    own = (findings.forms[key] for key in path if isinstance(key, Field) and key in findings.forms)
    form = next(own, findings.form)
    return hundredths if form is points and any("emoji per" in key for key in path) else form


def _figures(node: Any, path: Path, identity: Sequence[str]) -> Iterator[tuple[Path, Figure]]:
    """A row of a list goes by its `identity`, not by its place: lists are ranked by their figures."""
    if node is None or isinstance(node, Estimate):
        yield path, node
    elif isinstance(node, Record | dict):
        children = node.items() if isinstance(node, dict) else ((Field(key), child) for key, child in node)
        for key, child in children:
            yield from _figures(child, (*path, key), identity)
    elif isinstance(node, list):
        for at, row in enumerate(each for each in node if isinstance(each, Record)):
            names = [_identified(key, value) for key in identity if (value := vars(row).get(key))]
            yield from _figures(row, (*path, " ".join(names) or str(at + 1)), identity)


def _identified(key: str, value: object) -> str:
    text = ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return {"months": f"in month {text}", "since": f"since {text}", "classes": f"({text})"}.get(key, text)


def _tally(compared: Sequence[Pair]) -> tuple[int, int]:
    return sum(pair.private is not None for pair in compared), sum(pair.holds for pair in compared)


def _verdict(compared: Sequence[Pair]) -> str:
    known, held = _tally(compared)
    if not known:
        return "The run left this unknown."
    if known == 1:
        return f"The interval {'holds' if held else 'misses'} the exact figure."
    return f"{held:,} of {known:,} intervals hold the exact figure."


def _section(part: str, title: str, compared: Sequence[Pair]) -> Section:
    families: dict[Path, list[Pair]] = defaultdict(list)
    for pair in compared:
        leading = tuple(takewhile(lambda key: isinstance(key, Field), pair.path[1:]))
        families[leading or pair.path[:2][-1:]].append(pair)
    drawn = sorted((_family(name, members) for name, members in families.items()), key=lambda each: each[0])
    blocks: list[Block] = [beside(*(chart for _, chart in drawn))]
    if misses := [pair for pair in compared if pair.private and not pair.holds]:
        blocks.append(folded(f"The {counted(len(misses), 'interval')} that missed", _table(misses)))
    blocks.append(folded(f"All {counted(len(compared), 'figure')}", _table(compared)))
    return Section(part, title, _verdict(compared), blocks)


def _table(pairs: Sequence[Pair]) -> Block:
    rows = [
        (
            in_words(pair.path[1:] or pair.path),
            shown(pair.private, pair.form),
            written(pair.form(pair.exact.value), pair.exact.value),
            "yes" if pair.holds else "no" if pair.private else "",
        )
        for pair in pairs
    ]
    return table(("Figure", "Private", "Exact", "Holds"), rows)


def _family(name: Path, members: Sequence[Pair]) -> tuple[int, Block]:
    """With its number of rows. It draws figures of one unit: all of a short list, or else everyone's."""
    form = members[0].form
    alike = [pair for pair in members if pair.form is form]
    within = [(pair.path[1 + len(name) :], pair) for pair in alike]
    first = [(path, pair) for path, pair in within if path[:1] == within[0][0][:1]]
    if len(within) > _DRAWN and 1 < len(first) <= _WHOLE:
        within = first
    elif len(within) > _WHOLE:
        within = sorted(within, key=lambda each: each[1].private is None)[:_DRAWN]
    drawn = {in_words(path): pair for path, pair in within}
    rows = {label: {"private": pair.private, "exact": pair.exact} for label, pair in drawn.items()}
    misses = {label: "✗ misses" for label, pair in drawn.items() if pair.private and not pair.holds}
    caption = _verdict(members) + f" {len(drawn)} are drawn, and the table has all." * (len(members) > len(drawn))
    chart = paired_bars(rows, form, baseline="exact", remarks=misses)
    return len(rows), figure(capitalised(in_words(name)), chart, caption)
