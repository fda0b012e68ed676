"""The atlas's figures, as the sections read them. Any figure may be unknown, and most may be absent."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from fedmoji.server.atlas.statistics import Analyses
from fedmoji.server.report.blocks import Block, figure
from fedmoji.server.report.charts import bars, paired_bars
from fedmoji.server.report.wording import Form, percent, quoted
from fedmoji.server.study import key_of

ByWho = dict[str, Any]  # a statistic's figures, at whatever depth it has them

ALL = "all"

_MOST_SERIES = 8  # as many as there are colours


@dataclass(frozen=True)
class View:
    stats: Analyses
    classes: tuple[str, ...]  # as keys of the result
    group: str  # the column's name, ready for a sentence

    @classmethod
    def of(cls, stats: Analyses) -> Self:
        return cls(stats, tuple(map(key_of, stats.classes)), quoted(stats.group or ""))

    @property
    def false_discoveries(self) -> str:
        """To follow a list of findings."""
        rate = self.stats.false_discovery_rate
        return (
            f" The false discovery rate is {rate:.0%}: on average, at most that share of the list is chance."
            if rate
            else ""
        )

    def overall(self, statistic: str) -> Any:
        return getattr(self.stats, statistic).get(ALL)

    def by_class(self, statistic: str) -> ByWho:
        """Of the classes of which something is known."""
        parts = getattr(self.stats, statistic)
        return {name: parts[name] for name in self.classes if _any_known(parts.get(name))}

    def by_group(self, statistic: str) -> ByWho:
        return {name: part for name, part in getattr(self.stats.by_group, statistic).items() if _any_known(part)}

    def series(self, statistic: str) -> ByWho:
        """What one chart compares: the classes where they are known and few enough, or else everyone."""
        classes = self.by_class(statistic)
        if len(classes) >= 2 and len(self.classes) <= _MOST_SERIES:
            return {name: classes.get(name, {}) for name in self.classes}
        return {ALL: self.overall(statistic)} if _any_known(self.overall(statistic)) else {}

    def compared(self, statistic: str, title: str, caption: str = "", form: Form = percent) -> Block:
        """A bar for everyone, and one for each class."""
        parts = getattr(self.stats, statistic)
        if not _any_known(parts):
            return ""
        names = [ALL, *self.classes] if self.by_class(statistic) else [ALL]
        return figure(title, bars({name: parts.get(name) for name in names}, form, order=self.classes), caption)

    def itemised(self, statistic: str, items: Mapping[str, str], title: str, caption: str = "") -> Block:
        """A row for each of `items`, given as key and label, with the classes side by side."""
        series = self.series(statistic)
        if not series or not items:
            return ""
        if ALL in series:
            return figure(title, bars({label: series[ALL].get(item) for item, label in items.items()}), caption)
        rows = {label: {name: part.get(item) for name, part in series.items()} for item, label in items.items()}
        return figure(title, paired_bars(rows), caption)


def _any_known(node: Any) -> bool:
    return any(map(_any_known, node.values())) if isinstance(node, dict) else node not in (None, [])
