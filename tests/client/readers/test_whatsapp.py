import pytest

from tests.client.readers.writing import Message, android, at, emoji_kept, ios, kept, reading_of, refusal, save, zipped

FIRST = "14/03/2024, 21:05 - Ana: 🎉\n"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "chat.txt"


@pytest.mark.parametrize(
    "start",
    [
        "3/14/24, 9:05\u202fpm - ",
        "14/3/2024, 9:05\u00a0p.\u00a0m. - ",
        "2024-03-14, 9:05 p.m. - ",
        "14-03-2024 21:05 - ",
        "14/03/24 21.05 - ",
        "14.3.2024 klo 21.05 - ",
        "14.03.24, 9:05 abends - ",
        "14.03.24, 9:05 nachm. - ",
        "14/03/2024 à 21:05 - ",
        "14/03/2024, 21:05 – ",
        "2024-03-14 21 h 05 - ",
        "2024/3/14 晚上9:05 - ",
        "2024. 3. 14. 오후 9:05 - ",
        "2024. 03. 14. 21:05 - ",
        "14.03.24 г., 21:05 ч. - ",
        "14.03.2024 ÖS 9:05 - ",
        "14/3/24, रात 9:05 - ",
        "१४/३/२४, ९:०५ म.उ. - ",
        "21:05, 14/03/2024 - ",
        "\u200f١٤\u200f/٣\u200f/٢٠٢٤، ٩:٠٥ م - ",
        "\ufeff[14.03.24, 21:05:00] ",
        "[14/03/2024 kl. 21.05.00] ",
        "[2024/3/14, 下午9:05:00] ",
        "[2024-03-14 21:05:00] ",
        "[9:05 PM, 3/14/2024]\u00a0",
        "3/14/24, 9:05:00 PM: ",
    ],
)
def test_how_locales_start_a_line(file, start):
    save(file, f"{start}Bo: 😭\n{start}Ana: a - b: 😂\nc 🎉\n")
    assert kept(file, me="Ana") == [("Ana", at("2024-03-14T21:05"), "😂🎉")]


@pytest.mark.parametrize(
    "notice",
    [
        "<Médias omis>",
        "<Без медиафайлов>",
        "<省略多媒體檔案>",
        "<Media omitted> <This message was edited>",
        "\u200eIMG-20240314-WA0001.jpg (Datei angehängt)",
        "Zoé 🦊.vcf (file attached)",
        "plan 🎉.pdf (archivo adjunto)\nplan 🎉.pdf",
        "Du hast diese Nachricht gelöscht.",
        "Eliminaste este mensaje",
        "このメッセージを削除しました",
        "Missed voice call",
        "null",
        "",
        "Standort: https://maps.google.com/?q=52.5,13.4",
        "POLL:\nLunch? 🍕\nOPTION: yes 👍 (2 votes)\nOPTION: no (0 votes)",
        "SONDAGE\u00a0:\nMidi ? 🍕\nOPTION\u00a0: oui 👍 (1\u00a0vote)\nOPTION\u00a0: non (0 vote)",
        "投票：\n午餐？🍕\n選項：好 👍（1 票）\n選項：不（0 票）",
        "EVENT: Party 🎉\nEvent Start time: 1710450300000\nEvent Cancelled: false",
        "Café 🐢 (1 High St): https://foursquare.com/v/4abc",
        "DOC-20240314-WA0001. (file attached)",
        "2017-03-14-PHOTO-00000012.jpg <\u200eattached>",
        "<\u200eimage omitted>",
        "costs 🎉.ods (file attached)",
        "[Forwarded] wow 😱",
        "<Medien ausgeschlossen>\nPlan 🎉.docx",
        "model 🎉.stl (файл добавлен)",
        "VID-20240314-WA0001.mp4 (in an unlisted language)",
        "Café ☕\nhttps://foursquare.com/v/4abc",
        "Café ☕\n1 High St\nvị trí: https://maps.google.com/?q=-1.5,3.4",
        "\u200fالموقع: \u200ehttps://maps.google.com/?q=24.7,46.6",
        "ভয়েস কল মিস করেছেন",
        "Localização atual compartilhada",
        "ನೀವು ಈ ಸಂದೇಶವನ್ನು ಅಳಿಸಿದ್ದೀರಿ",
        "Nem fogadott hanghívás",
        "<媒體>",
        "<Media omitted>\nscript 🐍.py",
        "Mama ❤️.vcf (ፋይል ተያይዟል)",
        "Café 🥐\nRue Haute\nhttps://www.facebook.com/123456789012345",
        "Bar 🍺\nHauptstr. 1\nhttps://www.foursquare.com/v/bar/4b0588",
        "POLL:\nLunch?\nAnd where 🍕\nOPTION: here (1 vote)\nOPTION: there (0 votes)",
        "استطلاع:\nمتى؟ 🗓\nخيار: نعم 👍 (صوت واحد)\nخيار: لا (0 صوت)",
        "EVENTO: Fiesta 🎈\nHora de inicio del evento: 1710450300000\nEvento cancelado: false",
        "[転送済み] セール 🔥",
    ],
)
def test_android_notices_are_not_messages(file, notice):
    assert emoji_kept(save(file, f"{FIRST}14/03/2024, 21:06 - Ana: {notice}\n")) == ["🎉"]


@pytest.mark.parametrize(
    ("text", "emoji"),
    [
        ("<3 you >", ""),
        ("<grin>", ""),
        ("TODO:\nshop 🛒\nItem: milk (2 l)", "🛒"),
        ("<Media omitted>\n🎨 example.com", "🎨"),
        ("Dokument 1.pdf (file attached)\nlook 👀", "👀"),
        ("🎉 budget.xlsx (final version)", "🎉"),
        ("notes.pdf (see attached)\nthanks 🙏", "🙏"),
        ("cat 🐱.jpg <lol>", "🐱"),
        ("my plan 🧺.pdf", "🧺"),
        ("<Media omitted>\nplan 😭.pdf\nread this 👀", "👀"),
        ("<Media omitted>\n👀 https://example.org/a.pdf", "👀"),
        ("meet me here 📍\nhttps://maps.google.com/?q=52.5,13.4", "📍"),
        ("try this 😋 https://foursquare.com/v/4abc", "😋"),
        ("\u200eBags are packed 🧳", "🧳"),
        ("see notes.pdf (page 3 😂)", "😂"),
        ("@\u2068Bo 🐢\u2069 hi 😂", "😂"),
        ("清单：\n今天\n苹果：🍎（2 个）", "🍎"),
        ("<😂 ha>", "😂"),
        ("you deleted this message 😡", "😡"),
        ("see example.com (great)", ""),
        ("IMG-1.jpg (file attached)\nlook 😍", "😍"),
        ("<Media omitted>\nlook 😍", "😍"),
        ("fixed 😅 <Diese Nachricht wurde bearbeitet.>", "😅"),
        ("plan\n23/08/2024 18:00 - dinner 🍝", "🍝"),
        ("plan\n23/08/2024, around 18:00 - dinner 🍝", "🍝"),
        ("\u200fשלום 👋", "👋"),
    ],
)
def test_what_only_looks_like_a_notice_was_typed(file, text, emoji):
    assert emoji_kept(save(file, f"{FIRST}14/03/2024, 21:06 - Ana: {text}\n")) == ["🎉", emoji]


def test_ios_marks(file):
    lines = [
        "[14/03/2024, 21:05:00] Ana: \u200eDu hast den Gruppennamen zu „🎲“ geändert",
        "\u200e[14/03/2024, 21:05:01] Ana: look 😍 \u200eBild weggelassen",
        "\u200e[14/03/2024, 21:05:02] Ana: this 🐱 \u200e<Anhang: 00000002-PHOTO.jpg>",
        "\u200e[14/03/2024, 21:05:03] Ana: plan 🎉.pdf • \u200e3 pages \u200edocument omitted",
        "\u200e[14/03/2024, 21:05:04] Ana: plan 🎉.pdf • \u200e3 pages \u200e<attached: 00000003-plan 🎉.pdf>",
        "\u200e[14/03/2024, 21:05:04] Ana: plan 🎉 \u200edocumento omitido",
        "\u200e[14/03/2024, 21:05:04] Ana: plan 🎉 \u200e< pièce jointe : 00000004-plan 🎉.pdf >",
        "[14/03/2024, 21:05:05] Ana: \u200ePOLL:\nLunch? 🍕\n\u200eOPTION: yes (1 vote)",
        "[14/03/2024, 21:05:06] Ana: you wrote\n[13/03/2024, 08:00:00] Bo: never\nso 🙄",
        "[14/03/2024, 21:05:07] \u202a+1\u00a0555\u20110100\u202c: hi 👋",
    ]
    save(file, "\r\n".join(lines))
    assert emoji_kept(file, me="Ana") == ["😍", "🐱", "🙄"]
    assert emoji_kept(file, me="+1 555-0100") == ["👋"]


def test_marks_of_a_right_to_left_phone_are_not_placeholders(file):
    lines = ["\u200fשלום 👋", "\u200f<המדיה לא נכללה>", "\u202bכן \u200eok 😂\u202c"]
    assert emoji_kept(save(file, "".join(f"\u200f14.3.2024, 21:05 - Ana: {line}\n" for line in lines))) == ["👋", "😂"]


def test_an_ios_placeholder_in_a_right_to_left_language(file):
    start = "[14.3.2024, 21:05:00] Ana: \u200f"
    save(file, f"\u200e{start}لم يتم إدراج الصورة\r\n{start}התמונה הושמטה\r\n{start}שלום\r\n")
    assert emoji_kept(file) == [""]


def test_ios_on_a_right_to_left_phone(file):
    lines = [
        "{} Trip 🧺: \u200fההודעות והשיחות מוצפנות מקצה-לקצה.",
        "{} Ana: \u200fשינית את שם הקבוצה ל-“🎲”",
        "{} Ana: \u200fשיחה קולית. \u200f3 דק׳",
        "\u200f{} Ana: יפה 😍 \u200fהתמונה הושמטה",
        "\u200f{} Ana: \u200fכאן 🐱 \u200f<מצורף: 00000002-PHOTO-2024-03-14.jpg>",
        "\u200f{} Ana: תוכנית 🎉.pdf • \u200f3 עמודים \u200f<מצורף: 00000003-תוכנית 🎉.pdf>",
        "{} Ana: \u200fשלום 👋",
        "{} Ana: כן \u200f<ההודעה נערכה>",
    ]
    save(file, "\r\n".join(line.format("[14.3.2024, 21:05:00]") for line in lines))
    assert emoji_kept(file) == ["😍", "🐱", "👋", ""]


def test_pasted_text_may_start_with_the_mark_on_ios_too(file):
    typed = ["bags are packed 🧳", "😂", "See you at the gate 🛫"]
    notices = [
        "You added mum 🌻",
        "Hai aggiunto Kofi 🎸",
        "~\u202fbo 🐢 joined",
        "あなたがBo 🐢を追加しました",
        "Voice call",
    ]
    texts = ["hi", *(f"\u200e{text}" for text in typed + notices)]
    chat = ios([Message("Ana", at("2024-03-14"), text) for text in texts])
    assert emoji_kept(save(file, chat)) == ["", "🧳", "😂", "🛫"]


def test_an_attachment_shows_that_a_phone_writes_from_right_to_left(file):
    lines = [
        "{}سلام 🌹",
        "\u200f{}\u200fتصویر حذف شد",
        "{}\u200fنام گروه به «سفر 🧺» تغییر کرد",
        "{}\u200fהוספת את בו 🐢",
    ]
    assert emoji_kept(save(file, "\r\n".join(line.format("[14.3.2024, 21:05:00] Ana: ") for line in lines))) == ["🌹"]


def test_a_file_in_the_export_was_attached_in_any_language(tmp_path):
    chat = FIRST + "".join(f"14/03/2024, 21:06 - Ana: {name} (ፋይል ተያይዟል)\nok 👍\n" for name in ("a 😭.pdf", "b 🧺.pdf"))
    export = save(tmp_path / "export.zip", zipped({"WhatsApp.txt": chat, "a 😭.pdf": "%PDF"}))
    assert emoji_kept(export) == ["🎉", "👍", "🧺👍"]


def test_the_desktop_apps_copy_in_markdown_is_not_read(tmp_path):
    copy = "# WhatsApp Chat Export: Bo 🐢\n\n## April 18, 2026\n\n[9:00 AM] **You:**\n> _Bo: no 😭_\nhi 👋\n"
    members = {"chat.md": copy, "chat.txt": "[4/18/26, 9:00:01 AM] You: hi 👋\n"}
    assert emoji_kept(save(tmp_path / "export.zip", zipped(members)), me="You") == ["👋"]


def test_a_community_may_add_someone_to_several_groups(file):
    line = "14/03/2024, 21:06 - Mara added you to a group in the community: {}\n".format
    assert emoji_kept(save(file, FIRST + line("Cycling 🚴") + line("Running 🏃"))) == ["🎉"]


@pytest.mark.parametrize("name", ["田中さん（会社の先輩の友達の弟）", "น้องมะลิที่ทำงานเก่า"])
def test_a_long_name_without_spaces_may_write_only_once(file, name):
    assert kept(save(file, f"{FIRST}14/03/2024, 21:06 - {name}: 👋"))[1][::2] == (name, "👋")


def test_the_desktop_app(file):
    lines = [
        "- Bo changed settings: only admins 🔒",
        "You: <video omitted> my 🐱 in cat.jpg",
        "You: <document omitted> Route 🗺\nread this 👀",
        "You: <unknown message>",
        "You: [Forwarded] <image omitted> 😭",
    ]
    save(file, "".join(f"[4/18/26, 9:00:01 AM] {line}\n" for line in lines))
    assert emoji_kept(file) == ["🐱", "👀"]
    assert emoji_kept(save(file, "[4/18/26, 9:00:01 AM] - Ana: 😂\n")) == ["😂"]


@pytest.mark.parametrize(
    "line",
    [
        "Mara hat dich zu einer Gruppe in der Community hinzugefügt: Radeln 🚴",
        "Mara te añadió a un grupo de la comunidad: Ciclismo 🚴",
        "Mara добавил(-а) вас в группу в сообществе: Вело 🚴",
        "Mara lisäsi sinut ryhmään yhteisössä: Pyöräily 🚴",
        "Mara已将你添加到社群中的群组：骑行 🚴",
        "Welcome to the group: Cycling 🚴",
        "You joined from the community: Cycling 🚴",
        "Mara hat den Gruppennamen zu „Ana: Chefin 👑“ geändert",
        "Mara把群组名称改为“Ana: 队长 👑”",
    ],
)
def test_a_system_line_with_a_colon_is_no_writer(file, line):
    reading = reading_of(save(file, f"{FIRST}14/03/2024, 21:06 - {line}\n"))
    assert (reading.messages.users, reading.skipped) == (("Ana",), {"system lines and calls": 1})


@pytest.mark.parametrize(
    "name",
    [
        'Rui 12" vinyl',
        'Rui "the boss',
        'Rui "Bo" Silva',
        "Rui »",
        "Tom from the bike shop",
        "Bo of the community garden",
    ],
)
def test_odd_names_are_writers(file, name):
    texts = ['a 7" single 😂', "hi 👋"]
    save(file, FIRST + "".join(f"14/03/2024, 21:06 - {name}: {text}\n" for text in texts))
    assert [(user, emoji) for user, _, emoji in kept(file)] == [("Ana", "🎉"), (name, "😂"), (name, "👋")]


@pytest.mark.parametrize("night", ["at night", "de la noche", "nachts"])
def test_twelve_at_night_is_not_noon(file, night):
    assert kept(save(file, f"14/03/2024, 12:05 {night} - Ana: a"))[0][1] == at("2024-03-14T00:05")


def test_a_chat_saved_as_utf16_in_a_folder(file):
    assert "chat.txt: not UTF-8" in refusal(save(file, FIRST.encode("utf-16")).parent)


def test_an_edit_notice_is_not_text(file):
    assert reading_of(save(file, FIRST.replace("\n", " <This message was edited>"))).messages.pattern.tolist() == [1]


def test_the_order_of_messages_settles_the_order_of_day_and_month(file):
    save(file, "11/03/2024, 09:00 - Ana: a\n02/04/2024, 09:00 - Ana: b\n")
    assert kept(file)[0][1] == at("2024-03-11T09:00")
    # The encryption notice can bear the date of a later backup.
    save(file, "01/05/2024, 09:00 - Messages are encrypted.\n02/04/2024, 09:00 - Ana: b\n")
    assert "`date_order=" in refusal(file)


def test_an_unreadable_date_is_refused_and_not_taken_for_text(file):
    message = refusal(save(file, f"{FIRST}31/02/2024, 21:06 - Bo: secret 😭\n"))
    assert "chat.txt, line 2" in message
    assert "secret" not in message


def test_a_name_with_a_colon(file):
    assert emoji_kept(save(file, FIRST + "14/03/2024, 21:06 - Work: Ana: 😂"), me="Work: Ana") == ["😂"]


def test_attachments_are_not_read_as_chats(tmp_path):
    chat = (
        FIRST
        + "14/03/2024, 21:06 - Bo: Another chat.txt (file attached)\n14/03/2024, 21:06 - Bo: t.csv (file attached)"
    )
    members = {"Another chat.txt": "15/03/2024, 21:05 - Ana: 😭", "t.csv": b"\xff", "WhatsApp Chat with Bo.txt": chat}
    assert emoji_kept(save(tmp_path / "export.zip", zipped(members)), me="Ana") == ["🎉"]


def conversation(other, minutes):
    start = at("2024-03-14T21:00")
    return [Message(("Ana", other)[m % 2], start + 60 * m, f"{m} 😂" if m % 2 else "😂") for m in minutes]


def test_overlapping_exports_count_once_and_real_repeats_twice(tmp_path):
    save(tmp_path / "old.txt", android(conversation("Bo", [0, 1, 2, 2, 3])))
    save(tmp_path / "new.zip", zipped({"_chat.txt": ios(conversation("Bo", [2, 2, 3, 4]))}))
    assert [time % 3600 // 60 for _, time, _ in kept(tmp_path, me="Ana")] == [0, 2, 2, 4]
    assert reading_of(tmp_path, me="Ana").skipped["already read in an overlapping export"] == 2


def test_one_greeting_to_two_chats_counts_twice(tmp_path):
    save(tmp_path / "bo.txt", android(conversation("Bo", [1, 2])))
    save(tmp_path / "cy.txt", android(conversation("Cy", [2, 3])))
    assert len(kept(tmp_path, me="Ana")) == 2


def test_a_renamed_contact_stays_one_person(tmp_path):
    save(tmp_path / "old.txt", android(conversation("Bo", range(5))))
    save(tmp_path / "new.txt", android(conversation("Bobby", range(2, 8))))
    assert [user for user, _, _ in kept(tmp_path)] == ["Ana", "Bo"] * 4


def test_in_a_folder_the_option_serves_the_files_that_need_it(tmp_path):
    save(tmp_path / "a.txt", "03/04/2024, 09:00 - Ana: a")
    save(tmp_path / "b.txt", "4/14/24, 9:00 AM - Ana: b")
    assert "a.txt" in refusal(tmp_path)
    assert [time for _, time, _ in kept(tmp_path, date_order="dmy")] == [at("2024-04-03T09:00"), at("2024-04-14T09:00")]
