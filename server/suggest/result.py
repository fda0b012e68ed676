"""The keyboard's model, and how often it is right."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Protocol

from fedmoji.common.files import check_file, write_file
from fedmoji.common.suggest_model import FILE_NAME, SuggestModel
from fedmoji.server.findings import Figure, Findings, Line
from fedmoji.server.report.omissions import Omission
from fedmoji.server.report.page import Section
from fedmoji.server.report.wording import Form, percent, shown, whole
from fedmoji.server.suggest import report
from fedmoji.server.suggest.scores import Trained

if TYPE_CHECKING:
    import pandas


class Typing(Protocol):
    """Phones, which apply a model themselves."""

    def suggestions(self, model: SuggestModel) -> "pandas.DataFrame": ...


class KeyboardResult(Trained, Findings):
    """The keyboard's scores, with `suggest(phones)` and `to_onnx()`."""

    title: ClassVar[str] = "The suggestions"
    forms: ClassVar[Mapping[str, Form]] = {"evaluators": whole}

    @property
    def stored(self) -> SuggestModel:
        return SuggestModel.decode_file(self.files.get(FILE_NAME, b""), self._folder / FILE_NAME)

    def suggest(self, phones: Typing) -> "pandas.DataFrame":
        """A row for each user: the five emoji to offer for a new message, right after their last one."""
        return phones.suggestions(self.stored)

    def to_onnx(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """For an app, with the phone's memory as an input and an output. docs/onnx.md defines them."""
        from fedmoji.common import onnx_export, suggest_onnx

        check_file(Path(path), overwrite, onnx_export.is_export)
        write_file(Path(path), suggest_onnx.encode(self.stored), overwrite, onnx_export.is_export)

    @staticmethod
    def form(value: float) -> str:
        return percent(value)

    def check(self) -> None:
        _ = self.stored

    def figures(self) -> dict[str, Figure]:
        recent = {"recent_top_1": self.recent.top_1, "recent_top_5": self.recent.top_5}
        return {"top_1": self.top_1, "top_5": self.top_5, **recent}

    def summary(self) -> list[Line]:
        return [("Suggestions", f"top 1 {shown(self.top_1)}; top 5 {shown(self.top_5)}")]

    def sections(self) -> list[Section]:
        return [report.section(self)]

    def omissions(self) -> list[Omission]:
        return report.omissions(self)

    def methods_text(self) -> str:
        return report.methods(self)
