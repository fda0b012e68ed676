"""A chat is read many lines at a time, with the result of reading each by itself."""

import random
import re
from itertools import product

import pytest

from fedmoji.client.readers import patterns
from fedmoji.client.readers.exports import transcripts
from fedmoji.client.readers.spelling import Unreadable, spelled
from fedmoji.client.readers.stamps import UNREADABLE, stamps_of
from tests.client.readers.writing import SAMPLES, kept, reading_of, refusal, save

STAMPS = [
    "14/03/2024, {}:{}",
    "3/14/24, {}:{}:{}\u202fPM",
    "14.03.24, {}:{} nachts",
    "{}.{}, 14/03/2024",
    "2024-03-14 {} h {}",
    "2024/3/14 晚上{}時{}分{}秒",
    "\u200f14\u200f/3\u200f/2024، {}\u200e:{} م",
    "14 Mar 2024 {}:{}:{} +02:30",
    "14/03/2024 {} pm",
    "{}/{}/2024",
    "see you at {}:{}",
]
ARABIC = str.maketrans("0123456789", "٠١٢٣٤٥٦٧٨٩")


def test_stamps_are_read_as_each_is_by_itself():
    chance, numbers = random.Random(0), ["0", "00", "7", "09", "12", "23", "24", "25", "59", "60", "61"]
    texts = [chance.choice(STAMPS).format(*chance.choices(numbers, k=3)) for _ in range(3000)]
    texts = [text.translate(ARABIC) if chance.random() < 0.2 else text for text in texts]
    texts += sorted(texts)
    stamps = stamps_of(texts, re.compile("(?!.*nachts)"))

    def alone(text):
        try:
            return None if "nachts" in text else spelled(text)
        except Unreadable:
            return None

    moments = zip(stamps.day, stamps.milliseconds, strict=True)
    found = [None if day == UNREADABLE else (stamps.days[day], time) for day, time in moments]
    assert found == list(map(alone, texts))
    assert 1000 < found.count(None) < 5000


def test_the_alternatives_under_a_texts_initial_match_it_if_any_does(monkeypatch):
    chance = random.Random(0)
    pieces = [
        "a",
        "b",
        "c",
        "[ab]",
        "[a-c]",
        "[^a]",
        "[|(]",
        ".",
        r"\S",
        r"\|",
        "(?:a|bc)",
        "(?:b?|c)",
        "(?:a(?:b|c)|b)",
    ]
    texts = ["".join(letters) for length in (1, 2, 3) for letters in product("abc|", repeat=length)]

    def alternative():
        return "".join(each + chance.choice(["", "", "", "?", "*", "{0,2}"]) for each in chance.choices(pieces, k=2))

    for _ in range(300):
        source = f"{alternative()}|{alternative()}"
        monkeypatch.setattr(patterns, "_sources", lambda name, source=source: [source])
        listed = patterns.by_initial.__wrapped__("entry")
        for text in texts:
            tried = "|".join([*listed.get(text[0], ()), *listed.get("", ())])
            assert bool(re.fullmatch(tried, text)) == bool(re.fullmatch(source, text)), source


@pytest.mark.parametrize("size", [1, 100])
def test_a_block_may_end_anywhere(monkeypatch, size):
    def outcome(path):
        return kept(path), reading_of(path).skipped

    chats = [path for path in SAMPLES.iterdir() if path.suffix in (".txt", ".md") and "ambiguous" not in path.name]
    expected = list(map(outcome, chats))
    monkeypatch.setattr(transcripts, "_BLOCK", size)
    assert list(map(outcome, chats)) == expected


@pytest.mark.parametrize("size", [1, 1000])
def test_a_time_in_another_style_starts_a_message_only_of_a_known_writer(tmp_path, monkeypatch, size):
    monkeypatch.setattr(transcripts, "_BLOCK", size)
    chat = (
        "14/03/2024, 21:05 - Ana: 🎉\n14/03/2024, 21:06 - Bo: hi\n14/03/2024 21:07 - Cy: 🍕\n"
        "14/03/2024 21:08 - Ana: 😂\n"
    )
    found = kept(save(tmp_path / "chat.txt", chat))
    assert [(user, emoji) for user, _, emoji in found] == [("Ana", "🎉"), ("Bo", "🍕"), ("Ana", "😂")]
    assert "line 5" in refusal(save(tmp_path / "chat.txt", chat + "14/03/2024 21:68 - Ana: hi\n"))
