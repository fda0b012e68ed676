import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedmoji.client.readers.scanner import find
from fedmoji.client.words import senses
from fedmoji.client.words.text import split
from fedmoji.common.vocabulary import EMOJI, INDEX
from tests.words import remove_extra, require_encoder


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("one 🙏 two 🔥", ["one", "two"]),
        ("one 🙏🔥, two 🎉!", ["one", "one", "two"]),
        ("one 🙏 two 🔥 three", ["one", "two three"]),
        ("🙏 one 🔥🎉 two", ["one", "two", "two"]),
        ("🙏 one 🔥", ["one", "one"]),
        ("🙏 ... 🔥", ["", ""]),
        ("one", []),
    ],
)
def test_an_emoji_takes_the_words_that_it_comments_on(text, expected):
    assert senses.contexts(split(text)[1]) == expected


@given(st.lists(st.sampled_from(["🙏🏽", "❤", " word ", "!", "\n", "\udcff"])))
def test_every_emoji_has_a_context_if_the_text_has_a_word(pieces):
    emoji, stretches = split("".join(pieces))
    canonical = {"🙏🏽": "🙏", "❤": "❤️"}
    assert emoji == [canonical[piece] for piece in pieces if piece in canonical]
    assert [bool(context) for context in senses.contexts(stretches)] == [" word " in pieces] * len(emoji)


def test_every_emoji_is_split_off_with_or_without_its_selector():
    for typed in (*INDEX, *(sequence.replace("\ufe0f", "") for sequence in INDEX)):
        assert split(f"é {typed}")[0] == [EMOJI[index] for *_, index in find(typed)]


def test_listed_senses_are_of_canonical_emoji_and_offer_a_choice():
    assert set(senses.listed()) <= set(INDEX)
    assert min(map(len, senses.listed().values())) >= 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("see you at church on Sunday 🙏", ["prayer"]),
        ("cheers for helping me move 🙏", ["thanks"]),
        ("в лесу пожар 🔥 这首歌太棒了 🔥", ["fire", "excellent"]),
        ("gracias por ayudarme 🙏", ["thanks"]),
        ("what a team, we did it 🙏", ["high five"]),
        ("the barn is burning 🔥 but the concert was great 🔥", ["fire", "excellent"]),
        ("the barn is burning 🍕", ["pizza"]),
    ],
)
def test_the_words_choose_the_meaning(text, expected):
    require_encoder()
    assert [reading.meanings[0][0] for reading in senses.read(text)] == expected


def test_without_the_extra_keywords_choose_the_meaning(monkeypatch):
    remove_extra(monkeypatch)
    readings = senses.read("wir beten in der Kirche 🙏 the barn is burning 🔥 xqzzy 🐐")
    assert [reading.meanings[0][0] for reading in readings] == ["prayer", "fire", "greatest"]
