"""A question whose answer is a mean over people in each cell, with tests between the cells."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from itertools import groupby
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator

from fedmoji.common.dates import WEEKDAYS
from fedmoji.common.errors import UserError
from fedmoji.common.labels import UNFOUND, Bins, Label, listed_names
from fedmoji.common.moments import Moments
from fedmoji.common.names import fold
from fedmoji.common.plan import Trust
from fedmoji.common.queries.own import MAX_CROSSED, Breakdown
from fedmoji.common.queries.questions import MAX_PAIRS, Measure, QuestionMoments, Selection
from fedmoji.server.questions import times
from fedmoji.server.questions.comparisons import (
    JOINED,
    PERIOD,
    Axis,
    Comparison,
    Contrast,
    class_in,
    contrasts_of,
    listed_comparisons,
)
from fedmoji.server.questions.inference import Table
from fedmoji.server.questions.question import Precision, Question, positive
from fedmoji.server.questions.result import COLUMNS, Answer, Sums
from fedmoji.server.report.wording import listed, quoted
from fedmoji.server.settings import Settings
from fedmoji.server.study import Study
from fedmoji.server.sums import NoisySum
from fedmoji.server.task import Prospect

MAX_CELLS = 4096  # with their periods

# What a forecast assumes.
_TAKING_PART = 0.85  # the share of the phones that have a value and the labels
_MEAN = 0.1  # of the way between the bounds, where noise is nearly at its worst
_EFFECT = 0.05  # of the same


def _labels(by: Any) -> tuple[Label, ...]:
    given = [] if by is None else by if isinstance(by, list | tuple) else [by]
    labels = tuple(Label(each) if isinstance(each, str) else each for each in given)
    if not all(isinstance(each, Label) for each in labels) or len(labels) > MAX_CROSSED:
        raise ValueError(f"give a Label, or a list of up to {MAX_CROSSED}")
    names = [fold(each.name) for each in labels]
    for name in (name for name in names if names.count(name) > 1 or name in (PERIOD, JOINED, *COLUMNS)):
        raise ValueError(f"each label becomes a column of the answer, which would then have “{name}” twice")
    return labels


def _conditions(where: Any) -> tuple[tuple[Label, tuple[str, ...]], ...]:
    """A label that declares no classes gets those that are asked for, so that nothing is paid to find others."""
    try:
        given = dict(where or ())
    except (TypeError, ValueError):
        raise ValueError("give the classes to keep by their label, such as {party: 'R'}") from None
    conditions = []
    for label, chosen in zip(_labels(list(given)), given.values(), strict=True):
        names = listed_names(chosen if isinstance(chosen, Iterable) and not isinstance(chosen, str) else [chosen]) or ()
        classes = label.classes or names
        kept = sorted(class_in(label.name, classes, name, "where") for name in names)
        conditions.append((label if label.classes else Label(label.name, names), tuple(classes[at] for at in kept)))
    return tuple(conditions)


Periods = Annotated[Any, BeforeValidator(times.listed_periods)]


@dataclass(frozen=True)
class Measured(Question[Answer, QuestionMoments]):
    """Each subclass gives a number for a person. docs/questions.md explains the fields."""

    findings: ClassVar[type[Answer]] = Answer
    usual_spread: ClassVar[float] = 0.25  # of the way between the bounds

    _: KW_ONLY
    by: Annotated[Label | Sequence[Label] | None, BeforeValidator(_labels)] = None
    joined: Periods = None
    periods: Periods = None
    where: Annotated[Any, BeforeValidator(_conditions)] = None
    hours: Annotated[Any, BeforeValidator(times.listed_hours)] = None
    weekdays: Annotated[Any, BeforeValidator(times.listed_weekdays)] = None
    compare: Annotated[Comparison | Sequence[Comparison] | None, BeforeValidator(listed_comparisons)] = None
    # For a forecast of its power: the least difference that matters, and the standard deviation between people.
    effect: Annotated[float | None, AfterValidator(positive)] = None
    spread: Annotated[float | None, AfterValidator(positive)] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        unnamed = {fold(label.name) for label in self._by if not label.classes}
        for name in (name for each in self._comparisons or () for name in each.named_classes if fold(name) in unnamed):
            raise UserError(f"`between=`: to name two classes of “{name}”, give that label its `classes=`")
        for argument, most in {"error": self.span / 2, "effect": self.span, "spread": self.span / 2}.items():
            if (getattr(self, argument) or 0) > most:
                raise UserError(f"`{argument}=`: must be {most:g} at most; two points of a share are 0.02")
        require_cells(self.declared_axes, MAX_CELLS)
        contrasts_of(self._comparisons, self.declared_axes)

    def measure(self, study: Study) -> Measure:
        raise NotImplementedError

    @property
    def limits(self) -> tuple[float, float]:
        return 0, 1

    @property
    def subject(self) -> str:
        """What is measured, as a phrase."""
        raise NotImplementedError

    @property
    def meaning(self) -> str:
        """What one person's value is, and who has one, in a sentence."""
        raise NotImplementedError

    @property
    def span(self) -> float:
        return self.limits[1] - self.limits[0]

    @property
    def wording(self) -> str:
        names = [*(label.name for label in self._by), *["when people joined"] * bool(self.joined)]
        names += [PERIOD] * (len(self.periods) > 1)
        only = [f"in {self.periods[0]}"] if len(self.periods) == 1 else []
        only += [f"on {self._days}"] if self.weekdays else []
        only += [f"at {times.stretches(self.hours)}"] if self.hours else []
        only += [f"where {label.name} is {listed(kept, 'or')}" for label, kept in self.where]
        return ", ".join([" ".join([self.subject, *only]), *([f"by {listed(names)}"] if names else [])])

    @property
    def definition(self) -> str:
        only = [f"people whose {label.name} is {listed(map(quoted, kept), 'or')}" for label, kept in self.where]
        only += [f"messages on {self._days}"] if self.weekdays else []
        only += [f"emoji typed at {times.stretches(self.hours)}"] if self.hours else []
        return self.meaning + (f" It takes only {listed(only)}." if only else "")

    @property
    def labels(self) -> list[Label]:
        return [*self._by, *(label for label, _ in self.where)]

    def knowing(self, classes: Mapping[str, Sequence[str]]) -> Self:
        for label, kept in self.where:
            for name in kept if fold(label.name) in classes else ():
                class_in(label.name, classes[fold(label.name)], name, "where")
        return super().knowing(classes)

    def check(self, settings: Settings) -> None:
        if (days := settings.days) is None:
            return
        for name in (*self.joined, *self.periods):
            if times.days_of(name)[1] < days[0] or times.days_of(name)[0] > days[1]:
                raise UserError(
                    f"{quoted(self.name or self.heading)} asks about {name}, and the run reads only "
                    f"{_period(settings)}; choose days within that"
                )

    def obstacle(self, study: Study) -> str | None:
        if unfound := super().obstacle(study):
            return unfound
        try:
            require_cells(self.axes(study), MAX_CELLS)
            self._contrasts(study)
        except UserError:
            return f"The classes that were found are too many for {quoted(self.heading)}. Name fewer with `classes=`."
        return None

    @property
    def declared_axes(self) -> list[Axis]:
        return self._axes([label.classes or UNFOUND for label in self._by], "all")

    def axes(self, study: Study) -> list[Axis]:
        return self._axes([study.classes(label) for label in self._by], _period(study.settings))

    def selection(self, study: Study) -> Selection:
        return Selection(
            by=tuple(Breakdown(label=label.name, classes=study.classes(label)) for label in self._by),
            joined=tuple(map(times.days_of, self.joined)),
            where=tuple(Breakdown(label=label.name, classes=kept) for label, kept in self.where),
            periods=tuple(map(times.days_of, self.periods)),
            hours=self.hours,
            weekdays=self.weekdays,
        )

    def cautions(self, study: Study) -> Iterator[str]:
        if (days := study.settings.days) is None:
            return
        for name in (*self.joined, *self.periods):
            if times.days_of(name)[0] < days[0] or times.days_of(name)[1] > days[1]:
                yield f"The run reads only {_period(study.settings)}, so {name} stands for its days within that."

    def query(self, study: Study) -> QuestionMoments:
        """It buys only what the planned tests use."""
        terms, last = [term for each in self._contrasts(study) for term in each.terms], len(self.axes(study)) - 1
        pairs = {(min(term.ends), max(term.ends)) for term in terms if term.ends and term.along == last}
        return QuestionMoments(
            measure=self.measure(study),
            selection=self.selection(study),
            pairs=tuple(sorted(pairs))[:MAX_PAIRS],
            numbers=tuple(sorted({term.along for term in terms if not term.ends})),
        )

    def read(self, study: Study, query: QuestionMoments, total: NoisySum) -> Answer:
        sums = Sums(
            values=total.values.tolist(),
            sigma=total.sigma,
            pairs=query.pairs,
            numbers=query.numbers,
            binary=query.measure.kind == "used",
        )
        found = Answer(**self.about(study), definition=f"A mean over people. {self.definition}", sums=sums)
        return found.answered(self._contrasts(study))

    def about(self, study: Study) -> dict[str, Any]:
        """What every answer about this measure says of it."""
        shared = {"axes": self.axes(study), "bounds": self.limits, "is_share": not self.code}
        return shared | {"question": self.heading, "notes": tuple(self.cautions(study))}

    def precision(self, query: QuestionMoments, total: NoisySum) -> Precision:
        moments = query.layout.read(total.values, 1, query.selection.shape)
        return self._precision(moments, np.clip(moments.centred / np.maximum(moments.count, 1), -1, 1))

    def typical(self, study: Study, query: QuestionMoments) -> Precision:
        moments = self._typical(query, self.people(study, query.selection), 1)
        found = self._precision(moments, moments.centred / moments.count)
        return Precision(float(np.max(found.scatter)), found.count_sigma, float(np.max(found.people)))

    def people(self, study: Study, selection: Selection) -> float:
        """In a cell, if all classes are of one size and people write in every period."""
        kept = math.prod(len(kept) / len(label.classes or kept) for label, kept in self.where)
        return _TAKING_PART * study.phones * kept / math.prod(selection.shape)

    def prospects(self, study: Study, query: QuestionMoments, sigma: float) -> list[Prospect]:
        """In cells of one size, the first contrast of a comparison stands for the others."""
        axes, people, found = self.axes(study), self.people(study, query.selection), []

        def errors(contrast: Contrast, reach: float, phones: float) -> tuple[float, float] | None:
            more = phones / study.phones
            moments = self._typical(query, people * more, sigma * more ** (0.5 * (study.settings.trust is Trust.LOCAL)))
            tested = Table(moments, axes, query.numbers).test(contrast)
            return (tested.noise * self.span * reach, tested.error * self.span * reach) if tested else None

        for _, alike in groupby(self._contrasts(study), lambda contrast: contrast.comparison):
            first, *others = alike
            name, reach, (term, *_) = first.name, 1.0, first.terms
            if not term.ends:
                bins = Bins.among(axes[term.along].classes)
                reach = float(np.ptp(bins.low + bins.high) / 2)
                name += f", over {reach:g}"
            effect = self.effect or _EFFECT * self.span
            found.append(Prospect(name, 1 + len(others), effect, self.unit, partial(errors, first, reach)))
        return found

    @property
    def _by(self) -> tuple[Label, ...]:
        return _labels(self.by)

    @property
    def _days(self) -> str:
        return listed([WEEKDAYS[day] for day in self.weekdays], "or")

    @property
    def _comparisons(self) -> tuple[Comparison, ...] | None:
        return listed_comparisons(self.compare)

    def _contrasts(self, study: Study) -> list[Contrast]:
        return contrasts_of(self._comparisons, self.axes(study))

    def _axes(self, classes: Sequence[Sequence[str]], whole: str) -> list[Axis]:
        axes = [Axis(name=label.name, classes=tuple(own)) for label, own in zip(self._by, classes, strict=True)]
        axes += [Axis(name=JOINED, classes=self.joined)] if self.joined else []
        return [*axes, Axis(name=PERIOD, classes=self.periods or (whole,))]

    def _precision(self, moments: Moments, means: Any) -> Precision:
        count_noise = float(moments.count_noise[0, 0])
        return Precision(
            np.sqrt(moments.noise + means**2 * count_noise) * self.span / 2, count_noise**0.5, moments.count
        )

    def _typical(self, query: QuestionMoments, people: float, sigma: float) -> Moments:
        """Of people whose values in two periods do not go together."""
        spread = 2 * (self.spread / self.span if self.spread else self.usual_spread)
        mean = -min(1 - 2 * _MEAN, math.sqrt(1 - spread**2))
        empty = query.layout.read(np.zeros(query.dimension), sigma, query.selection.shape)
        count, joint = empty.count + people, empty.joint + people * np.outer([1, mean], [1, mean])
        return replace(empty, count=count, centred=count * mean, inner=count * (1 - mean**2 - spread**2), joint=joint)


def require_cells(axes: Sequence[Axis], most: int) -> None:
    if (cells := math.prod(len(axis.classes) for axis in axes)) > most:
        raise UserError(f"`by=`: with the periods, that is {cells:,} cells, and {most:,} is the most; take fewer")


def _period(settings: Settings) -> str:
    return "{}:{}".format(*settings.period) if settings.period else "all"
