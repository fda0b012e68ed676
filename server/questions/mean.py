"""The mean over people of a number that a user's own function gives."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import product
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import AfterValidator, BeforeValidator

from fedmoji.common.errors import UserError
from fedmoji.common.history import History, tried
from fedmoji.common.labels import Label
from fedmoji.common.names import fold
from fedmoji.common.queries.own import MAX_CROSSED, Breakdown, Moments
from fedmoji.server.estimates import Z
from fedmoji.server.figures import CLEAR_COUNT, NUMBERS, Ratios
from fedmoji.server.questions.result import Cell, MeanResult
from fedmoji.server.study import Study
from fedmoji.server.sums import NoisySum, StandIn
from fedmoji.server.task import Expected, Outlook, Task

MAX_CELLS = 4096
_CLIP_NORM = math.sqrt(2)
_TAKING_PART = 0.85  # about what share of the phones have an emoji and the labels


def _labels(by: Any) -> tuple[Label, ...]:
    listed = [] if by is None else by if isinstance(by, list | tuple) else [by]
    labels = tuple(Label(each) if isinstance(each, str) else each for each in listed)
    if not all(isinstance(each, Label) for each in labels) or len(labels) > MAX_CROSSED:
        raise ValueError(f"give a Label, or a list of up to {MAX_CROSSED}")
    names = {fold(each.name) for each in labels}
    if len(names) < len(labels) or names & {"period", *NUMBERS}:
        raise ValueError(f"each label becomes a column, so none may stand twice, or be called period or {NUMBERS[0]}")
    if math.prod(len(each.classes or "?") for each in labels) > MAX_CELLS:
        raise ValueError(f"these labels cross into more than {MAX_CELLS:,} cells; take fewer classes")
    return labels


def _rising(bounds: tuple[float, float]) -> tuple[float, float]:
    if not 0 < bounds[1] - bounds[0] < math.inf:
        raise ValueError("give the least and the greatest value that counts, such as (0, 1)")
    return bounds


@dataclass(frozen=True)
class Mean(Task[MeanResult]):
    """The mean of `function(history)`, for everyone or in each cell of the labels `by`.

    A value outside `bounds` counts as the nearer bound, and the noise grows with their distance. A phone with no emoji
    message, or whose value is None or NaN, is skipped.
    """

    kind: ClassVar[str] = "mean"
    findings: ClassVar[type[MeanResult]] = MeanResult

    function: Callable[[History], float | None]
    bounds: Annotated[tuple[float, float], AfterValidator(_rising)]
    _: KW_ONLY
    by: Annotated[Label | Sequence[Label] | None, BeforeValidator(_labels)] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            for value in tried(self.function, "function"):
                np.asarray(value, float).reshape(1)
        except (ValueError, TypeError):
            raise UserError(f"`function=`: it must give one number or None, not {value!r:.60}") from None

    def obstacle(self, study: Study) -> str | None:
        if math.prod(len(study.classes(label)) for label in self.labels) > MAX_CELLS:
            return f"The classes that were found cross into more than {MAX_CELLS:,} cells. Name fewer with `classes=`."
        return super().obstacle(study)

    def run(self, study: Study, rho: float) -> MeanResult:
        by, (low, high) = self._breakdowns(study), self.bounds
        query = Moments(function=study.name_of(self.function), by=by, low=low, high=high, clip_norm=_CLIP_NORM)
        total = study.sums.ask(self._title, query, rho) or NoisySum(np.zeros(query.dimension), 0)
        counted, centred, inner = total.values.reshape(-1, 3).T
        figures = Ratios.of_levels(counted, centred, inner, total.sigma**2).means()
        figures = figures.mapped(lambda share: low + share * (high - low))
        cells = [
            Cell(classes=classes, mean=figures[at].estimate(), population=figures[at].for_population())
            for at, classes in enumerate(product(*(each.classes for each in by)))
        ]
        unknown = sum(cell.mean is None for cell in cells)
        notes = (f"In {unknown:,} of the {len(cells):,} cells of “{self._title}”, too few phones are left to tell.",)
        period = "all" if not study.settings.period else "{}:{}".format(*study.settings.period)
        found = MeanResult(
            question=self._title,
            labels=[each.label for each in by],
            period=period,
            bounds=self.bounds,
            cells=cells,
            notes=notes * bool(unknown),
        )
        return found.with_files({f"{self.kind}.csv": found.to_csv(study.remark)})

    def forecast(self, study: Study, sums: StandIn, rho: float) -> Outlook:
        """For cells of one size, and a mean halfway between the middle and a bound."""
        sums.foresee(self._title, rho)
        cells = math.prod(len(each.classes) for each in self._breakdowns(study))
        noise = sums.sigma(rho) * _CLIP_NORM * cells / (_TAKING_PART * study.phones)
        error = Z * noise * math.hypot(1, 0.5) / 2 * (self.bounds[1] - self.bounds[0])
        errors = {"class" if self.by else "all": error} if CLEAR_COUNT * noise < 1 else {}
        return Outlook([Expected(self._title, errors, "share" if self.bounds == (0, 1) else "value")])

    @property
    def _title(self) -> str:
        name = getattr(self.function, "__name__", "")
        return self.name or (f"the mean of {name}" if name.isidentifier() else "the mean")

    def _breakdowns(self, study: Study) -> tuple[Breakdown, ...]:
        return tuple(Breakdown(label=label.name, classes=study.classes(label)) for label in self.labels)
