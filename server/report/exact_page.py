"""The report in DIR-exact: a run's private figures beside the exact ones."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fedmoji.server.estimates import Estimate, estimate
from fedmoji.server.findings import Figure, Findings, Record
from fedmoji.server.record import Run
from fedmoji.server.report.blocks import Block, Tile, beside, figure, folded, table
from fedmoji.server.report.charts import paired_bars
from fedmoji.server.report.page import Section, page
from fedmoji.server.report.wording import Form, counted, percent, shown, whole

_TITLES = {"auc": "AUC", "rate_cdf": "The rate's distribution", "co_use": "Co-use (PMI)", "majority": "Majority guess"}
_DRAWN = 5  # of a family's figures
_LISTED = 100  # of those that miss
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
    parts = {"phones": ("The cohort", [Pair(("phones",), run.phones, phones, whole)] if phones else [])}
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
        remark=remark,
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
    return next((findings.forms[key] for key in path if key in findings.forms), findings.form)


def _figures(node: Any, path: Path, identity: Sequence[str]) -> Iterator[tuple[Path, Figure]]:
    """A row of a list goes by its `identity`, not by its place: lists are ranked by their figures."""
    if node is None or isinstance(node, Estimate):
        yield path, node
    elif isinstance(node, Record | dict):
        for key, child in dict(node).items():
            yield from _figures(child, (*path, key), identity)
    elif isinstance(node, list):
        for at, row in enumerate(each for each in node if isinstance(each, Record)):
            values = (getattr(row, key, ()) for key in identity)
            names = [str(name) for each in values for name in (each if isinstance(each, list | tuple) else [each])]
            yield from _figures(row, (*path, " ".join(names) or str(at + 1)), identity)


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
    families: dict[str, list[Pair]] = defaultdict(list)
    for pair in compared:
        families[pair.path[:2][-1]].append(pair)
    by_height = sorted(families, key=lambda name: min(len(families[name]), _DRAWN))
    blocks: list[Block] = [beside(*(_family(name, families[name]) for name in by_height))]
    if misses := [pair for pair in compared if pair.private and not pair.holds]:
        rows = [
            (_name(pair.path[1:] or pair.path), shown(pair.private, pair.form), pair.form(pair.exact.value))
            for pair in misses[:_LISTED]
        ]
        summary = f"{'The first' if misses[_LISTED:] else 'The'} {counted(len(rows), 'interval')} that missed"
        blocks.append(folded(summary, table(("Figure", "Private", "Exact"), rows)))
    return Section(part, title, _verdict(compared), blocks)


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
