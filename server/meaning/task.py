"""Change of meaning from companion emoji alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Generic

from fedmoji.common.errors import UserError
from fedmoji.common.options import Spelled
from fedmoji.server.csv_table import check_table, frame_of
from fedmoji.server.findings import Findings, Line
from fedmoji.server.meaning import change, report
from fedmoji.server.meaning.change import Changes, Span
from fedmoji.server.meaning.options import ComparingOptions
from fedmoji.server.questions.sets import members
from fedmoji.server.questions.times import days_of
from fedmoji.server.report.cards import Cards
from fedmoji.server.report.page import Section
from fedmoji.server.report.wording import Form, points
from fedmoji.server.settings import Settings
from fedmoji.server.study import Study
from fedmoji.server.sums import StandIn
from fedmoji.server.task import Claims, F, Outlook, Task

if TYPE_CHECKING:
    import pandas

POPULARITY_SHARE = 0.12
ONE_MONTH = "The messages were not found to span two months, so no periods were compared. Name two with `periods=`."


@dataclass(frozen=True)
class Comparing(ComparingOptions, Task[F], Spelled, Generic[F]):
    """A task that sets the company of emoji in one period against another."""

    def check(self, settings: Settings) -> None:
        days = settings.days
        for name in self.periods or ():
            if days and (days_of(name)[1] < days[0] or days_of(name)[0] > days[1]):
                raise UserError(f"`periods=`: {name} lies outside the run's `period=`; choose days within that")

    def for_popularity(self, study: Study, rho: float) -> float:
        return POPULARITY_SHARE * rho

    def compared(self, study: Study, months: range, rho: float) -> tuple[Sequence[str], float]:
        """The periods, if there are two, and what it cost to find them."""
        return (self.periods or (), 0) if self.periods or len(months) < 2 else change.halves(study, months, rho)

    @property
    def subjects(self) -> Sequence[int]:
        return members(self.emoji or ())


class MeaningResult(Findings):
    """Its `change` has the periods, the emoji that were tested and the shifts that were found."""

    title: ClassVar[str] = "Change of meaning"
    forms: ClassVar[Mapping[str, Form]] = dict.fromkeys(("before", "after", "change"), points)
    identity: ClassVar[tuple[str, ...]] = ("emoji", "companion")

    change: Changes | None = None

    def check(self) -> None:
        for name, content in self.files.items():
            if name.endswith(".csv"):
                check_table(content, self._folder / name)

    def to_frame(self) -> "pandas.DataFrame":
        return frame_of(self.files, "meaning", self._folder) if self.files else super().to_frame()

    def summary(self) -> list[Line]:
        return report.summary(self.change) if self.change else []

    def sections(self) -> list[Section]:
        return [report.section(self.change)] if self.change else []

    def emoji_cards(self) -> Cards:
        return report.cards(self.change) if self.change else {}

    def methods_text(self) -> str:
        return report.METHOD * bool(self.change)


@dataclass(frozen=True)
class Meaning(Comparing[MeaningResult]):
    """Which emoji stand with other emoji in the second of two `periods` than in the first. It reads no word."""

    kind: ClassVar[str] = "meaning"
    findings: ClassVar[type[MeaningResult]] = MeaningResult
    weight: ClassVar[float] = 0.5
    fewest: ClassVar[float] = 60

    @property
    def heading(self) -> str:
        return "How the emoji that stand together changed over time"

    def in_advance(self, study: Study, rho: float) -> Claims:
        names, _ = self.compared(study, Span.of(study, rho).months, rho)
        if not names:
            raise UserError("`visits=1`: the task `meaning` cannot look for its periods; name two with `periods=`")
        return {change.query_for(study, names, self.subjects, rho): rho}

    def run(self, study: Study, rho: float) -> MeaningResult:
        span = Span(range(0), 0) if self.periods else Span.of(study, rho)
        names, cost = self.compared(study, span.months, rho)
        if not names:
            return MeaningResult(change=None, notes=(ONE_MONTH,))
        rho -= span.cost + cost
        found, files = change.changes(study, change.query_for(study, names, self.subjects, rho), names, rho)
        return MeaningResult(change=found).with_files(files)

    def forecast(self, study: Study, sums: StandIn, rho: float) -> Outlook:
        sums.foresee(change.NAME, rho)
        return Outlook([change.expected(study, rho)])
