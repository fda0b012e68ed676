"""What a phone keeps of its words."""

import subprocess
import sys
from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import fedmoji as fm
from fedmoji.client.phrases.reduced import NONE
from fedmoji.client.readers.scanner import scan
from fedmoji.client.words.spots import SLANG, WORD, Spot, counts_before, plain, spots_in
from fedmoji.common.word_list import word_list
from fedmoji.common.words_model import ENCODED, SPOTS
from tests.people import JANUARY_2025, Person, cohorts, phones_of


def counted(row):
    return {word_list().words[at]: round(float(count), 2) for at, count in zip(row.indices, row.data, strict=True)}


def described(phones):
    """Each emoji's words and vector, and all slang."""
    phrases, spots = phones.phrases, phones.phrases.spots
    return (
        [
            None
            if spot == NONE
            else (
                counted(spots.before[[spot]]),
                counted(spots.after[[spot]]),
                spots.vectors[spots.row[spot] :][:1].tolist() * int(spots.row[spot] != NONE),
            )
            for spot in phrases.spot.tolist()
        ],
        phrases.slang.tolist(),
        phrases.plain_slang.tolist(),
    )


def test_a_spot_has_the_words_on_either_side_and_none_of_the_other_emoji():
    assert spots_in("🙏 #HappyBirthday 🎂 🎉 Don’t cry😭") == [
        Spot(1, "", "happy birthday don't cry"),
        Spot(2, "happy birthday", "don't cry"),
        Spot(1, "happy birthday don't cry", ""),
    ]


@given(
    st.lists(st.sampled_from(["😂", "❤", "\ufe0f", "🇧🇷", "1️⃣", " ", "a", "Ünï", "#", "\u200d", "🏽", "\ud800"])).map(
        "".join
    )
)
def test_every_emoji_is_in_one_spot(text):
    assert sum(spot.emoji for spot in spots_in(text)) == len(scan(text)[0])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Ich bin MÜDE!", "ich bin müde !"),
        ("बहुत अच्छा", "बहुत अच्छा"),
        ("我爱你", "我 爱 你"),
        ("l'amour, 42 x_y", "l'amour x y"),
    ],
    ids=range(4),
)
def test_words_are_cut_in_any_script(text, words):
    assert WORD.findall(plain(text)) == words.split()


def test_a_near_word_counts_most_and_a_denied_or_unlisted_one_not_at_all():
    counts = {word_list().words[at]: count for at, count in counts_before("not happy about zqxv pizza").items()}
    assert counts == {"pizza": 1, "not": 0.5}


def test_slang_is_found_with_its_letters_repeated_and_never_inside_a_word():
    slang = ["lol", "LOOOL", "lololol", "#omggg", "xoxo", "xoxoxox", "muahhh", "babeee", "bae!", "😂hahah", "hehehe"]
    others = ["he", "ha", "xo", "lollipop", "babel", "sundae", "haha_", "omgomg", "lo"]
    assert [text for text in slang + others if SLANG.search(f"so {text} ok")] == slang


@given(cohorts, st.data())
def test_a_phone_keeps_the_same_in_any_company_and_period(people, data):
    phones, at = phones_of(people, words=True), data.draw(st.integers(0, len(people) - 1))
    assert described(phones.take(np.array([at]))) == described(phones_of([people[at]], words=True))

    first = JANUARY_2025 // 86_400 + data.draw(st.integers(0, 364))
    later = [Person(each.name, tuple(one for one in each.typed if one[0] >= first * 86_400)) for each in people]
    assert described(phones.keeping(phones.histories.of_days(first, 30_000))) == described(phones_of(later, words=True))


def test_a_long_history_keeps_a_bounded_sample_of_numbers():
    phrases = phones_of([Person("a", tuple((JANUARY_2025 + at, f"word {at} 😂") for at in range(2000)))], True).phrases
    assert (phrases.spots.before.shape[0], len(phrases.spots.vectors)) == (SPOTS, ENCODED)
    assert np.ptp(np.flatnonzero(phrases.encoded("english"))) > 1900
    assert not phrases.encoded("multilingual").any()
    values = [getattr(each, field.name) for each in (phrases, phrases.spots) for field in fields(each)]
    arrays = [each for each in values if each is not phrases.spots and each is not phrases.kept]
    assert all(isinstance(each, np.ndarray | sparse.csr_array) and each.dtype.kind in "bif" for each in arrays)


def test_only_the_owners_words_are_kept_of_a_chat(tmp_path):
    chat = tmp_path / "WhatsApp Chat with Bruno.txt"
    chat.write_text(
        "13/01/2025, 10:00 - Bruno: pizza lol 🍕\n13/01/2025, 10:01 - Ana: moon 🚀\n13/01/2025, 10:02 - Ana: omg\n"
    )
    (phone,) = fm.Phones.read(chat, me="Ana", words="counts").parts()
    assert described(phone) == ([({"moon": 1}, {}, [])], [False], [1])


def test_a_default_run_loads_no_code_for_words(tmp_path):
    (tmp_path / "m.csv").write_text("user,time,text\na,2025-01-01T10:00Z,pizza lol 🍕\n")
    program = (
        "import sys, fedmoji as fm; phones = fm.Phones.read('m.csv'); fm.simulate(phones, [fm.Atlas()]);"
        "print(phones.parts()[0].phrases, [name for name in sys.modules if 'client.words' in name])"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout == "None []\n"
