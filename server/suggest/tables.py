"""The population's tables: which emoji are frequent, and what makes each of them likelier."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fedmoji.common import lexicon
from fedmoji.common.queries.suggest import TableCounts
from fedmoji.common.suggest_model import MAX_EMOJI, Layout, Tables
from fedmoji.common.vocabulary import EMOJI, INDEX
from fedmoji.common.wire import pack
from fedmoji.server.study import Study
from fedmoji.server.suggest.lifts import lifts

FALLBACK = lexicon.RANKING[:10]  # they stand in where a cohort shows too few

SCORES_SHARE = 0.25  # of the task's ρ, where it buys the emoji in use alone
_FALSE_DISCOVERIES = 0.01  # the share of the frequent emoji that may be noise
_SHARPNESS = 1.2  # the tables count square roots, which fall off faster than the scores' fourth roots


@dataclass(frozen=True)
class Counted:
    tables: Tables
    trainers: float  # about how many have an emoji; at least 1
    found: int  # how many emoji cleared the noise


def count(study: Study, layout_for: Callable[..., Layout], rho: float) -> Counted:
    """With a `rho` of 0, the tables say only which emoji are popular."""
    use, trainers, least = np.zeros(len(EMOJI)), max(study.phones * (1 - study.settings.holdout), 1), 1.0
    if known := study.popularity:
        use = np.where(known.in_use(_FALSE_DISCOVERIES).found, known.total, 0)
        trainers, least = max(known.people * (1 - study.settings.holdout), 1), max(known.noise, 1)
    found, least = int(np.count_nonzero(use)), use[use > 0].min(initial=least)
    for rank, emoji in enumerate(FALLBACK):
        if np.count_nonzero(use) < len(FALLBACK) and not use[INDEX[emoji]]:
            use[INDEX[emoji]] = least / (rank + 2)

    frequent = np.argsort(-use, kind="stable")[: min(np.count_nonzero(use), MAX_EMOJI)]
    shares = use[frequent] ** _SHARPNESS / (use[frequent] ** _SHARPNESS).sum()
    layout = layout_for(emoji=tuple(EMOJI[index] for index in frequent))
    cells = np.ones(layout.cells)
    if total := rho and study.sums.ask("suggestion tables", TableCounts(layout=layout), rho):
        cells = np.vstack([lifts(table, shares, total.sigma) for table in layout.tables(total.values).values()])
    return Counted(Tables(layout=layout, shares=pack(shares), lifts=pack(cells)), trainers, found)
