"""What the held-out phones say of the row, with words and without, through the private sum."""

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from fedmoji.common.arrays import Floats
from fedmoji.common.choices import EncoderName
from fedmoji.common.queries.words import PARTS, ROWS, WordsHits
from fedmoji.common.words_model import WordsModel
from fedmoji.server import estimates
from fedmoji.server.estimates import Z
from fedmoji.server.findings import Figure, Record
from fedmoji.server.study import Study
from fedmoji.server.suggest.scores import Hits
from fedmoji.server.task import Expected

NAME = "hits after words"
_WIDEST = 0.15  # half an interval of the macro-F1


class Compared(Hits):
    without_words: Hits  # of the same keyboard, at the same places


class Scores(Compared):
    """Of the emoji that were typed straight after words: means over the held-out people."""

    macro_f1: Figure  # of the first suggestion, over the commonest emoji
    first_of_message: Compared
    evaluators: Figure


class Shape(Record):
    encoder: EncoderName
    emoji: PositiveInt  # with an output of their own
    words: NonNegativeInt
    weights: PositiveInt
    rounds: PositiveInt
    local_steps: PositiveInt


class TextToEmoji(Scores):
    model: Shape


def evaluate(study: Study, model: WordsModel, rho: float) -> Scores:
    query = WordsHits(model=model, clip_norm=WordsHits.BOUND)
    study.progress("Evaluating the words", 0, 1)
    total = study.sums.ask(NAME, query, rho) if study.settings.holdout else None
    study.progress("Evaluating the words", 1, 1)
    values, sigma = (total.values, total.sigma) if total else (np.zeros(query.dimension), 0)
    after_words, first = values[: query.CELLS].reshape(len(PARTS), len(ROWS), -1)
    return Scores(
        **dict(_compared(after_words, sigma)),
        macro_f1=_macro_f1(values[query.CELLS :].reshape(-1, 3), sigma),
        first_of_message=_compared(first, sigma),
        evaluators=estimates.count(after_words.sum() / len(ROWS), sigma * after_words.size**0.5 / len(ROWS)),
    )


def _compared(cells: Floats, sigma: float) -> Compared:
    ours, plain = (Hits.of(row, sigma) for row in cells)
    return Compared(**dict(ours), without_words=plain)


def _macro_f1(cells: Floats, sigma: float) -> Figure:
    """From each emoji's right, wrong and missed. The interval is by the delta method."""
    whole = cells @ [2, 1, 1]
    seen = whole > max(2 * sigma * 6**0.5, 1e-6)
    if not (seen.all() if sigma else seen.any()):
        return None
    each = 2 * cells[seen, 0] / whole[seen]
    reach = Z * sigma * np.sqrt(np.sum((4 * (1 - each) ** 2 + 2 * each**2) / whole[seen] ** 2)) / len(each)
    mean = float(each.mean())
    return estimates.estimate(mean, mean - reach, mean + reach, most=1) if reach < _WIDEST else None


def expected(study: Study, rho: float) -> Expected:
    """Where half of the phones share words and type emoji after them."""
    error = Z * study.sums.sigma(rho) * WordsHits.BOUND * 0.75**0.5 / (0.5 * study.settings.holdout * study.phones)
    return Expected("the top-5 rate after words", {"all": error} if error < 0.25 else {})
