"""What the atlas found."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

from fedmoji.common.errors import UserError
from fedmoji.common.vectors import Vectors, file_name
from fedmoji.server.atlas import report
from fedmoji.server.atlas.report import about
from fedmoji.server.atlas.report.cards import cards
from fedmoji.server.atlas.report.own import beside
from fedmoji.server.atlas.report.view import View
from fedmoji.server.atlas.statistics import Analyses
from fedmoji.server.csv_table import NUMERIC, check_table, frame_of, tables_in
from fedmoji.server.findings import Figure, Findings, Line, Own
from fedmoji.server.report.blocks import Block, Tile, tile
from fedmoji.server.report.cards import Cards
from fedmoji.server.report.omissions import Omission
from fedmoji.server.report.page import Section
from fedmoji.server.report.wording import Form, hundredths, on_the_order, percent, points, ranked, shown, significant

if TYPE_CHECKING:
    import pandas

_SAID = 8


class AtlasResult(Analyses, Findings):
    """The statistics, with `to_frame(statistic)` and `embedding()`. An analysis that the run did not make is None."""

    title: ClassVar[str] = "The statistics"
    forms: ClassVar[Mapping[str, Form]] = {
        **dict.fromkeys(("difference", "population", "change", "step", "excess"), points),
        "emoji_per_message": hundredths,
        "pmi": hundredths,
        "information": significant,
        "score": significant,
    }
    identity: ClassVar[tuple[str, ...]] = (
        *("emoji", "a", "b", "label", "classes"),
        *("months", "since", "seasons", "companion"),
    )
    complete: ClassVar[tuple[str, ...]] = ("emoji_share",)

    @property
    def tables(self) -> list[str]:
        """The statistics that `to_frame` can give."""
        return tables_in(self.files)

    def to_frame(self, statistic: str | None = None) -> "pandas.DataFrame":
        """A row for each figure of one statistic, or of all, as in the run folder's CSV files."""
        import pandas

        if statistic is None:
            whole = pandas.concat(map(self.to_frame, self.tables), ignore_index=True)
            return whole[sorted(whole.columns, key=lambda column: (column == "remark", column in NUMERIC))]
        return frame_of(self.files, statistic, self._folder)

    def embedding(self, season: str | None = None) -> Vectors:
        """The emoji vectors from use, of the whole year or of one season."""
        if (name := file_name(season)) not in self.files:
            raise UserError(f"this run has no vectors {f'for {season}' if season else 'from use'}")
        return Vectors.decode(self.files[name], self._folder / name)

    @staticmethod
    def form(value: float) -> str:
        return percent(value)

    def check(self) -> None:
        for name, content in self.files.items():
            if name.endswith(".safetensors"):
                Vectors.decode(content, self._folder / name)
            else:
                check_table(content, self._folder / name)

    def figures(self) -> dict[str, Figure]:
        return {f"emoji message rate, {who}": rate for who, rate in self.emoji_message_rate.items()}

    def favourites(self) -> list[str]:
        return list(dict.fromkeys([*ranked(self.emoji_share.get("all", {})), *(each.emoji for each in self.popular)]))

    def summary(self) -> list[Line]:
        rates = [
            f"{who}: {shown(rate)}{' of messages' if rate else ''}" for who, rate in self.emoji_message_rate.items()
        ]
        top = "  ".join(f"{emoji} {share}" for emoji, share in self._top(5).items())
        top += "  (the order is uncertain)" * self._is_close(5)
        return [
            *(("" if at else "Emoji rate", rate) for at, rate in enumerate(rates)),
            ("Top emoji", top or "none clears the noise"),
            *self._discoveries(),
        ]

    def _discoveries(self) -> list[Line]:
        moving = self.trends.emoji if self.trends else {}
        differing = [row.label for row in self.differences.rows if row.significant] if self.differences else []
        lists = {
            "In use": [_some([each.emoji for each in self.popular])] * bool(self.popular),
            "Telling": [f"{name}: {_some(emoji)}" for name, emoji in list(self.leanings.items())[:_SAID]],
            "Differences": [_some(list(dict.fromkeys(differing)), "; ", 3)] * bool(differing),
            "Trends": [f"{kind}: {_some(emoji)}" for kind, emoji in moving.items() if emoji],
        }
        lines = [("" if at else heading, text) for heading, texts in lists.items() for at, text in enumerate(texts)]
        rate = self.false_discovery_rate
        return [*lines, ("", f"(each list has a false discovery rate of {rate:.0%})")] if lines and rate else lines

    def tiles(self) -> list[Tile]:
        rate, top = self.emoji_message_rate.get("all"), self._top(3)
        figures = [tile("Messages with an emoji", rate)] if rate else []
        detail = ", ".join(top.values()) + "; the order is uncertain" * self._is_close(3)
        return figures + [Tile("Among the most used", " ".join(top), detail)] * bool(top)

    def cohort_facts(self, phones: Figure) -> dict[str, str]:
        return about.facts(View.of(self), phones)

    def emoji_cards(self) -> Cards:
        return cards(View.of(self), self.files)

    def omissions(self) -> list[Omission]:
        return report.omissions(self)

    def methods_text(self) -> str:
        return " ".join(about.methods(View.of(self)))

    def sections(self) -> list[Section]:
        return report.sections(self)

    def beside(self, own: Own) -> list[Block]:
        return beside(self, own.history)

    def _is_close(self, count: int) -> bool:
        """Whether noise could have changed the order of the first so many, or who is among them."""
        return bool(on_the_order(list(ranked(self.emoji_share.get("all", {})).values())[: count + 1]))

    def _top(self, count: int) -> dict[str, str]:
        shares = list(ranked(self.emoji_share.get("all", {})).items())[:count]
        return {emoji: percent(share.value) for emoji, share in shares}


def _some(items: list[str], between: str = " ", most: int = _SAID) -> str:
    return between.join(items[:most]) + f" and {len(items) - most:,} more" * (len(items) > most)
