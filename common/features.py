"""The layout of a phone's features (Chen et al. 2018): frequency, a share for each emoji, sentiment."""

from common.vocabulary import EMOJI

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
NAMES = FREQUENCY + EMOJI + SENTIMENT
COUNT = len(NAMES)
PREFERENCE = slice(len(FREQUENCY), len(FREQUENCY) + len(EMOJI))

# The study's bands of activity, by the least number of emoji messages.
ACTIVITY_BANDS = {"1-19": 1, "20-39": 20, "40-59": 40, "60-79": 60, "80-99": 80, "100+": 100}
