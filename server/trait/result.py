"""The trained trait model, and its scores."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

from pydantic import PrivateAttr

from fedmoji.common.code import name_of
from fedmoji.common.errors import UserError
from fedmoji.common.files import check_file, write_file
from fedmoji.common.queries.trait import Linear, Neural
from fedmoji.common.trait_model import FILE_NAME, TraitModel
from fedmoji.server.findings import Figure, Findings, Line, Own
from fedmoji.server.report.blocks import Block, Tile, figure, table, tile
from fedmoji.server.report.omissions import Omission
from fedmoji.server.report.page import Section
from fedmoji.server.report.wording import Form, decimal, percent, shown, whole
from fedmoji.server.trait import report
from fedmoji.server.trait.scores import Trained

if TYPE_CHECKING:
    import pandas
    import torch


class Predicting(Protocol):
    """Phones, which apply a model themselves."""

    def probabilities(self, model: TraitModel) -> "pandas.DataFrame": ...


class TraitResult(Trained, Findings):
    """The model's scores, with `module`, `predict(phones)` and `to_onnx()`."""

    title: ClassVar[str] = "The model"
    forms: ClassVar[Mapping[str, Form]] = {"evaluators": whole, "auc": decimal}

    _task: Any = PrivateAttr(None)
    _asked: Any = PrivateAttr(None)

    @property
    def asked(self) -> Linear | Neural:
        """The model as the evaluators were sent it. It is not stored."""
        return self._asked

    def asking(self, model: Linear | Neural) -> Self:
        copy = self.model_copy()
        copy._asked = model
        return copy

    @property
    def stored(self) -> TraitModel:
        """With the task's own module and function, if they are the ones that it was trained with."""
        model = TraitModel.decode(self.files.get(FILE_NAME, b""), self._folder / FILE_NAME)
        if self._task is None:
            return model
        module, function = self._task.model, self._task.features
        fits = module is not None and (name_of(module) == model.code or list(module.state_dict()) == list(model.state))
        return replace(model, own_module=module if fits else None, own_function=function)

    @cached_property
    def module(self) -> "torch.nn.Module":
        """The trained network, from inputs to logits. The module that the task was given is left as it was."""
        return self.stored.module()

    def predict(self, phones: Predicting) -> "pandas.DataFrame":
        """A row for each user, and a column of probabilities for each class. Use it only on people who agreed to it."""
        if not hasattr(phones, "probabilities"):
            raise UserError("`phones=`: give `fedmoji.Phones`, such as from `Phones.from_frames(messages)`")
        return phones.probabilities(self.stored)

    def to_onnx(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """docs/onnx.md defines its input."""
        from fedmoji.common import onnx_export

        check_file(Path(path), overwrite, onnx_export.is_export)
        write_file(Path(path), onnx_export.encode(self.stored), overwrite, onnx_export.is_export)

    def of_task(self, task: Any) -> Self:
        copy = self.model_copy()
        copy._task = task
        return copy

    @staticmethod
    def form(value: float) -> str:
        return percent(value)

    def check(self) -> None:
        if list(self.stored.classes) != self.classes:
            raise UserError(f"{self._folder / FILE_NAME}: this is another run's model; copy it from the run again")

    def beside(self, own: Own) -> list[Block]:
        if own.guess is None:
            return []
        if not len(own.history.lengths):
            return ["The model has no emoji of yours to go on."]
        rows = [[name, percent(chance)] for name, chance in zip(self.classes, own.guess(self.stored)[0], strict=True)]
        caption = f"It is only a guess. Of the people who were held out, it was right for: {shown(self.accuracy)}."
        return [figure("What the model guesses about you", table(["Class", "Probability"], rows), caption)]

    def figures(self) -> dict[str, Figure]:
        by_class = {"precision": self.precision, "recall": self.recall}
        each = {f"{metric}, {name}": value for metric, values in by_class.items() for name, value in values.items()}
        return {"accuracy": self.accuracy, "majority": self.majority, "auc": self.auc, **each}

    def summary(self) -> list[Line]:
        return [
            ("Model", f"tells {' / '.join(self.classes)} from emoji alone"),
            ("  accuracy", f"{shown(self.accuracy)}; majority guess {shown(self.majority)}"),
            ("  AUC", shown(self.auc, decimal)),
        ]

    def tiles(self) -> list[Tile]:
        if not self.beats_majority:
            guess = "not shown to beat guessing"
        else:
            guess = f"guessing gets {percent(self.majority.value)}" if self.majority else ""
        return [tile("Model's accuracy", self.accuracy, detail=guess)] if self.holdout else []

    def sections(self) -> list[Section]:
        return [report.section(self)]

    def omissions(self) -> list[Omission]:
        return report.omissions(self)

    def methods_text(self) -> str:
        return report.methods(self)
