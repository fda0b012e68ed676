"""Canaries that go the whole way from text: each writes one word of its own, over and over, before an emoji."""

import numpy as np

from fedmoji.client.phones import Hosted
from fedmoji.client.readers import ReadOptions, read
from fedmoji.client.words.reduction import Reduction
from fedmoji.common.arrays import Integers, Mask
from fedmoji.common.characters import DENIALS
from fedmoji.common.word_list import word_list

MOST_TRIALS = 1000  # each takes six words of the list
_MESSAGES = 3


def phones_of(has_data: Mask) -> tuple[Hosted, Integers]:
    """And the place of each one's word in the list. A canary without data writes only a word that is not on it."""
    words = word_list().words
    places = np.flatnonzero([word.isascii() and word.isalpha() and word not in DENIALS for word in words])[
        : len(has_data)
    ]
    rows = (
        f"{slot},2024-01-0{day + 1}T12:00Z,{f'{words[place]} ' * 4 if writes else 'qzxjkvw '}😂\n"
        for slot, (place, writes) in enumerate(zip(places.tolist(), has_data.tolist(), strict=True))
        for day in range(_MESSAGES)
    )
    how = ReadOptions(listener=Reduction("counts"))
    return read(f"user,time,text\n{''.join(rows)}".encode(), how).phones(how.listener), places
