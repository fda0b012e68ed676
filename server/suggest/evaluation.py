"""What the held-out phones say of the suggestions, through the private sum."""

import math

import numpy as np

from fedmoji.common.arrays import Floats
from fedmoji.common.queries.suggest import OUTCOMES, PARTS, ROWS, SuggestHits
from fedmoji.common.suggest_model import SuggestModel
from fedmoji.server import estimates
from fedmoji.server.study import Study
from fedmoji.server.suggest.scores import Evaluation, Hits, Scored

_USABLE = 0.02  # the parts are asked for where every figure then still has less noise than this


def evaluate(study: Study, model: SuggestModel, rho: float) -> Evaluation:
    """Means over the people held out, each of whom replays their own history."""
    holdout = study.settings.holdout
    unknown = Evaluation(**dict(_scores(np.zeros((len(ROWS), len(OUTCOMES))), 0)), parts={})
    if not holdout:
        return unknown
    by_part = study.sums.sigma(rho) * math.sqrt(len(PARTS) * len(ROWS)) < _USABLE * holdout * study.phones
    parts = len(PARTS) if by_part else 1
    query = SuggestHits(model=model, by_part=by_part, clip_norm=math.sqrt(parts * len(ROWS)))
    study.progress("Evaluating the suggestions", 0, 1)
    total = study.sums.ask("suggestion hits", query, rho)
    study.progress("Evaluating the suggestions", 1, 1)
    if total is None:
        return unknown
    overall, *others = (_scores(cells, total.sigma) for cells in total.values.reshape(parts, len(ROWS), -1))
    return Evaluation(**dict(overall), parts=dict(zip(query.parts[1:], others, strict=True)))


def _scores(cells: Floats, sigma: float) -> Scored:
    model, recent = (Hits.of(row, sigma) for row in cells)
    people = estimates.count(cells.sum() / len(ROWS), sigma * math.sqrt(cells.size) / len(ROWS))
    return Scored(**dict(model), evaluators=people, recent=recent)
