"""Count, train, evaluate, and say what came of it."""

from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from fedmoji.common.arrays import Floats
from fedmoji.common.labels import MAX_CLASSES
from fedmoji.common.suggest_model import FILE_NAME, Layout, Tables, weight_count
from fedmoji.common.wire import unpack
from fedmoji.server.enough import to_shrink
from fedmoji.server.study import Study
from fedmoji.server.suggest.evaluation import evaluate
from fedmoji.server.suggest.options import KeyboardOptions
from fedmoji.server.suggest.result import KeyboardResult
from fedmoji.server.suggest.scores import Evaluation, FirstRows, Shape
from fedmoji.server.suggest.tables import FALLBACK, SCORES_SHARE, Counted, count
from fedmoji.server.suggest.training import LOCAL_STEPS, ROUNDS, train
from fedmoji.server.sums import Exact, StandIn
from fedmoji.server.task import Expected, Outlook, Task

TABLES_SHARE = 0.45  # of what is left once the emoji in use are known
_TELLING_NOISE = 0.02  # σ over the people held out, for an interval of about 5 points


@dataclass(frozen=True)
class Keyboard(KeyboardOptions, Task[KeyboardResult]):
    """A model of the next emoji. It can order its suggestions by a phone's class of `by`, and of `group`."""

    kind: ClassVar[str] = "suggest"
    findings: ClassVar[type[KeyboardResult]] = KeyboardResult
    weight: ClassVar[float] = 0.5
    fewest: ClassVar[float] = 40
    holds_out: ClassVar[bool] = True

    def obstacle(self, study: Study) -> None:
        """Without classes, it still has one order for everyone."""

    @property
    def heading(self) -> str:
        return "A model that suggests the next emoji"

    def for_popularity(self, study: Study, rho: float) -> float:
        return SCORES_SHARE * rho

    def run(self, study: Study, rho: float) -> KeyboardResult:
        layout = partial(
            Layout,
            label=self.by.name if self.by else None,
            classes=study.classes(self.by, MAX_CLASSES),
            group=self.group.name if self.group else None,
            groups=study.classes(self.group),
            date=self.date,
        )
        study.progress("Counting emoji for the keyboard", 0, 1)
        counted = count(study, layout, TABLES_SHARE * rho)
        study.progress("Counting emoji for the keyboard", 1, 1)
        rounds, steps = self.rounds or ROUNDS, self.local_steps or LOCAL_STEPS
        model = train(study, counted, rounds, steps, (1 - TABLES_SHARE) * rho)
        scores, emoji = evaluate(study, model, rho), len(counted.tables.layout.emoji)
        found = KeyboardResult(
            **dict(scores),
            holdout=study.settings.holdout,
            model=Shape(date=self.date, emoji=emoji, weights=weight_count(self.date), rounds=rounds, local_steps=steps),
            first_row=_first_rows(counted.tables),
            notes=(*study.dropped(self.by, MAX_CLASSES), *_notes(study, counted, scores, rho)),
        )
        return found.with_files({FILE_NAME: model.encode_file()})

    def forecast(self, study: Study, sums: StandIn, rho: float) -> Outlook:
        found = self.run(study, rho)
        figures = {"the suggestions' top-1 rate": found.top_1, "the suggestions' top-5 rate": found.top_5}
        return Outlook([Expected.of(name, each) for name, each in figures.items()] if found.holdout else [])

    def exact(self, study: Study, sums: Exact, found: KeyboardResult) -> KeyboardResult:
        return found.model_copy(update={"notes": (), **dict(evaluate(replace(study, sums=sums), found.stored, 1))})

    def score(self, study: Study, sums: Exact, found: KeyboardResult) -> dict[str, float]:
        return {name: each.value for name, each in self.exact(study, sums, found).figures().items() if each}


def _first_rows(tables: Tables) -> FirstRows:
    layout, shares = tables.layout, unpack(tables.shares)
    lifts = layout.tables(unpack(tables.lifts))

    def row(lift: Floats | float) -> list[str]:
        return [layout.emoji[column] for column in np.argsort(-shares * lift, kind="stable")[: len(FALLBACK)]]

    return FirstRows(
        all=row(1),
        classes=dict(zip(layout.classes, map(row, lifts["class"]), strict=True)),
        groups=dict(zip(layout.groups, map(row, lifts["group"]), strict=True)),
    )


def _notes(study: Study, counted: Counted, figures: Evaluation, rho: float) -> tuple[str, ...]:
    notes = []
    if counted.found < len(FALLBACK):
        notes.append(
            "The cohort is too small at this ε to learn much for the keyboard. Suggestions will rest on each phone's "
            "own history, and on a public list of common emoji."
        )
    if not study.settings.holdout:
        notes.append("No phones were held out, so nothing is known of how good the suggestions are.")
    elif figures.top_1 is None or figures.top_5 is None:
        held_out = study.settings.holdout * (study.popularity.people if study.popularity else study.phones)
        enough = to_shrink(study, min(_TELLING_NOISE * held_out / max(study.sums.sigma(rho), 1e-9), 0.8))
        way = f" To measure them to within 5 points takes about {enough}." * bool(enough)
        notes.append(f"Too few phones were held out to measure the suggestions at this ε.{way}")
    return tuple(notes)
