"""The lists that result.json cuts short, whole, from the run's CSV files. Only those show that an emoji is in none."""

import csv
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from fedmoji.server.atlas.statistics import Analyses, Moving, Parts, Seasonal
from fedmoji.server.atlas.trends import LISTED
from fedmoji.server.csv_table import as_typed
from fedmoji.server.estimates import Estimate
from fedmoji.server.study import key_of


@dataclass(frozen=True)
class Whole:
    stats: Analyses
    files: Mapping[str, bytes]

    @property
    def has_group_shares(self) -> bool:
        return "stats/emoji_share.csv" in self.files

    @property
    def has_time_lines(self) -> bool:
        return "stats/share_over_time.csv" in self.files

    @property
    def has_trends(self) -> bool:
        listed = self.stats.trends.emoji.values() if self.stats.trends else ()
        return "stats/trend.csv" in self.files or all(len(emoji) < LISTED for emoji in listed)

    def group_shares(self) -> dict[str, Parts]:
        """By group and emoji."""
        shares = {name: dict(part) for name, part in self.stats.by_group.emoji_share.items()}
        for row, share in self._rows("emoji_share"):
            if row["by"] == "group":
                shares.setdefault(key_of(as_typed(row["name"])), {})[row["emoji"]] = share
        return shares

    def time_lines(self) -> dict[str, Parts]:
        """Everyone's, by emoji and period."""
        lines: dict[str, Parts] = {}
        for period, shares in self.stats.share_over_time.get("all", {}).items():
            for emoji, known in shares.items():
                lines.setdefault(emoji, {})[period] = known
        for row, share in self._rows("share_over_time"):
            if row["by"] == "all":
                lines.setdefault(row["emoji"], {})[row["period"]] = share
        return lines

    def moving(self) -> dict[str, Moving]:
        steps = {row["emoji"]: {"step": step, "since": row["since"]} for row, step in self._rows("step")}
        found = {
            row["emoji"]: Moving.model_validate(
                {"emoji": row["emoji"], "change": change, **steps.get(row["emoji"], {})}
            )
            for row, change in self._rows("trend")
        }
        trends = self.stats.trends
        return found | {each.emoji: each for each in (*trends.rising, *trends.falling)} if trends else {}

    def seasonal(self) -> dict[str, Seasonal]:
        found = {
            row["emoji"]: Seasonal(emoji=row["emoji"], months=list(map(int, row["months"].split())), excess=excess)
            for row, excess in self._rows("seasonal")
        }
        return found | {each.emoji: each for each in self.stats.trends.seasonal} if self.stats.trends else {}

    def _rows(self, statistic: str) -> Iterator[tuple[dict[str, str], Estimate]]:
        text = self.files.get(f"stats/{statistic}.csv", b"").decode("utf-8-sig")
        for row in csv.DictReader(io.StringIO(text, newline="")):
            if row["value"]:
                yield row, Estimate(float(row["value"]), float(row["low"]), float(row["high"]))
