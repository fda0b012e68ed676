"""Slang against emoji: the share of messages with each, over time, for everyone and by when people joined."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fedmoji.common.choices import MAX_PERIODS
from fedmoji.common.queries.questions import Measure, QuestionMoments, Selection
from fedmoji.server.atlas.periods import calendars
from fedmoji.server.csv_table import as_csv
from fedmoji.server.estimates import Z
from fedmoji.server.figures import NUMBERS, Ratios
from fedmoji.server.findings import Figure, Record
from fedmoji.server.questions.inference import Table
from fedmoji.server.questions.times import days_of, of_months
from fedmoji.server.study import Study
from fedmoji.server.task import Expected
from fedmoji.server.words.correlation import FEWEST, correlation

FILE_NAME = "stats/slang.csv"
RATE = QuestionMoments(measure=Measure(kind="slang"))
_MEASURES = {"slang": RATE.measure, "emoji": Measure(kind="rate", of_sharers=True)}
_COHORTS = 4
_WANTED, _USEFUL = 0.01, 0.025  # half an interval: that decides on the length of periods, and on whether to buy cohorts
_ENOUGH = 0.001  # and that is worth no more of the budget
_PRESENT = 0.5  # the part of the phones that is taken to write in a period
_SHARES = {"rate": 0.14, "time": 0.4, "cohorts": 0.46}


class Series(Record):
    """By period, means over the people with a message in it."""

    slang: dict[str, Figure]
    emoji: dict[str, Figure]
    correlation: Figure  # of the two, over the periods that have both
    population_correlation: Figure  # with sampling error too


class OverTime(Record):
    all: Series
    by_joining: dict[str, Series]  # by the period of a person's first message


@dataclass(frozen=True)
class Design:
    periods: Sequence[str]
    cohorts: Sequence[str]
    claims: Mapping[QuestionMoments, float]

    @classmethod
    def of(cls, study: Study, months: range, rho: float) -> "Design":
        """It claims less than `rho` where that does."""
        choices = [edges for edges in calendars(months) if FEWEST < len(edges) <= MAX_PERIODS + 1]
        if not choices:
            return cls((), (), {RATE: _cost(study, _ENOUGH, 1, 1 / _PRESENT, rho)})
        each = rho * _SHARES["time"] / len(_MEASURES)
        edges = next((one for one in choices if _error(study, each, len(one) - 1) < _WANTED), choices[-1])
        edges = (months.start, *edges[1:-1], months.stop)
        periods, count = [of_months(*ends) for ends in pairwise(edges)], len(edges) - 1
        # Those who join in the last periods leave no series to speak of.
        cuts = np.unique(np.linspace(0, count - FEWEST + 1, _COHORTS + 1).round().astype(int)).tolist()
        cohorts = [of_months(edges[first], edges[end]) for first, end in pairwise(cuts)]
        if len(cohorts) < 2 or _error(study, rho * _SHARES["cohorts"] / 2, count, 1 / len(cohorts)) > _USEFUL:
            cohorts = []
        whole = 1 - _SHARES["cohorts"] * (not cohorts)
        claims = {RATE: _cost(study, _ENOUGH, 1, 1 / _PRESENT, rho * _SHARES["rate"] / whole)}
        for part, joined in [("time", []), *[("cohorts", cohorts)] * bool(cohorts)]:
            cost = _cost(study, _ENOUGH, count, 1 / (len(joined) or 1), rho * _SHARES[part] / whole / len(_MEASURES))
            claims |= dict.fromkeys(_queries(periods, joined).values(), cost)
        return cls(periods, cohorts, claims)

    def expected(self, study: Study) -> list[Expected]:
        figures = {"the rate of slang": _error(study, self.claims[RATE], 1, 1 / _PRESENT)}
        if self.periods:
            cost = self.claims[_queries(self.periods, ())["slang"]]
            figures["the rate of slang in a period"] = _error(study, cost, len(self.periods))
        return [Expected(name, {"all": error} if error < 0.25 else {}) for name, error in figures.items()]

    def run(self, study: Study) -> tuple[Figure, OverTime | None, dict[str, bytes]]:
        """The rate over all time, the series, and their table by its file's name."""
        rate = self._asked(study, "the rate of slang", RATE).figures()[0]
        rows: list[Sequence[str | float]] = [("slang", "all", "all", *rate.numbers())]
        series: dict[str, Series] = {}
        for joined in [(), *[self.cohorts] * bool(self.cohorts)] if self.periods else ():
            name = "slang and emoji " + ("by joining" if joined else "over time")
            both = {key: self._asked(study, name, query) for key, query in _queries(self.periods, joined).items()}
            for at, cohort in enumerate(joined or ["all"]):
                own = {key: ratios[at] if joined else ratios for key, ratios in both.items()}
                # Before it joined, a cohort has nobody, whatever the noise says.
                there = np.array([not joined or days_of(each)[1] >= days_of(cohort)[0] for each in self.periods])
                figures = {key: ratios.figures().where(there) for key, ratios in own.items()}
                known = figures["slang"].known & figures["emoji"].known
                x, y = own["slang"][known], own["emoji"][known]
                by_period = {
                    key: {period: each[place].estimate() for place, period in enumerate(self.periods)}
                    for key, each in figures.items()
                }
                series[cohort] = Series(
                    **by_period,
                    correlation=correlation(x.value, y.value, x.noise, y.noise),
                    population_correlation=correlation(x.value, y.value, x.noise + x.sampling, y.noise + y.sampling),
                )
                rows += [
                    (key, cohort, period, *each[place].numbers())
                    for key, each in figures.items()
                    for place, period in enumerate(self.periods)
                ]
        table = as_csv("slang", ["messages_with", "joined", "period", *NUMBERS], rows, study.remark)
        over_time = OverTime(all=series.pop("all"), by_joining=series) if series else None
        return rate.estimate(), over_time, {FILE_NAME: table}

    def _asked(self, study: Study, name: str, query: QuestionMoments) -> Ratios:
        total = study.sums.ask(name, query, self.claims[query])
        values, sigma = (total.values, total.sigma) if total else (np.zeros(query.dimension), 0)
        return Table(query.layout.read(values, sigma, query.selection.shape), (), ()).ratios


def _queries(periods: Sequence[str], joined: Sequence[str]) -> dict[str, QuestionMoments]:
    selection = Selection(periods=tuple(map(days_of, periods)), joined=tuple(map(days_of, joined)))
    return {key: QuestionMoments(measure=measure, selection=selection) for key, measure in _MEASURES.items()}


def _error(study: Study, rho: float, periods: int, part: float = 1) -> float:
    """Half the interval of a small rate, in a period of a cohort that is this `part` of the phones."""
    return (
        Z * study.sums.sigma(rho) * float(np.sqrt(2 * (periods + periods**0.5))) / (2 * _PRESENT * part * study.phones)
    )


def _cost(study: Study, error: float, periods: int, part: float, most: float) -> float:
    return most * float(np.clip((_error(study, most, periods, part) / error) ** 2, 0.02, 1))
