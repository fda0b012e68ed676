"""Which emoji comes first, of several that fit alike, and which need a clear word."""

import emoji
import numpy as np

from fedmoji.common.arrays import Floats, Mask
from fedmoji.common.lexicon import COUNTRY, GROUP, RANK, RANKING
from fedmoji.common.vocabulary import EMOJI, name

_POPULARITY = 1 - np.sqrt(RANK / len(RANKING))
# A recent emoji is in no count of use yet, and many phones show a box for it.
_RECENT = np.array([emoji.EMOJI_DATA[sequence]["E"] >= 13 for sequence in EMOJI])
# A picture before a sign: "cool" is 😎, then 🆒.
_SIGN = np.array(GROUP) == "Symbols"
# Where the words name no gender, a farmer is 🧑‍🌾.
_GENDERED = np.array(["\u200d" in sequence and name(sequence).startswith(("man ", "woman ")) for sequence in EMOJI])

_odds = 1 + 0.3 * _POPULARITY - 0.15 * _RECENT - 0.1 * _SIGN - 0.05 * _GENDERED
PRIOR: Floats = _odds / _odds.max()

# Offered on a guess, these give offence.
DELICATE: Mask = COUNTRY | (np.array(EMOJI) == "🖕")
