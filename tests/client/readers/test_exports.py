"""Whole downloads of each app, and whose they are."""

import json
import pickle
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fedmoji.client.readers import json_stream
from tests.client.readers import writing
from tests.client.readers.writing import SAMPLES, Message, at, emoji_kept, kept, reading_of, refusal, save, zipped

START = at("2024-03-14T21:00")


def said(*texts, by="Ana", start=0):
    return [Message(by, START + 60 * minute, text) for minute, text in enumerate(texts, start)]


def account(number, name):
    return f'window.YTD.account.part0 = [{{"account": {{"accountId": "{number}", "username": "{name}"}}}}]'


def telegram_account():
    chats = [writing.telegram_chat(said("😂") + said("😭", by="Bo")), writing.telegram_chat(said("🎉", start=1))]
    namesake = writing.telegram_chat(said("😭", start=2))
    namesake["messages"][0]["from_id"] = "user9"
    return {
        "about": "Here is the data you requested.",
        "personal_information": {"user_id": sum(b"Ana"), "first_name": "Ana", "last_name": ""},
        "contacts": {"list": [{"first_name": "Bo 🐢"}]},
        "chats": {"about": "", "list": [chats[0], namesake]},
        "left_chats": {"list": chats[1:]},
    }


DOWNLOADS = {
    "x": {
        "Your archive.html": "<html>",
        "data/account.js": account(1, "ana"),
        "data/tweets.js": writing.tweets(said("😂")),
        "data/tweets-part1.js": writing.tweets(said("🎉", start=1), part=1),
        "data/like.js": 'window.YTD.like.part0 = [{"like": {"fullText": "😭"}}]',
        "data/deleted-tweets.js": writing.tweets(said("😭", start=2)).replace("tweets", "deleted_tweets"),
        "data/tweets_media/1.mp4": b"\xff",
    },
    "discord": {
        "Account/user.json": '{"id": "1", "username": "ana", "relationships": [{"username": "😭"}]}',
        "Activity/events.json": '{"event_type": "add_reaction", "user_id": "1", "emoji_name": "😭"}\n',
        "Messages/index.json": '{"1": "Bo 🐢"}',
        "Messages/c1/channel.json": '{"id": "1", "type": 1}',
        "Messages/c1/messages.json": writing.discord(said("😂")),
        "Messages/c2/messages.csv": writing.old_discord(said("🎉", start=1)),
        "Messages/c3/messages.json": "[]",
    },
    "meta": {
        "messages/inbox/bo_1/message_1.json": writing.messenger(said("🎉", start=1) + said("😭", by="Bo")),
        "messages/inbox/bo_1/message_2.json": writing.messenger(said("😂")),
        "logged/views.json": '[{"text": "😭", "time": 1710450300}]',
        "logged/deep.json": f'[{{"tree": {"[" * 99}{"]" * 99}}}]',
        "messages/inbox/bo_1/files/chat.txt": writing.android(said("😭")),
        "__MACOSX/messages/._message_1.json": b"\0\5",
    },
    "telegram": {"result.json": json.dumps(telegram_account()), "chats/chat_1/files/t.csv": b"\xff"},
    "sms": {"sms-1.xml": writing.sms(said("😂")), "sms-2.xml": writing.sms(said("😂", "🎉")), "calls.xml": "<calls/>"},
}


@pytest.mark.parametrize("app", DOWNLOADS)
def test_a_whole_download_as_a_folder_a_zip_and_twice_over(tmp_path, app):
    for name, content in DOWNLOADS[app].items():
        save(tmp_path / "folder" / name, content)
    save(tmp_path / "all.zip", zipped({f"download/{name}": content for name, content in DOWNLOADS[app].items()}))
    for path in (tmp_path / "folder", tmp_path / "all.zip", tmp_path):
        assert kept(path, me="Ana") == [("Ana", START, "😂"), ("Ana", START + 60, "🎉")]
        if app != "meta":
            assert len(reading_of(path, own_only=True).messages.users) == 1
            assert emoji_kept(path) == ["😂", "🎉"]


@pytest.mark.parametrize(
    "notice",
    [
        "Reacted 😂 to your message ",
        "Ana reacted ❤ to your message",
        "Hat mit 👍🏽 auf deine Nachricht reagiert",
        "Liked a message",
        "Reagiu com 😂 à sua mensagem ",
        "A réagi à votre message avec 😂",
        "Reaccionó con ❤️ a tu mensaje",
        "Ha aggiunto la reazione 😂 al tuo messaggio",
        "Heeft met 😂 op je bericht gereageerd",
        "Zareagował(a) 😂 na Twoją wiadomość",
        "Отреагировал(-а) 😂 на ваше сообщение",
        "Mesajına 😂 ifadesi bıraktı",
        "Menanggapi pesan Anda dengan 😂",
        "Ana đã thả cảm xúc 😂 về tin nhắn của bạn",
        "تفاعل باستخدام 😂 مع رسالتك",
        "आपके मैसेज पर 😂 से रिएक्ट किया",
        "あなたのメッセージに😂でリアクションしました",
        "회원님의 메시지에 😂 공감했습니다",
        "对你的消息留下了心情😂",
        "Bir mesajı beğendi",
        "You waved at Bo!",
        "Ana ustawiła pseudonim użytkownika Bo na 🐢.",
        "Je hebt de snelle reactie ingesteld op 🐢.",
        "Ana wasn't notified about this message because they're in quiet mode.",
        "You sent an attachment.",
        "Ana sent an attachment.",
        "You set the quick reaction to 🐢.",
        "Ana named the group Quiz 🧠.",
        "You set the nickname for Bo to 🐢.",
    ],
)
def test_meta_notices(tmp_path, notice):
    typed = ["I reacted 😂 to your message", "you left the group 😢", "you sent a photo of my cat 🐱."]
    typed += ["Ich habe mit 🎉 auf deine Nachricht reagiert", "quem reagiu à sua mensagem? 🤔"]
    assert emoji_kept(save(tmp_path / "m.json", writing.messenger(said(*typed, notice)))) == list("😂😢🐱🎉🤔")


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["lunch 🍕", "other 🐢", "lunch 🍕🍕 (bearbeitet)"], ["🐢", "🍕🍕"]),
        (["we wno", "we won 🎉 (edited)", "we won 🎉🥳 (edited)"], ["🎉🥳"]),
        (["ok 👍", "ok 👍", "ok 👌 (editado)"], ["👍", "👌"]),
        (["hi 👋", "good morning 🌞", "see you at 8 🚲 (edited)"], ["👋", "🚲"]),
        (["nimefaul 🎉", "nimefaulu 🎉 (imehaririwa)"], ["🎉"]),
        (["at eight 🕗", "or at nine 🕘 (maybe)"], ["🕗", "🕘"]),
        (["at eight 🕗", "at eight 🕗 (maybe)"], ["🕗", "🕗"]),
        (["we won 🎉", *[""] * 16, "we won 🥳 (edited)"], ["🎉", "🥳"]),
    ],
)
def test_only_the_last_version_of_a_meta_message_counts(tmp_path, texts, expected):
    others = said(texts[-1].partition(" (")[0], by="Bo")
    file = save(tmp_path / "m.json", writing.messenger(others + said(*texts)))
    assert emoji_kept(file, me="Ana") == expected
    assert len(kept(file, me="Bo")) == 1


def instagram(*records):
    """Each record is a writer, a text and more fields. They are ten seconds apart."""
    messages = [
        {"sender_name": name, "timestamp_ms": 1000 * (START + 10 * step), "content": text, **fields}
        for step, (name, text, fields) in enumerate(records)
    ]
    return json.dumps({"participants": [{"name": "Ana"}], "messages": messages[::-1]})


def got(emoji, **more):
    return "Bo", "look", {"reactions": [{"reaction": emoji, "actor": "Ana", **more}]}


SWAHILI = "Ameitikia {} kwa ujumbe wako".format  # a language with no wordings


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([got("😂", timestamp=START + 10), SWAHILI("😂")], []),
        ([got("❤", timestamp=START + 10), "Amependa ujumbe mmoja"], []),
        ([got("😂"), SWAHILI("😂") + " "], []),
        ([got("😂"), SWAHILI("😂"), got("❤"), SWAHILI("❤️"), SWAHILI("🔥")], []),
        ([got("😂", timestamp=START + 5), "Oh no 😂 not that again"], ["😂"]),
        ([got("😂"), "That is so good 😂 ", got("❤"), "That is so good ❤️"], ["😂", "❤️"]),
        ([got("🔥"), "Oh no 😂 not that again ", "Oh no 😭 not that again"], ["😂", "😭"]),
    ],
)
def test_a_meta_reaction_is_known_by_the_message_that_got_it(tmp_path, records, expected):
    chat = instagram(*(("Ana", each, {}) if isinstance(each, str) else each for each in records))
    assert emoji_kept(save(tmp_path / "m.json", chat), me="Ana") == expected


def test_a_newer_export_shows_an_edit_in_any_language(tmp_path):
    flag = {"is_unsent_image_by_messenger_kid_parent": False}
    chat = instagram(("Ana", "saa 🕗 (labda)", flag), ("Ana", "sawa 👍", flag), ("Ana", "sawa 👌 (imehaririwa)", {}))
    assert emoji_kept(save(tmp_path / "m.json", chat)) == ["🕗", "👌"]


PIZZA = "Pizza? 🍕 There is a new place by the station, and it is open late"


@pytest.mark.parametrize(
    ("reaction", "needs_original"),
    [
        ("Loved “{}”", False),
        ("Reacted 🎉 to “{}”", False),
        ('🎉 to "{}"', False),
        ("Laughed at an image", False),
        ("\u200a\u200b👍\u200b to “\u200a{}\u200a”\u200a", False),
        ("\u200aRemoved \u200c👍\u200c from \u200a{}\u200a\u200a", False),
        ("A réagi avec 😂 à «\u00a0{}\u00a0»", False),
        ("Hat mit 🎉 auf ein Bild reagiert.", False),
        ("「{}」に😂でリアクションしました", False),
        ('Loved "{}"', True),
        ('😂 zu "{}"', True),
        ("„Gefällt mir“ von „{}“ entfernt", True),
        ("Хареса „{:.30}…“", True),
        ("「{}」に「いいね」と応答", True),
        ("‘{}’ എന്നതിൽ സ്നേഹം പ്രകടിപ്പിച്ചു", True),
        ("Reakce na „{}“: 😂", True),
        ("A ajouté un « J’aime » à « {} ».", True),
        ("“{}” beğenildi", True),
        ('أعجبه "{}"', True),
        ("hat „{}“ hervorgehoben", True),
        ("Le gustó una imagen", False),
    ],
)
def test_sms_reactions(tmp_path, reaction, needs_original):
    typed = ["Loved it 😍", f"Did you say “{PIZZA}”?", f"„{PIZZA}“ klingt gut 😋", 'Watching "Up" 🎈', "Read “Emma”"]
    messages = said(*typed, reaction.format(PIZZA)) + said(PIZZA, by="Bo") * needs_original
    file = save(tmp_path / "s.xml", writing.sms(messages))
    assert emoji_kept(file) == ["😍", "🍕", "🍕😋", "🎈", ""]
    assert reading_of(file).skipped["reactions"] == 1


@pytest.mark.parametrize(
    "typed", ["You said “{}”", "Du hast „{}“ gesagt", "Ты написал «{}»", "“{}” sounds good", "Vale “{:.30}”"]
)
def test_a_typed_sms_may_quote_a_message(tmp_path, typed):
    assert emoji_kept(save(tmp_path / "s.xml", writing.sms(said(PIZZA, by="Bo") + said(typed.format(PIZZA))))) == ["🍕"]


def test_softbank_emoji_in_old_texts(tmp_path):
    texts = said("\ue001\ue05a\ue101\ue24e\ue34d\ue44c\ue50b\ue537", "\ue05b\ue50a\uf8ff")
    for write in (writing.sms, writing.ios):
        assert emoji_kept(save(tmp_path / "file", write(texts))) == ["👦💩📫©️🍲🌈🇯🇵™️", ""]


@pytest.mark.parametrize("entry", ["", "data/tweets.js", "x.zip"])
def test_a_long_post_is_read_to_its_end(tmp_path, entry):
    posts = said("@bo Tea &amp; cake 🍰 https://t.co/a and… https://t.co/b", "Tea & cake", "Other… https://t.co/c")
    notes = [
        {"noteTweet": {"createdAt": time, "core": {"text": f"Tea & cake 🍰 https://example.org and more {end}"}}}
        for time, end in (("2024-03-14T21:00:01.000Z", "🎉"), ("2024-03-14T21:30:00.000Z", "😭"))
    ]
    members = {
        "data/tweets.js": writing.tweets(posts),
        "data/note-tweet.js": f"window.YTD.note_tweet.part0 = {json.dumps(notes)}",
    }
    for name, content in ({entry: zipped(members)} if entry == "x.zip" else members).items():
        save(tmp_path / name, content)
    assert emoji_kept(tmp_path / entry) == ["🍰🎉", "", ""]


@settings(max_examples=15)
@given(st.randoms(use_true_random=False))
def test_the_order_of_keys_does_not_matter(tmp_path_factory, random):
    def shuffled(value):
        if isinstance(value, dict):
            return {key: shuffled(value[key]) for key in random.sample(list(value), len(value))}
        return list(map(shuffled, value)) if isinstance(value, list) else value

    file = tmp_path_factory.getbasetemp() / "shuffled.json"
    names = ("telegram_result.json", "messenger_message_1.json", "discord_chat_exporter_dm.json")
    for document in (telegram_account(), *(json.loads((SAMPLES / name).read_bytes()) for name in names)):
        expected = kept(save(file, json.dumps(document)))
        assert kept(save(file, json.dumps(shuffled(document), indent=random.choice([None, 1])))) == expected


def test_telegrams_escapes_beside_typed_backslashes(tmp_path, monkeypatch):
    monkeypatch.setattr(json_stream, "_CHUNK", 7)
    chat = writing.telegram(said("a\x01\\x😂\\\x1b", "\x0c🎉")).replace("\\u00", "\\x").replace("\\f", "\\x0C")
    assert emoji_kept(save(tmp_path / "result.json", chat)) == ["😂", "🎉"]


def test_what_discord_chat_exporter_adds(tmp_path):
    chat = json.loads((SAMPLES / "discord_chat_exporter_dm.json").read_bytes())
    mine = chat["messages"][1]
    mine["author"] |= {"name": "ana.s", "nickname": "Ana 🌻"}
    changes = [
        {"content": "@Rui 🐢 hi 👋 :frog: in #🎲-games", "mentions": [{"name": "rui", "nickname": "Rui 🐢"}]},
        {"type": "ChannelNameChange", "content": "Changed the channel name: 🎲"},
        {"content": "", "forwardedMessage": {"content": "😭"}},
        {"content": "", "stickers": [{"name": "😭"}]},
        {"author": {"id": "9", "name": "Dice", "isBot": True}},
    ]
    chat["messages"] = [mine | change | {"id": str(number)} for number, change in enumerate(changes)]
    for name in ("a.json", "b.json"):
        save(tmp_path / name, json.dumps(chat))
    assert emoji_kept(tmp_path) == emoji_kept(tmp_path, me="ana.s") == emoji_kept(tmp_path, me="Ana 🌻") == ["👋"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_what_signal_export_adds(tmp_path, line_end):
    bodies = [
        "\n\n> one 😭\n> two 😭\n\n> typed 😂\nmore 🎉  \n(- Bo 🐢: 😭, Cy: 😭 -)![a 😭.jpg](./media/a%20😭.jpg)  ",
        "[see] 🐱 [this](https://example.org)  [plan 😭 (1).pdf](./media/plan%20(1).pdf)  ",
        "  \n(( 😭 ))",
        "  [😭](../stickers/1/2.webp)  ",
        "  (media not exported)  ",
        "Outgoing voice call (accepted, 3m 2s)  ",
        "(This message was deleted)",
    ]
    chat = "".join(f"[2025-03-22 10:00:0{second}] Me: {body}\n\n" for second, body in enumerate(bodies))
    save(tmp_path / "Bo" / "chat.txt", chat.replace("\n", line_end))
    save(tmp_path / "Bo" / "data.json", '{"date": "2025-03-22T10:00:00", "sender": "Me", "body": "😂"}')
    assert emoji_kept(tmp_path) == ["😂🎉", "🐱"]
    assert reading_of(tmp_path).formats == {"Signal": 1}


@pytest.mark.parametrize(
    "content",
    [
        '{"id": 1, "type": "chat", "messages": [{"role": "user", "content": "😂"}]}',
        '{"id": 1, "messages": [{"id": 1, "type": "message", "date": 1710450300, "text": "😂"}]}',
        '{\n"items": [{"id": 1, "from_id": 7, "date": 1710450300, "text": "😂"}]}',
        '{\n"participants": ["Ana"], "messages": [{"from": "Ana", "body": "😂"}]}',
        "".join(f"[3/14/2024 9:0{minute} PM] Ana\n😂\n\n" for minute in range(5)),
        "".join(f"[2024-03-14 21:05:0{second}] local.ERROR: no disk\n" for second in range(5)),
        "".join(f"2024-03-14 21:05:00,12{n} - app - started: yes\n" for n in range(5)),
    ],
)
def test_no_reader_claims_what_only_looks_like_its_format(tmp_path, content):
    assert "export of WhatsApp" in refusal(save(tmp_path / "other", content))
    save(tmp_path / "chat.txt", writing.android(said("🎉")))
    assert reading_of(tmp_path).formats == {"WhatsApp": 1}
    assert reading_of(tmp_path).notes[0].endswith("format: other.")


def test_one_greeting_to_two_messenger_chats_counts_twice(tmp_path):
    for name, thread in enumerate(["inbox/bo_1", "archived_threads/bobby_1", "inbox/cy_2"]):
        save(tmp_path / f"{name}.json", json.dumps(json.loads(writing.messenger(said("🎉"))) | {"thread_path": thread}))
    assert emoji_kept(tmp_path) == ["🎉", "🎉"]


def test_sms_pictures_may_be_of_any_size(tmp_path):
    picture = f'<part ct="image/jpeg" text="null" data="{"QUJD&#10;" * 700_000}" />'
    mms = f'<mms date="{START}" msg_box="2"><parts>{picture}<part ct="text/plain" text="&#0;&#xD83D;&#xDE02;&#55357;"/>'
    assert emoji_kept(save(tmp_path / "s.xml", f"<smses>{mms}</parts></mms></smses>")) == ["😂"]


def test_the_link_to_a_picture_was_not_typed(tmp_path):
    posts = [
        {"created_at": "2024-03-14", "full_text": f"{text}https://t.co/a1", "entities": {"media": [{}]}}
        for text in ("", "😂 ")
    ]
    reading = reading_of(save(tmp_path / "tweet.js", f"window.YTD.tweet.part0 = {json.dumps(posts)}"))
    assert reading.messages.pattern.tolist() == [1]


def test_an_edited_post_counts_once(tmp_path):
    versions = [{"edit": {"initialTweetId": "7"}}, {"initial": {"editTweetIds": ["7", "8"]}}, {}, {}]
    posts = [
        {"id_str": str(number), "created_at": "2024-03-14", "full_text": text, "edit_info": version}
        for number, text, version in zip((8, 7, 6, 5), "😂😭🎉🎉", versions, strict=True)
    ]
    file = save(tmp_path / "tweets.js", f"window.YTD.tweets.part0 = {json.dumps(posts)}")
    assert emoji_kept(file) == ["😂", "🎉", "🎉"]


def test_a_telegram_mention_is_a_contacts_name(tmp_path):
    chat = writing.telegram_chat(said(""))
    chat["messages"][0]["text"] = [{"type": "mention_name", "text": "Bo 🐢"}, {"type": "custom_emoji", "text": "😂"}]
    assert emoji_kept(save(tmp_path / "result.json", json.dumps(chat))) == ["😂"]


def test_a_shared_instagram_post_in_any_language(tmp_path):
    chat = json.loads(writing.messenger(said("Olet lähettänyt liitteen.", "Olet lähettänyt liitteen.", "look 😂")))
    for message in chat["messages"][:2]:
        message["share"] = {"share_text": "😭", "original_content_owner": "bo"}
    assert emoji_kept(save(tmp_path / "m.json", json.dumps(chat))) == ["", "😂"]


def test_a_discord_channel_that_a_spreadsheet_saved_again(tmp_path):
    rows = [("Timestamp", "id", "Contents", "Attachments"), ("2024-03-14 21:00:00", 1, "😂", "")]
    assert emoji_kept(save(tmp_path / "messages.csv", writing.delimited(rows, delimiter=";", quoting=1))) == ["😂"]


def test_discord_times_are_utc_in_any_zone(tmp_path):
    assert kept(save(tmp_path / "m.json", writing.discord(said("😂"))), timezone="Asia/Tokyo")[0][1] == START


@pytest.mark.parametrize("write", [writing.telegram, writing.discord, writing.tweets, writing.WRITERS["json lines"]])
def test_a_code_fence_is_named(tmp_path, write):
    fenced = save(tmp_path / "result.json", f"```json\n{write(said('😂'))}\n```\n")
    assert "code fence" in refusal(fenced)
    assert "code fence" in refusal(tmp_path)


def test_a_chat_with_nothing_typed_has_no_times_to_shift(tmp_path):
    assert kept(save(tmp_path / "chat.txt", writing.android(said("<Media omitted>"))), timezone="Asia/Tokyo") == []


def test_exports_are_read_without_the_libraries_for_tables(tmp_path):
    for name in ("android", "signal", "telegram", "messenger", "x", "discord", "old discord", "sms"):
        save(tmp_path / name, writing.WRITERS[name](said("😂")))
    save(tmp_path / "german.txt", "14.03.24, 9:05 abends - Ana: 🎉")
    check = (
        "import sys; from fedmoji.client.readers import *; read(sys.argv[1], ReadOptions(me='Ana')).phones();"
        "print(*{'pandas', 'pyarrow', 'openpyxl', 'ftfy', 'babel'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", check, tmp_path], capture_output=True, check=True).stdout.split() == []


def test_an_html_export_says_what_to_choose(tmp_path):
    page = save(tmp_path / "messages.html", "<!DOCTYPE html><html>")
    assert "choose JSON" in refusal(page)
    assert "choose JSON" in refusal(tmp_path)


def test_a_client_must_say_who_it_is(tmp_path):
    chat = SAMPLES / "whatsapp_group_system_lines.txt"
    assert "(Ana, Teo 🐢, 🌻 Ines); say who you are with `me=NAME`" in refusal(chat, own_only=True)
    assert refusal(chat, own_only=True, me="An").endswith("Ana, Teo 🐢, 🌻 Ines")
    assert reading_of(chat, own_only=True, me=" ana").messages.users == ("Ana",)
    assert len(reading_of(SAMPLES / "table.csv", own_only=True).messages.users) == 3


@pytest.mark.parametrize("write", [writing.android, writing.ios, writing.telegram, writing.messenger])
def test_the_only_writer_is_not_taken_for_the_owner(tmp_path, write):
    chat = save(tmp_path / "chat", write(said("😭", "😭", by="Bo")))
    assert "only Bo writes here" in refusal(chat, own_only=True)
    assert emoji_kept(chat, own_only=True, me="Bo") == emoji_kept(chat) == ["😭", "😭"]


@pytest.mark.parametrize("write", [writing.android, writing.sms])
@pytest.mark.parametrize("own_only", [False, True])
def test_a_table_and_an_export_do_not_make_two_phones_of_one_person(tmp_path, write, own_only):
    save(tmp_path / "table.csv", writing.WRITERS["csv"](said("😂", by="ana s")))
    save(tmp_path / "export", write(said("🎉", start=1)))
    assert "would count twice" in refusal(tmp_path, own_only=own_only)
    assert kept(tmp_path, own_only=own_only, me="ana s|Ana") == [("ana s", START, "😂"), ("ana s", START + 60, "🎉")]


def test_a_chat_may_add_to_the_users_of_a_table(tmp_path):
    save(tmp_path / "table.csv", writing.WRITERS["csv"](said("😂")))
    save(tmp_path / "chat.txt", writing.android(said("🎉", start=1)))
    assert [user for user, _, _ in kept(tmp_path)] == ["Ana", "Ana"]


def test_me_finds_its_archive_at_any_depth(tmp_path):
    for minute, (name, emoji) in enumerate(
        {"study/ana/sms.xml": "😂", "study/bo/sms.xml": "😭", "sms-1.xml": "😭"}.items()
    ):
        save(tmp_path / name, writing.sms(said(emoji, start=minute)))
    assert emoji_kept(tmp_path, me="Ana", own_only=True) == ["😂"]


def test_namesakes_stay_apart(tmp_path):
    chat = writing.telegram_chat(said("😂", "😭"))
    chat["messages"][1]["from_id"] = "user9"
    file = save(tmp_path / "result.json", json.dumps(chat))
    assert "Ana (user9)" in refusal(file, me="Ana")
    assert emoji_kept(file, me="user9") == emoji_kept(file, me="Ana (user9)") == ["😭"]


def test_one_person_under_two_names_in_three_apps(tmp_path):
    save(tmp_path / "chat.txt", writing.android(said("😂")))
    save(tmp_path / "message_1.json", writing.messenger(said("🎉", by="Ana Silva", start=1)))
    save(tmp_path / "sms.xml", writing.sms(said("🐱", start=2)))
    assert "`me=" in refusal(tmp_path)
    assert "message_1.json" in reading_of(tmp_path, me="Ana").notes[0]
    assert [(user, emoji) for user, _, emoji in kept(tmp_path, me="Ana|Ana Silva")] == [("Ana", e) for e in "😂🎉🐱"]


def test_a_folder_of_people_has_a_phone_for_each(tmp_path):
    members = {
        "ana/tweets.js": writing.tweets(said("😂")),
        "ana/sms.xml": writing.sms(said("🎉", start=1)),
        "bo.zip": zipped({"data/tweets.js": writing.tweets(said("🐢", start=2)), "data/account.js": account(2, "b")}),
        "twitter-2025/data/tweets.js": writing.tweets(said("🐱", start=3)),
        "twitter-2025/data/account.js": account(2, "b"),
        "cy.xml": writing.sms(said("🦊", start=4)),
    }
    for name, content in members.items():
        save(tmp_path / "study" / name, content)
    save(tmp_path / "study.zip", zipped({f"study/{name}": content for name, content in members.items()}))
    for path in (tmp_path / "study", tmp_path / "study.zip"):
        assert [user for user, _, _ in kept(path)] == ["ana", "ana", "bo", "bo", "cy"]
        assert "`me=" in refusal(path, own_only=True)
        assert emoji_kept(path, me="Bo", own_only=True) == ["🐢", "🐱"]
        assert "archives of ana, bo, cy, and `me=` matches none" in refusal(path, me="Di")
        assert emoji_kept(path, me="ana|cy") == ["😂", "🎉", "🦊"]


def test_archives_that_may_or_may_not_be_one_persons_are_refused(tmp_path):
    save(tmp_path / "sms-2023.xml", writing.sms(said("😂")))
    save(tmp_path / "sms-2024.xml", writing.sms(said("🎉", start=1)))
    assert "a folder named for them" in refusal(tmp_path)
    assert emoji_kept(tmp_path, me="Ana") == ["😂", "🎉"]


@pytest.mark.parametrize("name", writing.WRITERS)
def test_nothing_returned_holds_text_or_other_people(tmp_path, name):
    content = writing.WRITERS[name](said("zanzibar 😂") + said("quokka", by="Bartholomew", start=1))
    stored = pickle.dumps(reading_of(save(tmp_path / "file", content), me="Ana"))
    assert not any(word in stored for word in (b"zanzibar", b"quokka", b"Bartholomew"))


@pytest.mark.parametrize("rows", [[], [("me", "2024-03-14", "😂")]])
def test_what_sets_a_nodes_declared_size_does_not_depend_on_a_tables_rows(tmp_path, rows):
    save(tmp_path / "a.csv", writing.delimited([("user", "time", "text"), *rows]))
    other = save(tmp_path / "b.csv", writing.delimited([("user", "time", "text"), ("bo", "2024-03-14", "🎉")]))
    assert reading_of(tmp_path).only_tables
    other.unlink()
    save(tmp_path / "me.xml", writing.sms(said("🎉")))
    assert not reading_of(tmp_path).only_tables
