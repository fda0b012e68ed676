"""Random histories come back from every format, and damaged files end in a result or a refusal."""

import contextlib
import json
import re

import pytest
from babel.dates import format_date, format_skeleton
from hypothesis import given, settings
from hypothesis import strategies as st

from fedmoji.common.errors import UserError
from fedmoji.common.vocabulary import EMOJI
from tests.client.readers.writing import SAMPLES, WRITERS, Message, android, at, delimited, ios, kept, reading_of, save

WORDS = st.sampled_from(["ok", "a, b; c", 'say "hi"', "it's", "né: 3 - 4", "好", "x\ny", "<3 &", "\\", "{["])
PIECES = st.lists(st.one_of(WORDS, st.sampled_from(EMOJI)), min_size=1, max_size=5)
SPELLINGS = (
    "en_US en_GB en_IN en_CA en_ZA de_DE fr_FR fr_CA es_ES es_MX pt_BR it_IT nl_NL sv_SE fi_FI da_DK nb_NO pl_PL "
    "cs_CZ hu_HU hr_HR bg_BG ru_RU el_GR tr_TR ar_EG he_IL hi_IN bn_BD ta_IN th_TH vi_VN id_ID ms_MY ja_JP ko_KR "
    "zh_CN zh_TW"
)


@st.composite
def histories(draw):
    """Messages in time order, at least one of them Ana's, and what should be kept of hers."""
    time, messages, expected = at("2015-01-01") + 60 * draw(st.integers(0, 5_000_000)), [], []
    for author in ["Ana", *draw(st.lists(st.sampled_from(["Ana", "Anabel", "Zoé 🦊"]), max_size=8))]:
        time += 60 * draw(st.integers(1, 40_000))
        pieces = draw(PIECES)
        messages.append(Message(author, time, " ".join(pieces)))
        if author == "Ana":
            expected.append(("Ana", time, "".join(piece for piece in pieces if piece in EMOJI)))
    return messages, expected


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "no suffix"


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=15)
@given(history=histories())
def test_every_format_gives_the_history_back(file, name, history):
    messages, expected = history
    assert kept(save(file, WRITERS[name](messages)), me="Ana", date_order="dmy") == expected


@pytest.mark.parametrize("locale", SPELLINGS.split())
@settings(max_examples=8)
@given(history=histories(), write=st.sampled_from([android, ios]), clock=st.sampled_from(["Hm", "hm", "Hms", "hms"]))
def test_whatsapp_in_every_locale_is_right_or_asks(file, locale, history, write, clock):
    def stamp(moment):
        return f"{format_date(moment, 'short', locale)} {format_skeleton(clock, moment, locale=locale)}"

    messages, expected = history
    numbers = re.findall(r"\d+", format_date(Message("", at("2033-11-22"), "").moment, "short", locale))
    order = "".join({"22": "d", "11": "m"}.get(number, "y") for number in numbers)
    save(file, write(messages, stamp))
    assert kept(file, me="Ana", date_order=order) == expected
    with contextlib.suppress(UserError):
        assert kept(file, me="Ana") == expected


TYPED = st.lists(st.sampled_from(['"', '"', " ", "a", "😂"]), max_size=4).map("".join)


@settings(max_examples=400)
@given(
    others=st.lists(st.tuples(st.sampled_from("ab"), TYPED, st.sampled_from(["", "\n", "\t"])), min_size=1, max_size=3),
    quoted=st.booleans(),
    added=st.lists(st.tuples(st.integers(0, 3), TYPED, st.sampled_from(["\n", "\n\n"])), min_size=1, max_size=2),
)
def test_one_users_quotes_do_not_change_the_others_in_a_tsv(file, others, quoted, added):
    def of_others(lines):
        reading = reading_of(save(file, "".join(["user\tg\ttime\ttext\n", *lines])), columns=["g"])
        messages, label = reading.messages, reading.shared["g"]
        return [
            (messages.users[user], label.values[label.codes[user]], pattern, end - start)
            for user, pattern, start, end in zip(
                messages.user, messages.pattern, messages.emoji_start, messages.emoji_start[1:], strict=False
            )
            if messages.users[user] != "x"
        ]

    lines = [
        delimited([(user, "f", "2024-03-14", text + inside + text)], delimiter="\t", quoting=1)
        if quoted
        else f"{user}\tf\t2024-03-14\t{text}\n"
        for user, text, inside in others
    ]
    with contextlib.suppress(UserError):
        alone = of_others(lines)
        assert [user for user, *_ in alone] == [user for user, *_ in others]
        for place, text, end in added:
            lines.insert(place, f"x\tm\t2024-03-14\t{text}{end}")
        assert of_others(lines) == alone


ORIGINALS = [path.read_bytes() for path in sorted(SAMPLES.iterdir())] + [
    WRITERS[name]([Message("Ana", at("2024-03-14"), "hi 😂")]) for name in ("parquet", "xlsx", "gzip")
]
DEBRIS = [b"", b"\0", b"\xff", b"\n", b"\r", b'"', b"{", b"[", b"]", b"<", b":", b",", b"-", b"9" * 30, b"&#55357;"]


@settings(max_examples=300)
@given(
    original=st.sampled_from(ORIGINALS),
    cuts=st.lists(st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 5, 9999]), st.sampled_from(DEBRIS)), min_size=1),
)
def test_damaged_bytes_give_a_result_or_a_refusal(file, original, cuts):
    for where, length, debris in cuts[:3]:
        start = int(where * len(original))
        original = original[:start] + debris + original[start + length :]
    assert_result_or_refusal(save(file, original))


@pytest.mark.parametrize(
    "name",
    [
        "telegram_result.json",
        "messenger_message_1.json",
        "discord_messages.json",
        "tweets.js",
        "discord_chat_exporter_dm.json",
        "instagram_edited_twice.json",
    ],
)
def test_any_field_of_another_type_gives_a_result_or_a_refusal(file, name):
    prefix, source = re.fullmatch(r"(window\S+ = )?(.*)", (SAMPLES / name).read_text("utf-8"), re.DOTALL).groups("")
    document, tried = json.loads(source), set()

    def vary(holder):
        for key, value in list(holder.items() if isinstance(holder, dict) else enumerate(holder)):
            for other in () if key in tried else (None, 1e400, -7, "\ud83d", [[1]], {"text": {}}, True):
                holder[key] = other
                assert_result_or_refusal(save(file, prefix + json.dumps(document)))
            holder[key] = value
            tried.add(key)
            if isinstance(value, dict | list):
                vary(value)

    vary(document)


def test_any_damaged_byte_of_a_parquet_footer_gives_a_result_or_a_refusal(file):
    """Some of these abort the whole process, if the reader asks Arrow for a column's metadata."""
    original = WRITERS["parquet"]([Message("Ana", at("2024-03-14"), "hi 😂")])
    footer = len(original) - 8 - int.from_bytes(original[-8:-4], "little")
    for position in range(footer, original.index(b"ARROW:schema")):
        assert_result_or_refusal(save(file, original[:position] + b"\0" + original[position + 1 :]))


def assert_result_or_refusal(file):
    try:
        reading = reading_of(file)
    except UserError as error:
        message = str(error)
    else:
        assert reading.phones().histories.messages.sum() == len(reading.messages)
        return
    assert message.startswith(str(file))
    assert not re.search("bakery|cinnamon|towel|sourdough|snowman|kitten|Jupiter", message)
