"""The layout of a phone's features (Chen et al. 2018): frequency, a share for each emoji, sentiment."""

import numpy as np

from fedmoji.common import lexicon
from fedmoji.common.vocabulary import EMOJI

FREQUENCY = (
    "emoji message rate",
    "mean emoji per emoji message",
    "most emoji in a message",
    "median emoji per emoji message",
    "emoji only",
    "a single emoji in text",
    "several emoji apart",
    "several emoji in a row",
    "the same emoji repeated",
)
SENTIMENT = (
    "positive emoji",
    "negative emoji",
    "messages with a positive emoji",
    "messages with a negative emoji",
    "messages with both",
)
# The trait model also gets the emoji message rate spread over these powers of two, since a class may have more
# of both the lightest and the heaviest users. The study's men have nearly the women's mean rate, yet far fewer
# of them pass 5%.
RATE_KNOTS = (-9, -7.5, -6, -4.5, -3, -1.5, 0)

NAMES = FREQUENCY + EMOJI + SENTIMENT + tuple(f"emoji message rate near 2^{knot}" for knot in RATE_KNOTS)
COUNT = len(NAMES)
PREFERENCE = slice(len(FREQUENCY), len(FREQUENCY) + len(EMOJI))
RATE_CURVE = slice(COUNT - len(RATE_KNOTS), COUNT)
HABITS = np.r_[: PREFERENCE.start, PREFERENCE.stop : COUNT]  # all that is not an emoji's share

# Sums of inputs, by input and sum: the rate alone, each of Unicode's groups, hearts, faces, and last all emoji.
_GROUPS = [np.equal(lexicon.GROUP, group) for group in sorted(set(lexicon.GROUP) - {""})]
SUMMARIES = np.zeros((COUNT, len(_GROUPS) + 4))
SUMMARIES[0, 0] = 1
SUMMARIES[PREFERENCE, 1:] = np.column_stack([*_GROUPS, lexicon.HEART, lexicon.FACE, np.ones(len(EMOJI))])

# The study's bands of activity, by the least number of emoji messages.
ACTIVITY_BANDS = {"1-19": 1, "20-39": 20, "40-59": 40, "60-79": 60, "80-99": 80, "100+": 100}
