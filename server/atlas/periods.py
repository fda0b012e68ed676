"""The months that a cohort's messages span, and the periods that time lines cut them into."""

import math
from datetime import date
from itertools import pairwise

import numpy as np

from fedmoji.common.queries.atlas import MAX_PERIODS, MONTHS, Presence
from fedmoji.server.estimates import hurdle
from fedmoji.server.sums import Sums

RELEASE_NAMES = ("the years with messages", "the months with messages")
_STEPS = (1, 3, 12, 24, 48, 96, 240)  # months
_FEWEST = 3  # periods that longer steps must leave
_LEAST_PART, _MOST_PART = 0.002, 0.08  # of the budget, to find the months
_PHONES_A_SIGMA = 400  # which finds a month in which a twentieth of the phones wrote
_STRICTER = 100  # than for a figure: one false year would stretch every time line


def declared(first: date, last: date) -> range:
    return range((first.year - 1970) * 12 + first.month - 1, (last.year - 1970) * 12 + last.month)


def part_to_find(phones: float, sigma: float) -> float:
    return min(max(2 * (_PHONES_A_SIGMA * sigma / phones) ** 2, _LEAST_PART), _MOST_PART)


def find(sums: Sums, rho: float) -> tuple[range, float]:
    """The months from the first to the last in which enough phones wrote to clear the noise, and what that cost."""
    years = _span(sums, RELEASE_NAMES[0], range(0, MONTHS + 1, 12), rho / 2)
    if not 0 < len(years) <= MAX_PERIODS:
        return years, rho / 2
    return _span(sums, RELEASE_NAMES[1], range(years.start, years.stop + 1), rho / 2) or years, rho


def _span(sums: Sums, name: str, edges: range, rho: float) -> range:
    answer = sums.ask(name, Presence(edges=tuple(edges)), rho)
    if answer is None:
        return range(0)
    found = np.flatnonzero(answer.values > hurdle(_STRICTER * len(edges)) * answer.sigma)
    return range(edges[found[0]], edges[found[-1] + 1]) if len(found) else range(0)


def calendars(months: range) -> list[tuple[int, ...]]:
    """The edges of each way to cut these months, from the finest: by month, by quarter, by year, by several years."""
    choices: list[tuple[int, ...]] = []
    for step in _STEPS if months else ():
        first = months.start - months.start % min(step, 12)
        count = math.ceil((months.stop - first) / step)
        if count <= MAX_PERIODS and (count >= _FEWEST or not choices):
            last = min(first + count * step, months.stop + -months.stop % 12)
            choices.append((*range(first, last, step), last))
    return choices


def labels(edges: tuple[int, ...]) -> list[str]:
    return [_label(start, end) for start, end in pairwise(edges)]


def _label(start: int, end: int) -> str:
    year, month = 1970 + start // 12, start % 12
    named = {1: f"{year}-{month + 1:02d}", 3: f"{year}-Q{month // 3 + 1}", 12: f"{year}"}
    return named.get(end - start, f"{year}-{1969 + end // 12}")
