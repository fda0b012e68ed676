import csv
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fedmoji.client.words import emoji_for_text, encoder
from fedmoji.common.errors import UserError
from fedmoji.common.lexicon import COUNTRY, KEYWORDS, SENTIMENT
from fedmoji.common.vectors import description_texts, unit
from fedmoji.common.vocabulary import EMOJI, INDEX, name
from tests.words import forget_encoder, remove_extra, require_encoder


@pytest.fixture
def no_extra(monkeypatch):
    remove_extra(monkeypatch)


@pytest.fixture(params=["keywords", "encoder"])
def either_install(request, monkeypatch):
    remove_extra(monkeypatch) if request.param == "keywords" else require_encoder()


def found(text, count=5):
    return [sequence for sequence, _ in emoji_for_text(text, count)]


FITTING = {
    "keyword": {"pizza": "🍕", "спасибо": "🙏", "Deutschland": "🇩🇪", "ich bin so müde": "😴😪😫", "chat": "💬"},
    "phrase": {"hot dog": "🌭", "te quiero mucho": "🤟😍🥰😘", "no smoking": "🚭", "buenos días": "🌅🌄"},
    "prefix": {"piz": "🍕", "happy birt": "🎂", "Geburtst": "🎂", "crocod": "🐊", "生日快": "🎂"},
    "related word": {"ale": "🍺", "my sore tooth": "🦷", "a trip to Tokyo": "🗼", "cheetah": "🐆"},
    "inflection": {"кошками": "🐈🐱", "koirani kanssa": "🐕🐶", "피자를 먹자": "🍕", "gatos": "🐈🐱", "والقهوة": "☕"},
    "compound": {"Hundekuchen": "🐕🐶", "firetruck": "🚒"},
    "accent and case": {"ARAÑA": "🕷️", "arana": "🕷️", "ΚΑΦΕΣ": "☕", "ＰＩＺＺＡ": "🍕", "ぴざ": "🍕"},
    "no spaces": {"我想吃披萨": "🍕", "今日はとても疲れた": "😫😪", "อยากกินพิซซ่า": "🍕", "我要pizza": "🍕"},
    "vowel signs": {"बहुत धन्यवाद": "🙏", "பூனை": "🐈🐱"},
    "no denial": {
        "can't stop laughing": "🤣😂😆",
        "no pizza left": "🍕",
        "I don't know": "🤷‍♂️🤷‍♀️",
        "no, I'm happy": "😀😊🙂☺️😁",
    },
}


@pytest.mark.parametrize("rule", FITTING)
def test_an_emoji_that_fits_is_among_the_first_two(either_install, rule):
    tops = {text: found(text, 2) for text in FITTING[rule]}
    assert {text: top for text, top in tops.items() if not any(one in FITTING[rule][text] for one in top)} == {}


@pytest.mark.parametrize(
    "text",
    ["not happy about this", "no estoy feliz", "glücklich bin ich nicht", "я не рад", "mutlu değilim", "嬉しくない"],
)
def test_a_denied_joy_offers_no_glad_emoji(either_install, text):
    feelings = SENTIMENT[[INDEX[sequence] for sequence in found(text, 10)]]
    assert feelings[0] < 0
    assert feelings.max() < 0.25


@pytest.mark.parametrize("text", ["good morning", "guten Morgen", "доброе утро", "早上好", "good mor", "I'm not tired"])
def test_the_opposite_is_not_offered(either_install, text):
    assert not {"😴", "💤", "😪"} & set(found(text, 10))


def test_an_opposite_that_the_text_names_stays(no_extra):
    assert {"🌅", "😴"} <= set(found("sleeping until sunrise", 10))


@pytest.mark.parametrize(
    "text", ["te quiero mucho", "спасибо", "ich bin so müde", "ça va", "wie geht es dir", "شكرا جزيلا", "ありがとう"]
)
def test_a_language_brings_no_flag_and_no_stereotype(either_install, text):
    offered = found(text, 10)
    assert not COUNTRY[[INDEX[sequence] for sequence in offered]].any()
    assert not {"🌮", "🪆", "🥨", "🥖", "🐪", "🍣", "🧽"} & set(offered)


def test_grammar_and_chance_likeness_bring_nothing_rude_or_grim(no_extra):
    assert found("I can do it") == []
    assert "🖕" not in found("zaraz będę", 10)
    assert "💀" not in found("tot morgen", 10)
    assert found("middle finger", 1) == ["🖕"]


def test_a_gender_comes_first_only_where_the_words_name_it(no_extra):
    assert found("farmer", 1) + found("woman farmer", 1) == ["🧑‍🌾", "👩‍🌾"]


def test_case_punctuation_and_emoji_change_nothing(either_install):
    assert emoji_for_text("  I’m HUNGRY!!! 🙏🏽\n", 5) == emoji_for_text("i'm hungry", 5)


def test_of_a_long_text_the_end_counts(either_install):
    assert "🍕" in found("rain " * 5000 + "pizza " * 300, 3)


def test_the_encoder_finds_what_no_keyword_says(monkeypatch):
    require_encoder()
    text, cats = "私の子猫ちゃんがニャーと鳴いた", {"🐈", "🐱"}
    assert cats & set(found(text, 2))
    with_it = found("il fait un froid de canard", 3)
    remove_extra(monkeypatch)
    assert with_it != found("il fait un froid de canard", 3)
    assert "🥶" in with_it


def test_a_known_word_loads_no_model(monkeypatch):
    monkeypatch.setattr(encoder, "installed", lambda: pytest.fail("the encoder was asked for"))
    assert found("pizza", 1) == found("piz", 1) == ["🍕"]
    assert found(" 🙏 ?! ") == []


def test_a_model_that_cannot_be_had_is_tried_once_and_keywords_answer(monkeypatch, capsys):
    def offline(name):
        raise UserError("go online once")

    forget_encoder(monkeypatch)
    monkeypatch.setattr(encoder, "installed", lambda: True)
    monkeypatch.setattr(encoder, "loaded", offline)
    assert found("some pizza", 1) == found("more pizza", 1) == ["🍕"]
    assert capsys.readouterr().err == "Going by keywords alone. go online once\n"


def test_nonsense_finds_nothing(no_extra):
    assert found("xqzzy") == []


PIECES = st.sampled_from(
    ["not", "happy", "不", "ない", "猫", "ال", "e\u0301", "'", " ", ",", "🙏", "\udcff", "piz", "no"]
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(PIECES | st.text(max_size=3), max_size=6).map("".join), st.integers(0, 12))
def test_any_text_gives_a_ranking_that_a_longer_one_continues(text, count):
    with pytest.MonkeyPatch.context() as monkeypatch:
        remove_extra(monkeypatch)
        ranking = emoji_for_text(text, 12)
        assert emoji_for_text(text, count) == ranking[:count]
    scores = [score for _, score in ranking]
    assert scores == sorted(scores, reverse=True)
    assert all(0 < score <= 1 for score in scores)
    assert len(dict(ranking)) == len(ranking)


def test_an_emojis_name_finds_it(no_extra):
    sample = np.random.default_rng(0).choice(EMOJI, 100, replace=False).tolist()
    assert np.mean([sequence in found(name(sequence), 3) for sequence in sample]) >= 0.95


def test_search_agrees_with_the_words_that_people_chose(no_extra, shared_data):
    accepted = defaultdict(set)
    with (shared_data / "reference" / "emoji_words.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if int(row["raters"]) / int(row["of"]) >= 0.3:
                accepted[row["word"]].add(row["emoji"])
    answers = [(found(word), emoji) for word, emoji in accepted.items()]
    assert np.mean([bool(emoji & set(top[:1])) for top, emoji in answers]) >= 0.66
    assert np.mean([bool(emoji & set(top)) for top, emoji in answers]) >= 0.92


def test_the_shipped_table_lies_in_the_encoders_space():
    require_encoder()
    for sequence in ("😂", "🇯🇵", "🧑‍🚀"):
        fresh = unit(np.sum(encoder.encode([name(sequence), *KEYWORDS[INDEX[sequence]]]), axis=0))
        assert fresh @ description_texts().direction(sequence) > 0.999
