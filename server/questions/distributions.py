"""Questions about how a measure is spread over people."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Self, TypeVar

import numpy as np
from pydantic import AfterValidator, BeforeValidator, SkipValidation

from fedmoji.common import ranks
from fedmoji.common.arrays import Floats
from fedmoji.common.choices import WordsKept
from fedmoji.common.errors import UserError
from fedmoji.common.labels import MAX_GROUPS, Label, bin_names, listed_edges
from fedmoji.common.queries import questions
from fedmoji.common.queries.questions import QuestionBins, QuestionRanks
from fedmoji.server.estimates import Z
from fedmoji.server.figures import CLEAR_COUNT, Figures, Ratios
from fedmoji.server.questions.comparisons import Axis
from fedmoji.server.questions.means import Measured, require_cells
from fedmoji.server.questions.question import Precision, Question
from fedmoji.server.questions.result import BIN, QUANTILE, Distribution
from fedmoji.server.settings import Settings
from fedmoji.server.study import Study
from fedmoji.server.sums import NoisySum

Q = TypeVar("Q", bound=questions.Question)

_MAX_CELLS = 256  # with their periods
_MAX_QUANTILES = 19
_FULLEST = 0.3  # the share of the people in a bin, as a forecast assumes it
_ROUNDING = 1e-4  # people, in a sum without noise


@dataclass(frozen=True)
class _Spread(Question[Distribution, Q]):
    """It takes the measure, the cells and the filters of another question. Its `error` is a share of the people."""

    findings: ClassVar[type[Distribution]] = Distribution

    question: SkipValidation[Measured]

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.question, Measured):
            raise UserError("`question=`: give a question, such as `fedmoji.Rate()` or `fedmoji.Share('hearts')`")
        if self.error and self.error >= 0.5:
            raise UserError("`error=`: give a share of the people, such as 0.02 for two points")
        require_cells(self.question.declared_axes, _MAX_CELLS)

    @property
    def labels(self) -> list[Label]:
        return self.question.labels

    @property
    def code(self) -> list[Callable[..., Any]]:
        return self.question.code

    @property
    def words(self) -> WordsKept | None:
        return self.question.words

    def knowing(self, classes: Mapping[str, Sequence[str]]) -> Self:
        return replace(self, question=self.question.knowing(classes))

    def check(self, settings: Settings) -> None:
        self.question.check(settings)

    def personal(self, study: Study) -> questions.Question | None:
        return self.question.personal(study)

    def obstacle(self, study: Study) -> str | None:
        if math.prod(len(axis.classes) for axis in self.question.axes(study)) > _MAX_CELLS:
            return f"The classes that were found cross into more than {_MAX_CELLS} cells. Name fewer with `classes=`."
        return super().obstacle(study)

    def _found(
        self, study: Study, axis: Axis, figures: Figures, people: Floats, noise: float, said: str
    ) -> Distribution:
        about = self.question.about(study)
        about |= {
            "question": self.heading,
            "axes": [*about["axes"], axis],
            "definition": f"{said} {self.question.definition}",
        }
        about["is_share"] |= axis.name == BIN
        return Distribution(**about).filled(figures, people[..., None], noise)


def _bins(given: Any) -> int | tuple[float, ...] | None:
    if not isinstance(given, int | np.integer):
        return listed_edges(given)
    if not 2 <= given <= MAX_GROUPS:
        raise ValueError(f"give 2 to {MAX_GROUPS} bins, or their edges")
    return int(given)


@dataclass(frozen=True)
class Histogram(_Spread[QuestionBins]):
    """The share of the people in each bin of a question's measure, in each of its cells.

    `bins` is how many of one width, or their edges. A further bin holds whatever lies between those and a bound.
    """

    kind: ClassVar[str] = "histogram"

    bins: Annotated[int | Sequence[float], BeforeValidator(_bins)] = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self._edges) < 3:
            raise UserError("`bins=`: no edge lies between the bounds, {:g} and {:g}".format(*self.question.limits))

    @property
    def wording(self) -> str:
        return f"a histogram of {self.question.wording}"

    def query(self, study: Study) -> QuestionBins:
        return QuestionBins(
            measure=self.question.measure(study), selection=self.question.selection(study), cuts=self._edges[1:-1]
        )

    def read(self, study: Study, query: QuestionBins, total: NoisySum) -> Distribution:
        counts = _by_period(query, total)
        noise, people = total.sigma**2 * query.selection.period_count, counts.sum(-1, keepdims=True)
        figures = Ratios.of_moments(counts, people, np.zeros(1), noise, noise * counts.shape[-1], noise).means()
        axis, said = (
            Axis(name=BIN, classes=bin_names(self._edges)),
            "The share of the people whose value is in each bin.",
        )
        return self._found(study, axis, figures, people[..., 0], noise * counts.shape[-1], said)

    def precision(self, query: QuestionBins, total: NoisySum) -> Precision:
        counts = _by_period(query, total)
        people = counts.sum(-1)
        return self._precision(query, np.clip(counts / np.maximum(people, 1)[..., None], 0, 1), people)

    def typical(self, study: Study, query: QuestionBins) -> Precision:
        return self._precision(query, np.array([_FULLEST]), self.question.people(study, query.selection))

    def _precision(self, query: QuestionBins, shares: Floats, people: Floats | float) -> Precision:
        periods, others = query.selection.period_count, len(query.cuts)
        scatter = np.sqrt(periods * ((1 - shares) ** 2 + others * shares**2)).max(-1)
        return Precision(scatter, math.sqrt(periods * (others + 1)), people)

    @property
    def _edges(self) -> tuple[float, ...]:
        low, high = self.question.limits
        given = listed_edges(np.linspace(low, high, self.bins + 1)) if isinstance(self.bins, int) else self.bins
        return (low, *(edge for edge in given or () if low < edge < high), high)


def _shares(given: Sequence[float]) -> tuple[float, ...]:
    if not (1 <= len(set(given)) <= _MAX_QUANTILES and all(0 < share < 1 for share in given)):
        raise ValueError(f"give up to {_MAX_QUANTILES} shares between 0 and 1, such as 0.5 for the median")
    return tuple(sorted(set(given)))


@dataclass(frozen=True)
class Quantiles(_Spread[QuestionRanks]):
    """The least value of a question's measure that so large a share of the people do not pass, in each of its cells."""

    kind: ClassVar[str] = "quantiles"

    at: Annotated[
        Sequence[float],
        BeforeValidator(lambda given: list(given) if isinstance(given, Iterable) else [given]),
        AfterValidator(_shares),
    ] = (0.25, 0.5, 0.75)

    @property
    def wording(self) -> str:
        return f"quantiles of {self.question.wording}"

    def query(self, study: Study) -> QuestionRanks:
        return QuestionRanks(measure=self.question.measure(study), selection=self.question.selection(study))

    def read(self, study: Study, query: QuestionRanks, total: NoisySum) -> Distribution:
        below, tops = ranks.cumulative(_by_period(query, total)), ranks.tops(*self.question.limits)
        noise, people = total.sigma**2 * query.selection.period_count, below[..., -1]
        from scipy.optimize import isotonic_regression  # slow to load, and most runs ask for no quantile

        rising = np.apply_along_axis(lambda row: isotonic_regression(row).x, -1, below)
        ends = [_quantile(rising, people, share, noise * ranks.variance(share), tops) for share in self.at]
        known = people > max(CLEAR_COUNT * ranks.NORM * math.sqrt(noise), 0.5)
        value, low, high, *population = np.stack(ends, -1)
        figures = Figures(value, low, high, population[0], population[1], np.broadcast_to(known[..., None], low.shape))
        axis = Axis(name=QUANTILE, classes=tuple(f"{share:.15g}" for share in self.at))
        said = "The least value that each share of the people do not pass."
        return self._found(study, axis, figures, people, noise * ranks.NORM**2, said)

    def precision(self, query: QuestionRanks, total: NoisySum) -> Precision:
        return self._precision(query, _by_period(query, total)[..., 0] * ranks.NORM)

    def typical(self, study: Study, query: QuestionRanks) -> Precision:
        return self._precision(query, self.question.people(study, query.selection))

    def _precision(self, query: QuestionRanks, people: Floats | float) -> Precision:
        periods, variance = query.selection.period_count, max(ranks.variance(share).mean() for share in self.at)
        return Precision(math.sqrt(periods * variance), math.sqrt(periods) * ranks.NORM, people)


def _by_period(query: questions.Question, total: NoisySum) -> Floats:
    periods = query.selection.period_count
    return total.values.reshape(*query.selection.shape, periods, -1) * math.sqrt(periods)


def _quantile(below: Floats, people: Floats, share: float, noise: Floats, tops: Floats) -> Floats:
    """The value, then both intervals. Each holds every step at which the people so far could pass this share."""
    people, bottoms = np.maximum(people[..., None], 0), np.append(tops[0], tops[:-1])
    over = below - share * people

    def first(reached: Any) -> Any:
        return np.where(reached.any(-1), reached.argmax(-1), ranks.STEPS - 1)

    def interval(variance: Floats) -> list[Floats]:
        reach = Z * np.sqrt(variance) + _ROUNDING
        short = over < np.where(variance > 0, reach, -_ROUNDING)
        after = np.where(short.any(-1), ranks.STEPS - short[..., ::-1].argmax(-1), 0)
        return [bottoms[first(over >= -reach)], tops[np.minimum(after, ranks.STEPS - 1)]]

    near, far = interval(noise + 0 * people), interval(noise + share * (1 - share) * people)
    step = first(over >= -_ROUNDING)
    middle = np.where(step == ranks.STEPS - 1, tops[-1], (bottoms[step] + tops[step]) / 2)
    return np.array([np.clip(middle, *near), *near, *far])
