import runpy

import numpy as np
import pytest

from fedmoji.common import lexicon, vocabulary
from fedmoji.common.vocabulary import EMOJI, INDEX


def marked(mask, emoji):
    return [bool(mask[INDEX[sequence]]) for sequence in emoji.split()]


@pytest.mark.parametrize(
    ("mask", "inside", "outside"),
    [
        (lexicon.POSITIVE, "😂 ❤️ 😍 👍 😊 😉 🎉 🙏", "😭 💔 👎 👉 👇 ➡️ 🇺🇸 🇬🇧 🚗 🤔"),
        (lexicon.NEGATIVE, "😭 😡 💔 👎 😢 😒 🤮", "😂 ❤️ 🔥 🙈 ♋ ➡️ 🇺🇸 🚗"),
        (lexicon.FACE, "😂 😭 😹 🙈 😈", "❤️ 👍 🐶 🕐"),
        (lexicon.HEART, "❤️ ♥️ 💔 💙 💕", "😍 🫀 💋 ♠️"),
    ],
)
def test_common_emoji_fall_where_a_reader_would_put_them(mask, inside, outside):
    assert all(marked(mask, inside))
    assert not any(marked(mask, outside))


def test_flags_and_arrows_have_no_sentiment():
    plain = (np.array(lexicon.GROUP) == "Flags") | (np.array(lexicon.SUBGROUP) == "arrow")
    assert plain.sum() > 250
    assert not lexicon.SENTIMENT[plain].any()


def test_an_emoji_has_unicodes_group_and_cldrs_keywords():
    index = INDEX["🍕"]
    assert (lexicon.GROUP[index], lexicon.SUBGROUP[index]) == ("Food & Drink", "food-prepared")
    assert {"cheese", "slice"} <= set(lexicon.KEYWORDS[index])
    assert len(lexicon.KEYWORDS) == len(lexicon.SENTIMENT) == len(EMOJI)


def test_an_emoji_newer_than_the_table_is_neutral_and_shifts_no_other(monkeypatch):
    monkeypatch.setattr(vocabulary, "EMOJI", ("\U0001fbff", "😭"))
    later = runpy.run_path(lexicon.__file__)
    assert later["NEGATIVE"].tolist() == later["FACE"].tolist() == [False, True]
    assert (later["SENTIMENT"][0], later["KEYWORDS"][0], later["GROUP"][0]) == (0, (), "")
