"""fedmoji's side of benchmarks/speed.py: each model on synthetic phones, in timed rounds of `fedmoji.simulate`."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch

import fedmoji as fm
from benchmarks.own_models import Raw, stack
from benchmarks.rivals.workload import CHECKED, Workload
from fedmoji.client.batch import Batch
from fedmoji.client.contribution import rounded_sum
from fedmoji.client.features import inputs
from fedmoji.client.functions import inputs_of
from fedmoji.client.phones import NOT_GIVEN, Hosted
from fedmoji.common import features
from fedmoji.common.arrays import Floats
from fedmoji.common.code import Code
from fedmoji.common.networks.modules import as_neural
from fedmoji.common.privacy import grid
from fedmoji.common.queries.trait import CONSTANT_INPUT, Entry, Linear, LinearUpdate, NeuralUpdate, Scaling, Update
from fedmoji.common.vocabulary import EMOJI
from fedmoji.common.wire import pack
from fedmoji.server.study import Study
from fedmoji.simulations import synthetic

INPUTS = 1400  # the study has 1,384
HIDDEN = 32
# The models that the rivals train, each with the ways in which fedmoji is given it.
KINDS = {"linear": ("built-in",), "network": ("standard layers", "raw parameters")}
CLIP_NORMS = {"linear": 0.75, "network": 1.5}  # of the round that the rivals repeat: they clip only some phones
_LAP = 4  # rounds that are timed together, since the server tries the module anew once in so many
_LAPS = 3
_HABITS = 14  # inputs that nearly every phone has, as among the built-in ones

LABEL = fm.Label(synthetic.LABEL, synthetic.CLASSES)


@dataclass
class _Clocked:
    """A study's sums, with the CPU time at the end of each round of training."""

    sums: Any
    clock: list[float]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.sums, name)

    def ask(self, name: str, query: Any, rho: float) -> Any:
        total = self.sums.ask(name, query, rho)
        if total is None:
            raise RuntimeError("a release was lost, so its round was not timed whole")
        if isinstance(query, Update):
            self.clock.append(time.process_time())
        return total


@dataclass(frozen=True, eq=False)
class _Timed(fm.Trait):
    def run(self, study: Study, rho: float) -> fm.TraitResult:
        return super().run(replace(study, sums=_Clocked(study.sums, self.clock)), rho)

    @cached_property
    def clock(self) -> list[float]:
        return []


class Product:
    def __init__(self, phones: int) -> None:
        self._phones = fm.Phones.synthetic(phones)
        self._sample = synthetic.generate(np.arange(min(phones, 8000)))
        self._sample = self._sample.take(np.flatnonzero(_trains(self._sample)))
        used = (self._sample.histories.emoji_counts > 0).sum(axis=0)
        self._features = _features([EMOJI[index] for index in np.argsort(-used, kind="stable")[: INPUTS - _HABITS]])
        torch.manual_seed(0)
        self._custom = Raw(INPUTS, len(synthetic.CLASSES), HIDDEN)
        self._stack = stack(INPUTS, len(synthetic.CLASSES), HIDDEN)
        for own, same in zip(self._stack.parameters(), self._custom.parameters(), strict=True):
            own.data = same.data.t().clone(memory_format=torch.contiguous_format)
        self._linear = 0.2 * torch.randn(features.COUNT + 1, len(synthetic.CLASSES)).numpy()

    @cached_property
    def trainers(self) -> int:
        """Those with a label and an emoji. The others attend, but are not counted."""
        return sum(int(_trains(part).sum()) for part in self._phones.parts())

    def timed(self, kind: str, steps: int) -> tuple[int, list[float]]:
        """The updates in a lap, and the CPU time of the nodes and the server together at the end of each."""
        own = {} if kind in KINDS["linear"] else {"model": self._module(kind), "features": self._features}
        trait = _Timed(LABEL, rounds=1 + _LAP * _LAPS, local_steps=steps, **own)
        fm.simulate(self._phones, [trait], holdout=0, progress=False)
        return _LAP * self.trainers, trait.clock[::_LAP]

    def change(self, kind: str, steps: int) -> Floats:
        """The mean clipped change of the first phones with no noise, in the rivals' order.

        With these scales and gains, the coordinates are the weights themselves. A timed round has other numbers there.
        """
        classes = len(synthetic.CLASSES)
        lesson = {"label": LABEL.name, "classes": synthetic.CLASSES, "min_emoji_messages": 1}
        lesson |= {"local_steps": steps, "learning_rate": 1 / steps}
        if kind in KINDS["linear"]:
            scaling = Scaling.of(np.zeros(features.COUNT), np.ones(features.COUNT))
            model = Linear(scaling=scaling, outputs=classes, weights=pack(self._linear))
            return self._mean(LinearUpdate(**lesson, model=model, clip_norm=CLIP_NORMS["linear"]), {})
        module, stacked = self._module(kind), self._module(kind) is self._stack
        scaling = Scaling.of(np.zeros(INPUTS), np.full(INPUTS, CONSTANT_INPUT))
        query = NeuralUpdate(
            **lesson,
            model=as_neural(module, INPUTS, classes, None if stacked else "module", "features"),
            entries=(Entry(weight=0, bias=1, by_output=stacked, scaling=scaling),),
            gains=(1 / CONSTANT_INPUT, 1, 1),
            seed=0,
            size=sum(each.numel() for each in module.parameters()),
            clip_norm=CLIP_NORMS["network"],
        )
        change = self._mean(query, {"module": module, "features": self._features})
        if stacked:
            top = slice((INPUTS + 1) * HIDDEN, -classes)
            change[top] = change[top].reshape(classes, HIDDEN).T.flatten()
        return change

    def workload(self, model: str, phones: int) -> Workload:
        """The same model and the first of the same phones, for the rivals."""
        some = self._sample.take(np.arange(min(phones, len(self._sample))))
        if model == "linear":
            rows = np.column_stack([inputs(some.histories).toarray(), np.full(len(some), CONSTANT_INPUT)])
            weights = [self._linear]
        else:
            rows = inputs_of(self._features, some.histories, INPUTS)[0].toarray()
            weights = [each.detach().numpy() for each in self._custom.parameters()]
        return Workload(rows.astype(np.float32), some.among(LABEL.name, synthetic.CLASSES), weights, CLIP_NORMS[model])

    def _mean(self, query: Update, code: Code) -> Floats:
        few = self._sample.take(np.arange(CHECKED))
        batch = Batch(few.ids, few.histories, few.shared, np.zeros(CHECKED, bool), code)
        return grid.from_grid(rounded_sum(query, [batch]), query.clip_norm) / CHECKED

    def _module(self, kind: str) -> torch.nn.Module:
        return self._custom if kind == "raw parameters" else self._stack


def _trains(phones: Hosted) -> np.ndarray:
    return (phones.among(LABEL.name, synthetic.CLASSES) != NOT_GIVEN) & (phones.histories.emoji_messages > 0)


def _features(emoji: list[str]) -> Callable[[fm.History], Floats]:
    column = {each: at for at, each in enumerate(emoji, _HABITS)}

    def row_of(history: fm.History) -> Floats:
        row, total = np.zeros(INPUTS), history.lengths.sum()
        row[: _HABITS - 2] = np.bincount(history.hours // 2, minlength=12) / len(history.times)
        row[_HABITS - 2 : _HABITS] = len(history.times) / history.messages, len(history.times) / total
        for each, count in history.counts.items():
            if each in column:
                row[column[each]] = (count / total) ** 0.5
        return row

    return row_of
