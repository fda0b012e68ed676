import numpy as np
import pytest

from fedmoji.client.words import emoji_for_text, encoder
from fedmoji.common.lexicon import KEYWORDS
from fedmoji.common.vectors import description_texts, unit
from fedmoji.common.vocabulary import INDEX, name
from tests.words import remove_extra, require_encoder


@pytest.mark.parametrize(("text", "fitting"), [("my sore tooth", "🦷"), ("a trip to Tokyo", "🗼"), ("cerveza", "🍺")])
def test_words_find_an_emoji_that_fits(text, fitting):
    require_encoder()
    assert fitting in dict(emoji_for_text(text, 5))


def test_case_punctuation_and_emoji_change_nothing():
    require_encoder()
    assert emoji_for_text("  I’m HUNGRY!!! 🙏🏽\n", 5) == emoji_for_text("i'm hungry", 5)


def test_of_a_long_text_the_end_counts():
    require_encoder()
    assert "🍕" in dict(emoji_for_text("rain " * 5000 + "I would like a pizza " * 30, 3))


def test_the_shipped_table_lies_in_the_encoders_space():
    require_encoder()
    for sequence in ("😂", "🇯🇵", "🧑‍🚀"):
        fresh = unit(np.sum(encoder.encode([name(sequence), *KEYWORDS[INDEX[sequence]]]), axis=0))
        assert fresh @ description_texts().direction(sequence) > 0.999


def test_a_text_without_words_needs_no_model(monkeypatch):
    remove_extra(monkeypatch)
    assert emoji_for_text(" 🙏 ?! ", 5) == []
