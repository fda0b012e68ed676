"""Train, evaluate, and say what came of it."""

import hashlib
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from fedmoji.common import features as built_in
from fedmoji.common.errors import UserError
from fedmoji.common.history import History, tried
from fedmoji.common.labels import MAX_CLASSES
from fedmoji.common.networks.layers import MAX_WIDTH
from fedmoji.common.plan import Package
from fedmoji.common.trait_model import FILE_NAME
from fedmoji.server.enough import to_shrink
from fedmoji.server.study import Study
from fedmoji.server.sums import Exact, StandIn
from fedmoji.server.task import Claims, Expected, Outlook, Task
from fedmoji.server.trait import evaluation, linear, one_visit
from fedmoji.server.trait.inputs import SCORES_SHARE
from fedmoji.server.trait.options import TraitOptions
from fedmoji.server.trait.result import TraitResult
from fedmoji.server.trait.scores import Evaluation
from fedmoji.server.trait.training import Lesson

# `server.trait.neural` is imported where it is used: torch takes seconds to load, and the built-in model does without.

_TELLING_NOISE = 0.025


@dataclass(frozen=True)
class Trait(TraitOptions, Task[TraitResult]):
    """A model that predicts `label` from a phone's emoji, trained by federated averaging.

    `model` is a torch module from [n, fedmoji.FEATURES] to [n, classes] logits; the default is linear. `features` is
    a function from a `History` to a fixed number of inputs, in place of the built-in ones.
    """

    kind: ClassVar[str] = "trait"
    findings: ClassVar[type[TraitResult]] = TraitResult
    fewest: ClassVar[float] = 40
    holds_out: ClassVar[bool] = True

    _: KW_ONLY
    model: Callable[..., Any] | None = None
    features: Callable[[History], Any] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.hidden and self.model is not None:
            raise UserError("`hidden=` makes a model, and `model=` gives one; leave one of them out")
        if self.inputs and self.model is not None:
            from fedmoji.server.trait import neural

            neural.check(self.model, self.inputs, len(self.label.classes or ()) or None)

    @cached_property
    def inputs(self) -> int:
        """How many the model takes."""
        if self.features is None:
            return built_in.COUNT
        try:
            (width,) = {np.asarray(each, float).size for each in tried(self.features, "features") if each is not None}
        except (ValueError, TypeError):
            width = 0
        if not 1 <= width <= MAX_WIDTH:
            raise UserError(f"`features=`: it must give the same count of numbers, 1 to {MAX_WIDTH}, for any history")
        return width

    @property
    def code(self) -> list[Callable[..., Any]]:
        """Standard layers travel as data."""
        pieces = [self.features] if self.features else []
        if self.model is None:
            return pieces
        from fedmoji.server.trait import neural

        return pieces + [self.model] * neural.is_code(self.model, self.inputs)

    @property
    def packages(self) -> tuple[Package, ...]:
        return ("torch", "opacus") if self.model is not None or self.hidden or self.features else ()

    def origin(self) -> str:
        weights = [] if self.model is None else self.model.parameters()  # type: ignore[attr-defined]
        return hashlib.sha256(b"".join(each.detach().cpu().float().numpy().tobytes() for each in weights)).hexdigest()

    def obstacle(self, study: Study) -> str | None:
        classes = study.classes(self.label, MAX_CLASSES)
        if len(classes) < 2:
            return (
                f"Too few phones share a value of “{self.label.name}” for two classes to be found privately, so there "
                "is no model. Name the classes with `classes=`, or bring more phones."
            )
        if self.model is not None:
            from fedmoji.server.trait import neural

            if (outputs := neural.check(self.model, self.inputs, None)) != len(classes):
                return (
                    f"The model has {outputs} outputs, and {len(classes)} classes of “{self.label.name}” were found, "
                    "so it was not trained. Name the classes with `classes=`."
                )
        return None

    @property
    def heading(self) -> str:
        return f"A model that guesses “{self.label.name}” from a person's emoji"

    def for_popularity(self, study: Study, rho: float) -> float:
        return SCORES_SHARE * rho * (self.features is None and self.min_emoji_messages == 1)

    def in_advance(self, study: Study, rho: float) -> Claims:
        for option in ("model", "features", "hidden", "rounds", "local_steps"):
            if getattr(self, option) not in (None, 0, 1 if option in ("rounds", "local_steps") else 0):
                raise UserError(
                    f"`visits=1` fits the built-in linear model in one step, and `{option}=` needs rounds of "
                    "training; leave one of them out"
                )
        return one_visit.in_advance(study, self._lesson(study), rho)

    def scoring(self, study: Study, rho: float) -> Claims:
        lesson = self._lesson(study)
        return evaluation.in_advance(study, lesson, one_visit.train(study, lesson, rho), self.breakdowns, rho)

    def run(self, study: Study, rho: float) -> TraitResult:
        lesson = self._lesson(study)
        if study.settings.visits:
            learned = one_visit.train(study, lesson, rho)
        elif self.model is None and not (self.hidden or self.features):
            learned = linear.train(study, lesson, rho)
        else:
            from fedmoji.server.trait import neural

            learned = neural.train(study, lesson, self.model, self.hidden or 0, self.features, self.inputs, rho)
        scores = evaluation.evaluate(study, lesson, learned, self.breakdowns, rho)
        found = TraitResult(
            label=lesson.label,
            group=lesson.group,
            classes=list(lesson.classes),
            holdout=study.settings.holdout,
            model=learned.shape,
            notes=(
                *study.dropped(self.label, MAX_CLASSES),
                *_notes(study, scores, evaluation.noise_in(study, learned, rho)),
            ),
            **dict(scores),
        )
        return found.with_files({FILE_NAME: replace(learned.stored, remark=study.remark).encode()}).asking(
            learned.model
        )

    def forecast(self, study: Study, sums: StandIn, rho: float) -> Outlook:
        """How well a score is measured does not depend on the module, so the built-in model stands in for it."""
        found = replace(self, model=None, features=None, hidden=None).run(study, rho)
        figures = {"the trait model's accuracy": found.accuracy, "the trait model's AUC": found.auc}
        return Outlook([Expected.of(name, each) for name, each in figures.items()] if found.holdout else [])

    def exact(self, study: Study, sums: Exact, found: TraitResult) -> TraitResult:
        scores = evaluation.exactly(sums, self._lesson(study), found.asked)
        return found.model_copy(update={"notes": (), **dict(scores)})

    def score(self, study: Study, sums: Exact, found: TraitResult) -> dict[str, float]:
        return evaluation.true_metrics(sums, self._lesson(study), found.asked)

    def _lesson(self, study: Study) -> Lesson:
        return Lesson(
            self.label.name,
            study.classes(self.label, MAX_CLASSES),
            self.group.name if self.group else None,
            study.classes(self.group),
            self.min_emoji_messages,
            self.rounds,
            self.local_steps or 1,
        )


def _notes(study: Study, scores: Evaluation, noise: float) -> tuple[str, ...]:
    """`noise` is that in the accuracy."""
    if not study.settings.holdout:
        return ("No phones were held out, so nothing is known of how good the trait model is.",)
    enough = to_shrink(study, _TELLING_NOISE / noise) if noise > _TELLING_NOISE else ""
    way = f" To measure it to within 5 points takes about {enough}." * bool(enough)
    if scores.accuracy is None:
        return (
            "Too few phones were held out to measure the trait model at this ε. It may be no better than "
            f"guessing: do not rely on it.{way}",
        )
    if not scores.beats_majority:
        return (f"This run cannot show that the trait model is right more often than guessing the largest class.{way}",)
    return ()
