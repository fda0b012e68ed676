"""Each common emoji's nearest words in real use."""

from collections.abc import Sequence

import numpy as np

from fedmoji.common.queries.words import Company
from fedmoji.common.word_list import word_list
from fedmoji.server.csv_table import as_csv
from fedmoji.server.estimates import Estimate
from fedmoji.server.figures import NUMBERS
from fedmoji.server.findings import Record
from fedmoji.server.meaning.company import Excess, subjects_of
from fedmoji.server.study import Study
from fedmoji.server.words.in_use import InUse

NAME = "the words near each emoji"
FILE_NAME = "stats/nearest_words.csv"
_SUBJECT, _WORD = 40, 2  # σ that the scores should add up to, for an emoji to be asked about, and for a word
_TELLING = 0.3  # the least weight of a word
_FEWEST, _MOST, _UNSEEN = 150, 1500, 4000  # words; the last where nothing is known of the cohort's
_FIRST_HAN = "\u3400"  # before it, a single character is a mark or a letter, and no word
_LISTED = 30  # for an emoji, in result.json. The table has all


class Near(Record):
    word: str
    score: Estimate  # how much more of the emoji's uses have it near than of the other emoji's


def telling_words(in_use: InUse, sigma: float) -> tuple[int, ...]:
    """Those that are common enough for a finding. A phone's norm goes to these alone, so "the" is none of them."""
    listed = word_list()
    telling = (listed.weights > _TELLING) & [len(word) > 1 or word >= _FIRST_HAN for word in listed.words]
    count = np.count_nonzero(in_use.scores * telling > _WORD * max(sigma, 1))
    return tuple(in_use.commonest(_UNSEEN if in_use.guessed else int(np.clip(count, _FEWEST, _MOST)), telling).tolist())


def query_for(study: Study, in_use: InUse, emoji: Sequence[int], rho: float) -> Company:
    sigma = study.sums.sigma(rho)
    return Company(emoji=subjects_of(study, emoji, _SUBJECT * sigma), words=telling_words(in_use, sigma))


def nearest(study: Study, query: Company, in_use: InUse, rho: float) -> tuple[dict[str, list[Near]], dict[str, bytes]]:
    """For each emoji that was asked about, the surest first. And the table, by its file's name."""
    if not (total := study.sums.ask(NAME, query, rho)):
        return {}, {}
    excess = Excess.of(query, total)
    (figures, q), words = excess.nearest(in_use.scores[list(query.words)]), excess.companions
    near, rows = {}, []
    for row in np.argsort(-excess.uses[0, :, 0], kind="stable"):
        emoji, own = excess.emoji[row], figures[row]
        found = [at for at in np.argsort(-own.population_low, kind="stable") if own.known[at]]
        near[emoji] = [Near(word=words[at], score=own[at].found()) for at in found[:_LISTED]]
        rows += [(emoji, words[at], *own[at].numbers(), q[row, at]) for at in found]
    return near, {FILE_NAME: as_csv("nearest_words", ["emoji", "word", *NUMBERS, "q"], rows, study.remark)}
