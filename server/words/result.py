"""What was learned from words."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from fedmoji.common.errors import UserError
from fedmoji.common.files import check_file, write_file
from fedmoji.common.vectors import Ranking, Vectors, unit
from fedmoji.common.words_model import FILE_NAME, WordsModel
from fedmoji.server.csv_table import frame_of
from fedmoji.server.findings import Figure, Findings, Line
from fedmoji.server.meaning.task import MeaningResult
from fedmoji.server.report.cards import Cards
from fedmoji.server.report.page import Section
from fedmoji.server.report.wording import Form, hundredths, percent, points, whole
from fedmoji.server.words import report
from fedmoji.server.words.evaluation import TextToEmoji
from fedmoji.server.words.nearest import Near
from fedmoji.server.words.slang import OverTime

if TYPE_CHECKING:
    import pandas


class WordsResult(MeaningResult):
    """A part that was not asked for is None."""

    title: ClassVar[str] = "The words"
    forms: ClassVar[Mapping[str, Form]] = {
        **MeaningResult.forms,
        "score": points,
        "correlation": hundredths,
        "population_correlation": hundredths,
        "macro_f1": hundredths,
        "evaluators": whole,
    }
    identity: ClassVar[tuple[str, ...]] = (*MeaningResult.identity, "word")

    slang_rate: dict[str, Figure] | None = None  # under "all"
    slang: OverTime | None = None
    nearest: dict[str, list[Near]] | None = None  # for each emoji that was asked about, the commonest first
    text_to_emoji: TextToEmoji | None = None

    @property
    def stored(self) -> WordsModel:
        if not self.text_to_emoji:
            raise UserError("this run trained no model of words; its `analyses=` leave out `model`")
        return WordsModel.decode_file(self.files.get(FILE_NAME, b""), self._folder / FILE_NAME)

    def to_onnx(self, path: str | PathLike[str], *, words: bool = True, overwrite: bool = False) -> None:
        """The keyboard for an app, with the words and their encoder in it unless `words=False`. See docs/onnx.md."""
        from fedmoji.common import onnx_export, suggest_onnx

        check_file(Path(path), overwrite, onnx_export.is_export)
        content = suggest_onnx.encode(self.stored if words else self.stored.keyboard)
        write_file(Path(path), content, overwrite, onnx_export.is_export)

    def embedding(self) -> Vectors:
        """The emoji that have nearest words, each placed by those."""
        found = {emoji: {each.word: each.score.value for each in own} for emoji, own in self._found.items()}
        rows = [[own.get(word, 0) for word in self.words] for own in found.values()]
        return Vectors(
            tuple(found), np.array(rows).reshape(len(found), len(self.words)), self._remark, tuple(self.words)
        )

    @property
    def words(self) -> list[str]:
        """Those that are near some emoji."""
        return list(dict.fromkeys(each.word for own in self._found.values() for each in own))

    def near(self, plus: str | Sequence[str], minus: str | Sequence[str] = (), count: int = 10) -> Ranking:
        """The words nearest to an emoji, or to a sum and difference of several, as `near("💙", minus="❤️")`."""
        space, terms = self.embedding(), [[each] if isinstance(each, str) else each for each in (plus, minus)]
        for emoji in (emoji for own in terms for emoji in own if emoji not in space):
            cause = "no word cleared the noise" if emoji in (self.nearest or {}) else "it was not asked about"
            others = f"it has words for {' '.join(space.emoji[:30])}" if space.emoji else "it has none for any emoji"
            raise UserError(f"this run has no words for {emoji}, as {cause}; {others}")
        added, taken = (sum(map(space.direction, own), np.zeros(len(self.words))) for own in terms)
        ranked = sorted(zip(self.words, unit(added - taken).tolist(), strict=True), key=lambda each: -each[1])
        return [each for each in ranked if each[1] > 0][:count]

    @staticmethod
    def form(value: float) -> str:
        return percent(value)

    def check(self) -> None:
        super().check()
        if self.text_to_emoji:
            _ = self.stored

    def figures(self) -> dict[str, Figure]:
        figures = {"slang_rate": self.slang_rate["all"]} if self.slang_rate else {}
        if self.slang:
            figures["slang_correlation"] = self.slang.all.correlation
        if model := self.text_to_emoji:
            figures |= {"top_1": model.top_1, "top_5": model.top_5, "macro_f1": model.macro_f1}
        return figures

    def to_frame(self, statistic: str | None = None) -> "pandas.DataFrame":
        """The main figures, or one of the tables `slang`, `nearest_words` and `meaning`."""
        return frame_of(self.files, statistic, self._folder) if statistic else Findings.to_frame(self)

    def summary(self) -> list[Line]:
        return [*report.summary(self), *super().summary()]

    def sections(self) -> list[Section]:
        return [*report.sections(self), *super().sections()]

    def emoji_cards(self) -> Cards:
        own, changed = report.cards(self), super().emoji_cards()
        return {emoji: [*own.get(emoji, ()), *changed.get(emoji, ())] for emoji in {**own, **changed}}

    def methods_text(self) -> str:
        return f"{report.methods(self)} {super().methods_text()}".strip()

    @property
    def _found(self) -> dict[str, list[Near]]:
        return {emoji: own for emoji, own in (self.nearest or {}).items() if own}
