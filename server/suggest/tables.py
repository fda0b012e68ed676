"""The population's tables: which emoji are frequent, and what makes each of them likelier."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from fedmoji.common.arrays import Floats
from fedmoji.common.queries.suggest import FrequentEmoji, TableCounts
from fedmoji.common.suggest_model import MAX_EMOJI, Layout, Tables
from fedmoji.common.vocabulary import EMOJI, INDEX
from fedmoji.common.wire import pack
from fedmoji.server.study import Study
from fedmoji.server.suggest.lifts import lifts

# The most used emoji of 2021, by the Unicode Consortium's count. They stand in where a cohort shows too few.
FALLBACK = ("😂", "❤️", "🤣", "👍", "😭", "🙏", "😘", "🥰", "😍", "😊")

_FREQUENT_SHARE = 0.45  # of the tables' ρ
_COUNT_WEIGHT = 0.25
_FALSE_DISCOVERIES = 0.01  # the share of the frequent emoji that may be noise
_LEAST_USE = 1e-3  # without noise, this tells an emoji that somebody typed from the rounding


@dataclass(frozen=True)
class Counted:
    tables: Tables
    trainers: float  # about how many have an emoji; at least 1
    found: int  # how many emoji cleared the noise


def count(study: Study, layout_for: Callable[..., Layout], rho: float) -> Counted:
    query = FrequentEmoji(count_weight=_COUNT_WEIGHT, clip_norm=math.hypot(1, _COUNT_WEIGHT))
    use, trainers = np.zeros(len(EMOJI)), max(study.phones * (1 - study.settings.holdout), 1)
    if total := study.sums.ask("frequent emoji", query, _FREQUENT_SHARE * rho):
        use = _discovered(total.values[:-1], total.sigma)
        trainers = max(total.values[-1] / _COUNT_WEIGHT, 2 * total.sigma / _COUNT_WEIGHT, 1)
    found = int(np.count_nonzero(use))
    least = use[use > 0].min(initial=max(study.sums.sigma(_FREQUENT_SHARE * rho), 1))
    for rank, emoji in enumerate(FALLBACK):
        if np.count_nonzero(use) < len(FALLBACK) and not use[INDEX[emoji]]:
            use[INDEX[emoji]] = least / (rank + 2)

    frequent = np.argsort(-use, kind="stable")[: min(np.count_nonzero(use), MAX_EMOJI)]
    shares = use[frequent] / use[frequent].sum()
    layout = layout_for(emoji=tuple(EMOJI[index] for index in frequent))
    cells = np.ones(layout.cells)
    if total := study.sums.ask("suggestion tables", TableCounts(layout=layout), (1 - _FREQUENT_SHARE) * rho):
        cells = np.vstack([lifts(table, shares, total.sigma) for table in layout.tables(total.values).values()])
    return Counted(Tables(layout=layout, shares=pack(shares), lifts=pack(cells)), trainers, found)


def _discovered(values: Floats, sigma: float) -> Floats:
    """With zeros for those that the noise could explain (Benjamini and Hochberg 1995)."""
    falling = -np.sort(-values)
    hurdles = -sigma * ndtri(_FALSE_DISCOVERIES * np.arange(1, len(values) + 1) / len(values))
    least = falling[falling > np.maximum(hurdles, _LEAST_USE)].min(initial=np.inf)
    return np.where(values >= least, values, 0)
