import json
from pathlib import Path

import emoji
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedmoji.client.messages import Pattern
from fedmoji.client.readers.scanner import find, scan
from fedmoji.common.vocabulary import EMOJI

CASES = json.loads((Path(__file__).parent / "samples" / "emoji_cases.json").read_text("utf-8"))


def emoji_of(text):
    return [EMOJI[index] for index in scan(text)[0]]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_written_cases(case):
    assert emoji_of(case["text"]) == case["emoji"]


def test_every_canonical_emoji_is_itself_even_with_no_space_between():
    assert emoji_of("".join(EMOJI)) == list(EMOJI)


def test_every_spelling_that_unicode_lists_is_one_emoji():
    for sequence, entry in emoji.EMOJI_DATA.items():
        is_text = entry["status"] == emoji.STATUS["component"] or sequence in "©®™"
        spans = [(start, end) for start, end, _ in find(f"a{sequence}b")]
        assert spans == ([] if is_text else [(1, 1 + len(sequence))]), entry["en"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("🫱🏻‍🫲🏿", ["🤝"]),
        ("🫱‍🫲", ["🫱", "🫲"]),
        ("👩🏻‍🤝‍👨🏿", ["👫"]),
        ("🧑🏻‍❤️‍💋‍🧑🏿", ["💏"]),
        ("👨🏽‍👩🏽‍👧🏽", ["👨‍👩‍👧"]),
        ("🇦🇦🇺🇸", ["🇺🇸"]),
        ("🦰 <:frog:9001>", []),
        ("😂1\u20e3😂12\ufe0f\u20e3", ["😂", "1️⃣", "😂", "2️⃣"]),
    ],
)
def test_canonical_rules(text, expected):
    assert emoji_of(text) == expected


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("héllo", 0),
        (" 😂\n", Pattern.ONLY),
        ("\u200e👍🏽\ufe0f", Pattern.ONLY),
        ("1️⃣", Pattern.ONLY),
        ("ha 😂", Pattern.SINGLE),
        ("😂 ©", Pattern.SINGLE),
        ("😂 and 😂", Pattern.APART),
        ("😂 🎉", Pattern.ONLY | Pattern.IN_A_ROW),
        ("👍🏻👍🏿 yes 🎉", Pattern.IN_A_ROW | Pattern.REPEATED | Pattern.APART),
    ],
)
def test_patterns(text, pattern):
    assert scan(text)[1] == pattern


@given(st.lists(st.tuples(st.text("ab 1#’好→"), st.sampled_from(EMOJI))))
def test_positions_agree_with_the_emoji_package(pieces):
    text = "".join(words + sequence for words, sequence in pieces)
    expected = [(item["match_start"], item["match_end"], item["emoji"]) for item in emoji.emoji_list(text)]
    assert [(start, end, EMOJI[index]) for start, end, index in find(text)] == expected


def test_long_runs_of_joiners():
    assert emoji_of("👨\u200d" * 20_000 + "\u200d" * 200_000) == ["👨"] * 20_000
