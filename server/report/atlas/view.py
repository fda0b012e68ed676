"""The atlas's part of result.json, as the sections read it. Any figure may be unknown, and most may be absent."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from fedmoji.server.report.blocks import Block, figure
from fedmoji.server.report.charts import bars, paired_bars
from fedmoji.server.report.wording import Form, percent, quoted
from fedmoji.server.study import Json, key_of

ALL = "all"

_MOST_SERIES = 8  # as many as there are colours


@dataclass(frozen=True)
class Atlas:
    stats: Json
    classes: tuple[str, ...]  # as keys of the result
    group: str  # the column's name, ready for a sentence

    @classmethod
    def of(cls, result: Json) -> Self:
        return cls(result["stats"], tuple(map(key_of, result["classes"])), quoted(result["settings"]["group"] or ""))

    def overall(self, statistic: str) -> Any:
        return self.stats.get(statistic, {}).get(ALL)

    def by_class(self, statistic: str) -> Json:
        """Of the classes of which something is known."""
        parts = self.stats.get(statistic, {})
        return {name: parts[name] for name in self.classes if _any_known(parts.get(name))}

    def by_group(self, statistic: str) -> Json:
        return {name: part for name, part in self.stats["by_group"].get(statistic, {}).items() if _any_known(part)}

    def series(self, statistic: str) -> Json:
        """What one chart compares: the classes where they are known and few enough, or else everyone."""
        classes = self.by_class(statistic)
        if len(classes) >= 2 and len(self.classes) <= _MOST_SERIES:
            return {name: classes.get(name, {}) for name in self.classes}
        return {ALL: self.overall(statistic)} if _any_known(self.overall(statistic)) else {}

    def compared(self, statistic: str, title: str, caption: str = "", form: Form = percent) -> Block:
        """A bar for everyone, and one for each class."""
        parts = self.stats.get(statistic, {})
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
