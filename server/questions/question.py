"""What all questions share: one query, bought by its weight or for the error that is needed."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Generic, TypeVar

import numpy as np
from pydantic import AfterValidator

from fedmoji.common.arrays import Floats
from fedmoji.common.names import tidy
from fedmoji.common.options import Spelled
from fedmoji.common.privacy.accounting import rho_of
from fedmoji.common.queries import questions
from fedmoji.server.estimates import Z
from fedmoji.server.figures import CLEAR_COUNT
from fedmoji.server.questions.result import Tabled
from fedmoji.server.report.wording import counted, quoted
from fedmoji.server.study import Study
from fedmoji.server.sums import NoisySum, StandIn, pooled
from fedmoji.server.task import Claims, Expected, Outlook, Prospect, Task

A = TypeVar("A", bound=Tabled)
Q = TypeVar("Q", bound=questions.Question)

MAX_TITLE = 300
_PURCHASES = 3  # for one question with an `error`
_LEAST = 2e-4  # of the run's ρ, for one release
_SURELY = CLEAR_COUNT + 2  # σ that a count should be, to clear its hurdle


def positive(value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise ValueError("must be a number above 0, such as 0.02 for two points of a share")
    return value


def _title(text: str | None) -> str | None:
    if text is not None and not 1 <= len(tidy(text)) <= MAX_TITLE:
        raise ValueError(f"a title has 1 to {MAX_TITLE} characters")
    return text and tidy(text)


@dataclass(frozen=True)
class Precision:
    """How the noise of a sum with σ = 1 bears on the figures of its cells."""

    scatter: Floats | float  # the σ of a cell's least sure figure, times its people
    count_sigma: float
    people: Floats | float

    def sigma_for(self, error: float) -> float:
        return float(np.min(self.people * np.minimum(error / (Z * self.scatter), 1 / (_SURELY * self.count_sigma))))

    def error_at(self, sigma: float) -> float:
        return float(np.max(Z * sigma * self.scatter / self.people))


@dataclass(frozen=True)
class Question(Task[A], Spelled, Generic[A, Q]):
    _: KW_ONLY
    title: Annotated[str | None, AfterValidator(_title)] = None
    error: Annotated[float | None, AfterValidator(positive)] = None  # half the interval of each cell, from noise alone

    def query(self, study: Study) -> Q:
        raise NotImplementedError

    def read(self, study: Study, query: Q, total: NoisySum) -> A:
        raise NotImplementedError

    def precision(self, query: Q, total: NoisySum) -> Precision:
        raise NotImplementedError

    def typical(self, study: Study, query: Q) -> Precision:
        """From no data."""
        raise NotImplementedError

    def prospects(self, study: Study, query: Q, sigma: float) -> Sequence[Prospect]:
        return ()

    @property
    def wording(self) -> str:
        """What it asks, as a phrase."""
        raise NotImplementedError

    @property
    def unit(self) -> str:
        """Of its `error`, as a forecast names units."""
        return "share"

    @property
    def heading(self) -> str:
        return self.title or self.wording

    def need(self, study: Study) -> float | None:
        """One that an earlier run has answered needs nothing, unless it asks for a smaller error."""
        if not study.sums.sigma(1):
            return None
        earlier = study.released.has(query := self.query(study))
        return self._missing(study, query, earlier) if self.error else 0 if earlier else None

    def in_advance(self, study: Study, rho: float) -> Claims:
        return {self.query(study): rho}

    def personal(self, study: Study) -> questions.Question | None:
        return self.query(study)

    def run(self, study: Study, rho: float) -> A:
        query, sized = self.query(study), self.error and not study.settings.visits and self.need(study)
        total = study.released.take(self._release, query)
        # With an error to reach, each answer shows better how large the cells really are.
        for _ in range(_PURCHASES if sized else 1):
            if (more := min(self._missing(study, query, total), rho) if sized else rho) > 0:
                total = pooled(total, study.sums.ask(self._release, query, more))
                rho = rho - more if rho - more >= _least(study) else 0
        found = self.read(study, query, total or NoisySum(np.zeros(query.dimension), 0))
        notes = (*found.notes, *self._notes(found, query, total))
        return found.model_copy(update={"notes": notes}).tabled(self.kind, study.remark)

    def forecast(self, study: Study, sums: StandIn, rho: float) -> Outlook:
        query, rho = self.query(study), min(rho, self.need(study) or rho)
        sums.foresee(self._release, rho)
        typical, sigma = self.typical(study, query), sums.sigma(rho)
        whom = "class" if query.selection.shape or query.selection.where else "all"
        known = typical.people > CLEAR_COUNT * sigma * typical.count_sigma
        errors = {whom: typical.error_at(sigma)} if known else {}
        expected = Expected(self.name or self.heading, errors, self.unit, self.error)
        return Outlook([expected], tests=self.prospects(study, query, sigma))

    @property
    def _release(self) -> str:
        return self.name or self.heading

    def _missing(self, study: Study, query: Q, total: NoisySum | None) -> float:
        """The ρ that `total` lacks for the error, in the cells that it shows to have people."""
        assert self.error
        if total is None:
            wanted = self.typical(study, query).sigma_for(self.error)
        elif not total.sigma:
            return 0
        elif (known := self._known(query, total)) is None:
            wanted = total.sigma / 4
        elif known.error_at(total.sigma) <= self.error:
            return 0
        else:
            wanted = known.sigma_for(self.error)
        lacking = wanted**-2 - (total.sigma**-2 if total else 0)
        return max(lacking * study.sums.sigma(1) ** 2, _least(study))

    def _known(self, query: Q, total: NoisySum, margin: float = 1) -> Precision | None:
        """Of the cells that surely have people, each taken to be `margin` σ smaller than it seems."""
        found = self.precision(query, total)
        scatter, people = np.broadcast_arrays(found.scatter, found.people)
        noise = total.sigma * found.count_sigma
        known = people > CLEAR_COUNT * noise
        return Precision(scatter[known], found.count_sigma, people[known] - margin * noise) if known.any() else None

    def _notes(self, found: A, query: Q, total: NoisySum | None) -> list[str]:
        name, notes = quoted(self._release), []
        if total is None:
            return [f"The release for {name} was lost, so nothing is known of it."]
        if unknown := sum(cell.estimate is None for cell in found.cells):
            notes.append(
                f"For {name}, too few phones are left to tell {unknown:,} of {counted(len(found.cells), 'figure')}."
            )
        known = self._known(query, total, 0) if self.error and total.sigma else None
        if self.error and known and (widest := known.error_at(total.sigma)) > self.error:
            notes.append(
                f"{name} was to have an error of ±{self.error:g}, and its widest is ±{widest:.2g}: the budget did not "
                f"reach. It takes about {widest / self.error:.2g} times the people in that cell."
            )
        return notes


def _least(study: Study) -> float:
    return _LEAST * rho_of(study.settings.epsilon, study.settings.delta)
