"""Buys the company of the commonest emoji in two periods, and lists what changed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fedmoji.common.arrays import Floats
from fedmoji.common.queries.atlas import Presence
from fedmoji.common.queries.words import MAX_COMPANIONS, Company
from fedmoji.server.atlas import periods
from fedmoji.server.csv_table import as_csv
from fedmoji.server.enough import to_shrink
from fedmoji.server.estimates import Estimate, Z
from fedmoji.server.figures import NUMBERS
from fedmoji.server.findings import Record
from fedmoji.server.meaning.company import Excess, commonest, subjects_of
from fedmoji.server.questions.times import days_of, of_months
from fedmoji.server.study import Study
from fedmoji.server.task import Expected

NAME = "the emoji's company in two periods"
FILE_NAME = "stats/meaning.csv"
_SUBJECT, _COMPANION = 30, 6  # σ that the scores of an emoji should add up to, to be asked about as each
_USUAL_WEIGHT = 0.05
_HALVING = 0.04  # of the budget, to find where to cut the time


class Shift(Record):
    """`before` and `after` say how much more the companion stands with this emoji than with the others."""

    emoji: str
    companion: str
    is_word: bool
    before: Estimate
    after: Estimate
    change: Estimate
    q: float


class Changes(Record):
    periods: tuple[str, str]
    tested: list[str]  # the emoji that both periods have enough of
    shifts: list[Shift]  # the largest first
    would_take: str = ""  # to see more, where nothing was found


@dataclass(frozen=True)
class Span:
    """The months that the cohort's messages lie in, and what it cost to know."""

    months: range
    cost: float

    @classmethod
    def of(cls, study: Study, rho: float) -> "Span":
        if study.settings.period or study.settings.visits:
            return cls(periods.declared(*study.settings.period) if study.settings.period else range(0), 0)
        return cls(*periods.find(study.sums, rho * periods.part_to_find(study.phones, study.sums.sigma(rho))))


def halves(study: Study, months: range, rho: float) -> tuple[tuple[str, str], float]:
    """Two periods in which about as many people wrote, and what it cost to find them. There are two months or more."""
    edges, middle, cost = periods.calendars(months)[0], months[len(months) // 2], 0.0
    if len(edges) > 3 and not study.settings.visits:
        cost = _HALVING * rho
        if total := study.sums.ask("the middle of the time", Presence(edges=edges), cost):
            so_far = np.cumsum(np.maximum(total.values - total.sigma, 0) + 1e-9)
            middle = edges[1 + int(np.abs(so_far[:-1] - so_far[-1] / 2).argmin())]
    return (of_months(months.start, middle), of_months(middle, months.stop)), cost


def query_for(
    study: Study, names: Sequence[str], emoji: Sequence[int], rho: float, words: tuple[int, ...] = ()
) -> Company:
    sigma = study.sums.sigma(rho)
    subjects = subjects_of(study, emoji, _SUBJECT * sigma)
    companions = commonest(study, _COMPANION * sigma, MAX_COMPANIONS)
    return Company(emoji=subjects, companions=companions, words=words, periods=tuple(map(days_of, names)))


def changes(
    study: Study, query: Company, names: Sequence[str], rho: float, words: Floats | None = None
) -> tuple[Changes, dict[str, bytes]]:
    """`words` says how common each of the query's is. The second part is the table, by its file's name."""
    if not (total := study.sums.ask(NAME, query, rho)):
        return Changes(periods=(names[0], names[1]), tested=[], shifts=[]), {}
    excess, companions = Excess.of(query, total), list(query.companions)
    usual = [study.popularity.weights[companions] if study.popularity else np.ones(len(companions))]
    usual += [] if words is None else [words]
    found, q = excess.changes(np.concatenate([each / each.sum() for each in usual]))
    each, emoji, beside = excess.figures(), excess.emoji, excess.companions
    shifts = [
        Shift(
            emoji=emoji[row],
            companion=beside[column],
            is_word=column >= len(companions),
            before=each[0, row, column].found(),
            after=each[1, row, column].found(),
            change=found[row, column].found(),
            q=q[row, column],
        )
        for row, column in found.ranked()
    ]
    rows: list[Sequence[str | float]] = [
        (shift.emoji, shift.companion, *names, *found[at].numbers(), shift.q)
        for shift, at in zip(shifts, found.ranked(), strict=True)
    ]
    table = as_csv("meaning", ["emoji", "companion", "from", "to", *NUMBERS, "q"], rows, study.remark)
    tested = [emoji[row] for row in np.flatnonzero((excess.counted[0] & excess.counted[1]).any(axis=1))]
    more = "" if shifts or not total.sigma else to_shrink(study, 0.5)
    return Changes(periods=(names[0], names[1]), tested=tested, shifts=shifts, would_take=more), {FILE_NAME: table}


def expected(study: Study, rho: float) -> Expected:
    """For an emoji that has a twentieth of the phones' weight in each period."""
    error = Z * study.sums.sigma(rho) * np.sqrt(3) / (_USUAL_WEIGHT * study.phones)
    return Expected("a change in a common emoji's company", {"all": float(error)} if error < 0.25 else {})
