"""The population's tables: which emoji are frequent, and what makes each of them likelier."""

import math
from dataclasses import dataclass

import numpy as np

from common.arrays import Floats
from common.queries.suggest import FrequentEmoji, TableCounts
from common.suggest_model import MAX_EMOJI, Layout, Tables
from common.vocabulary import EMOJI, INDEX
from common.wire import LARGEST, pack
from server.study import Study

# The most used emoji of 2021, by the Unicode Consortium's count. They stand in where a cohort shows too few.
FALLBACK = ("😂", "❤️", "🤣", "👍", "😭", "🙏", "😘", "🥰", "😍", "😊")

_FREQUENT_SHARE = 0.45  # of the tables' ρ
_COUNT_WEIGHT = 0.25
_FREQUENT = 3.3  # σ: about one of the vocabulary's emoji passes by chance
_CLEAR = 3.0  # σ by which a cell must differ from what is expected of it
_LEAST_LIFT = 0.1


@dataclass(frozen=True)
class Counted:
    tables: Tables
    trainers: float  # about how many have an emoji; at least 1
    found: int  # how many emoji cleared the noise


def count(study: Study, rho: float) -> Counted:
    query = FrequentEmoji(count_weight=_COUNT_WEIGHT, clip_norm=math.hypot(1, _COUNT_WEIGHT))
    use, trainers = np.zeros(len(EMOJI)), max(study.phones * (1 - study.settings.holdout), 1)
    if total := study.sums.ask("frequent emoji", query, _FREQUENT_SHARE * rho):
        use = np.where(total.values[:-1] > max(_FREQUENT * total.sigma, 1e-3), total.values[:-1], 0)
        trainers = max(total.values[-1] / _COUNT_WEIGHT, 2 * total.sigma / _COUNT_WEIGHT, 1)
    found = int(np.count_nonzero(use))
    least = use[use > 0].min() if found else 1
    for rank, emoji in enumerate(FALLBACK):
        if np.count_nonzero(use) < len(FALLBACK) and not use[INDEX[emoji]]:
            use[INDEX[emoji]] = least / (rank + 2)

    frequent = np.argsort(-use, kind="stable")[: min(np.count_nonzero(use), MAX_EMOJI)]
    shares = use[frequent] / use[frequent].sum()
    layout = Layout(
        emoji=tuple(EMOJI[index] for index in frequent),
        classes=study.classes,
        groups=study.groups,
        date=study.settings.suggest_date,
    )
    cells = np.ones(layout.cells)
    if total := study.sums.ask("suggestion tables", TableCounts(layout=layout), (1 - _FREQUENT_SHARE) * rho):
        cells = np.vstack([lifts(table, shares, total.sigma) for table in layout.tables(total.values).values()])
    return Counted(Tables(layout=layout, shares=pack(shares), lifts=pack(cells)), trainers, found)


def lifts(counts: Floats, shares: Floats, sigma: float) -> Floats:
    """How each row of noisy counts departs from the table as a whole. What noise could explain stays at 1."""
    whole = _smoothed(counts.sum(axis=0, keepdims=True), shares, sigma * math.sqrt(len(counts)))[0]
    return np.clip(_smoothed(counts, whole, sigma) / whole, 1 / LARGEST, LARGEST)


def _smoothed(counts: Floats, usual: Floats, sigma: float) -> Floats:
    """Each row as shares: the usual ones, moved by its clear departures (Breiman's non-negative garrote)."""
    # Even without noise, a cell that one phone could fill is no fact about the population.
    clear = max(_CLEAR * sigma, 1)
    # A row's size by least squares, since its plain sum has the noise of every cell.
    expected = np.maximum(counts @ usual / (usual @ usual), 4 * clear)[:, None] * usual
    departure = counts - expected
    departure *= 1 - (clear / np.maximum(np.abs(departure), clear)) ** 2
    smoothed = np.maximum(expected + departure, _LEAST_LIFT * expected)
    return np.asarray(smoothed / smoothed.sum(axis=1, keepdims=True))
