"""What is publicly known of each emoji, aligned to `vocabulary.EMOJI`: group, keywords, sentiment and rank.

An emoji newer than the table has no group and no keywords, and is neutral.
"""

from importlib.resources import files

import numpy as np

from fedmoji.common.arrays import Floats, Integers, Mask
from fedmoji.common.vocabulary import EMOJI

# One clear word of feeling among the keywords passes this; a stray mild one, such as "sweet" on 🍩, does not.
POLAR = 0.5


def _columns() -> list[tuple[str, ...]]:
    _, *lines = (files("fedmoji.common") / "data" / "lexicon.tsv").read_text("utf-8").splitlines()
    table = {sequence: cells for sequence, *cells in (line.split("\t") for line in lines)}
    return list(zip(*(table.get(sequence, ("", "", "0", "")) for sequence in EMOJI), strict=True))


GROUP, SUBGROUP, _sentiment, _keywords = _columns()  # Unicode's, such as "Smileys & Emotion", "face-smiling"
KEYWORDS: tuple[tuple[str, ...], ...] = tuple(tuple(cell.split("|")) if cell else () for cell in _keywords)

SENTIMENT: Floats = np.array(_sentiment, np.float64)  # from -1 to 1
POSITIVE: Mask = SENTIMENT >= POLAR
NEGATIVE: Mask = SENTIMENT <= -POLAR
FACE: Mask = np.array(["face" in subgroup.split("-") for subgroup in SUBGROUP])
COUNTRY: Mask = np.isin(SUBGROUP, ("country-flag", "subdivision-flag"))
# Unicode files the heart suit under games, but it is typed as a heart.
HEART: Mask = (np.array(SUBGROUP) == "heart") | (np.array(EMOJI) == "♥️")

# The 300 most used emoji of 2019 by the Unicode Consortium's count, most used first.
RANKING: tuple[str, ...] = tuple((files("fedmoji.common") / "data" / "ranking.txt").read_text("utf-8").split())
_PLACES = {sequence: place for place, sequence in enumerate(RANKING)}
RANK: Integers = np.array([_PLACES.get(sequence, len(RANKING)) for sequence in EMOJI])
RANKED: Mask = np.less(RANK, len(RANKING))
