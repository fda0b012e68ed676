import gzip
import zipfile

import pytest

from fedmoji.client.readers import json_stream, limits
from tests.client.readers import writing
from tests.client.readers.writing import SAMPLES, Message, at, kept, refusal, save, zipped

CHAT = "14/03/2024, 21:05 - Ana: 😂\n"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "file"


@pytest.mark.parametrize(
    "name", ["android", "signal", "telegram", "x", "discord", "sms", "csv", "json lines", "parquet"]
)
@pytest.mark.parametrize("piece", ["ab", "a\n"])
def test_a_message_past_the_limit(file, monkeypatch, name, piece):
    monkeypatch.setattr(limits, "LINE", 2000)
    save(file, writing.WRITERS[name]([Message("Ana", at("2024-03-14"), piece * 1001)]))
    assert "limit of 2,000 characters" in refusal(file)


@pytest.mark.parametrize("depth", [limits.NESTING + 1, 100_000])
@pytest.mark.parametrize(
    "around",
    [
        '{"participants": [], "other": %s}',
        '{"participants": [], "messages": [{"content": %s}]}',
        '{"user": "a", "time": "2024-03-14", "text": "", "other": %s}',
    ],
)
def test_deep_json(file, around, depth):
    assert "nesting" in refusal(save(file, around % ("[" * depth + "]" * depth)))


def test_deep_xml(file):
    assert "nesting" in refusal(save(file, "<smses>" + "<a>" * 100_000))


def test_entities_are_not_expanded(file, tmp_path):
    secret = save(tmp_path / "secret", "😂")
    for entity in ('"😂"', f'SYSTEM "{secret.as_uri()}"'):
        xml = f'<!DOCTYPE smses [<!ENTITY e {entity}>]><smses><sms type="2" date="1710450300" body="&e;"/></smses>'
        assert "entities" in refusal(save(file, xml))


def test_entities_in_a_workbook(file):
    with zipfile.ZipFile(save(file, writing.workbook([("user", "time", "text"), ("a", "2024-03-14", "hi")]))) as book:
        members = {name: book.read(name) for name in book.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    members[sheet] = b'<!DOCTYPE w [<!ENTITY e "x">]>' + members[sheet]
    assert "entities" in refusal(save(file, zipped(members)))


def test_a_zip_bomb_is_refused_but_media_do_not_count(file, monkeypatch):
    monkeypatch.setattr(limits, "ANY_RATIO_BELOW", 10**5)
    assert "200 times" in refusal(save(file, zipped({"_chat.txt": CHAT * 100_000})))
    assert len(kept(save(file, zipped({"_chat.txt": CHAT, "film.mp4": bytes(10**6)})))) == 1


def test_a_gzip_bomb_is_refused_whatever_size_it_declares(file, monkeypatch):
    monkeypatch.setattr(limits, "ANY_RATIO_BELOW", 10**5)
    small = gzip.compress(CHAT.encode())
    assert "200 times" in refusal(save(file, gzip.compress(CHAT.encode() * 100_000) + small))
    assert "nested" in refusal(save(file, gzip.compress(gzip.compress(small))))
    assert "damaged" in refusal(save(file, small[:-5]))


def test_zips_in_a_zip_share_one_allowance(file, monkeypatch):
    monkeypatch.setattr(limits, "ANY_RATIO_BELOW", 10**6)
    inner = zipped({"notes": " " * 900_000})
    assert "200 times" in refusal(save(file, zipped({f"{number}.zip": inner for number in range(50)})))


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("UNPACKED", zipped({"_chat.txt": CHAT})),
        ("FILES", zipped({"_chat.txt": CHAT, "a.jpg": ""})),
        ("INNER_FILE", zipped({"a.zip": zipped({"_chat.txt": CHAT})})),
        ("ZIP_DEPTH", zipped({"a.zip": zipped({"_chat.txt": CHAT})})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limits_of_a_zip(file, monkeypatch, limit, content):
    assert len(kept(save(file, content))) == 1
    monkeypatch.setattr(limits, limit, 1)
    assert "limit" in refusal(file)


def test_zips_that_cannot_be_read_in_place(file):
    assert "compression" in refusal(save(file, zipped({"_chat.txt": CHAT}, zipfile.ZIP_BZIP2)))
    assert "damaged" in refusal(save(file, zipped({"_chat.txt": CHAT})[:-30]))
    assert "no messages" in refusal(save(file, zipped({})))


def test_nothing_is_unpacked_and_a_loop_of_links_ends(tmp_path):
    save(tmp_path / "in" / "a.zip", zipped({"../escape.txt": CHAT, "_chat.txt": CHAT}))
    (tmp_path / "in" / "loop").symlink_to(tmp_path / "in")
    assert len(kept(tmp_path / "in")) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


@pytest.mark.parametrize("name", ["telegram_result.json", "messenger_message_1.json", "tweets.js"])
@pytest.mark.parametrize("chunk", [40, 41, 97])
def test_json_may_be_cut_into_chunks_anywhere(monkeypatch, name, chunk):
    whole = kept(SAMPLES / name)
    monkeypatch.setattr(json_stream, "_CHUNK", chunk)
    assert kept(SAMPLES / name) == whole


def test_damaged_json_is_refused_with_its_line(file, monkeypatch):
    monkeypatch.setattr(json_stream, "_CHUNK", 50)
    lines = (SAMPLES / "messenger_message_1.json").read_text().splitlines()
    lines[41] += "secret"
    assert ", line 42: the JSON is damaged" in refusal(save(file, "\n".join(lines)))
