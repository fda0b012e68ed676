"""Writes messages as each app and each kind of table does, and reads them back."""

import csv
import gzip
import io
import json
import zipfile
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from xml.sax.saxutils import quoteattr

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook

from fedmoji.client.readers import ReadOptions, read
from fedmoji.common.errors import UserError
from fedmoji.common.vocabulary import EMOJI

SAMPLES = Path(__file__).parent / "samples"


@dataclass(frozen=True)
class Message:
    author: str
    time: int
    text: str

    @property
    def moment(self):
        return datetime.fromtimestamp(self.time, UTC).replace(tzinfo=None)


def at(iso):
    return int(datetime.fromisoformat(iso).replace(tzinfo=UTC).timestamp())


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def reading_of(path, users=None, columns=(), own_only=False, **options):
    return read(path, ReadOptions(**options), users=users, columns=columns, own_only=own_only)


def kept(path, **options):
    """Each message as its user, its time and its emoji."""
    messages = reading_of(path, **options).messages
    emoji = [EMOJI[index] for index in messages.emoji]
    return [
        (messages.users[user], int(time), "".join(emoji[start:end]))
        for user, time, start, end in zip(
            messages.user, messages.time, messages.emoji_start, messages.emoji_start[1:], strict=False
        )
    ]


def emoji_kept(path, **options):
    return [emoji for _, _, emoji in kept(path, **options)]


def refusal(path, **options):
    with pytest.raises(UserError) as caught:
        reading_of(path, **options)
    return str(caught.value)


def android(messages, stamp=lambda moment: f"{moment:%d/%m/%Y, %H:%M}"):
    return "".join(f"{stamp(m.moment)} - {m.author}: {m.text}\n" for m in messages)


def ios(messages, stamp=lambda moment: f"{moment:%d/%m/%Y, %H:%M:%S}"):
    return "".join(f"[{stamp(m.moment)}] {m.author}: {m.text}\r\n" for m in messages)


def signal(messages):
    return "".join(f"[{m.moment}] {m.author}: {m.text}  \n(- Bo: 😭 -)\n\n" for m in messages)


def telegram_chat(messages, first_id=1):
    records = [
        {
            "id": number,
            "type": "message",
            "date_unixtime": str(m.time),
            "from": m.author,
            "from_id": f"user{sum(map(ord, m.author))}",
            "text": [{"type": "bold", "text": m.text}, ""] if number % 2 else m.text,
        }
        for number, m in enumerate(messages, first_id)
    ]
    return {"name": "Chat 🔭", "type": "private_group", "id": 1, "messages": records}


def telegram(messages):
    return json.dumps(telegram_chat(messages), ensure_ascii=False, indent=1)


def messenger(messages):
    def bytewise(text):
        return text.encode().decode("latin-1")

    records = [
        {"sender_name": bytewise(m.author), "timestamp_ms": m.time * 1000 + 7, "content": bytewise(m.text)}
        for m in reversed(messages)
    ]
    names = [{"name": name} for name in sorted({record["sender_name"] for record in records})]
    return json.dumps({"participants": names, "messages": records}, indent=2)


def encrypted_messenger(messages):
    records = [
        {"isUnsent": False, "senderName": m.author, "text": m.text, "timestamp": m.time * 1000, "type": "text"}
        for m in messages
    ]
    return json.dumps({"participants": ["Ana"], "threadName": "Bo_1", "messages": records}, ensure_ascii=False)


def tweets(messages, part=0):
    records = [
        {"tweet": {"id_str": str(m.time), "created_at": f"{m.moment:%a %b %d %H:%M:%S +0000 %Y}", "full_text": m.text}}
        for m in messages
        if m.author == "Ana"
    ]
    return f"window.YTD.tweets.part{part} = {json.dumps(records, ensure_ascii=False, indent=2)}"


def discord(messages):
    own = (m for m in messages if m.author == "Ana")
    return json.dumps([{"ID": m.time, "Timestamp": str(m.moment), "Contents": m.text, "Attachments": ""} for m in own])


def old_discord(messages):
    rows = [(m.time, f"{m.moment}.123000+00:00", m.text, "") for m in messages if m.author == "Ana"]
    return delimited([("ID", "Timestamp", "Contents", "Attachments"), *rows])


def sms(messages):
    def units(text):
        def references(character):
            code = character.encode("utf-16-be")
            return "".join(f"&#{int.from_bytes(code[at : at + 2])};" for at in range(0, len(code), 2))

        return "".join(c if c.isascii() else references(c) for c in quoteattr(text))

    lines = (
        f'<sms address="1" date="{m.time}000" type="{1 + (m.author == "Ana")}" body={units(m.text)} />\n'
        for m in messages
    )
    return f"<?xml version='1.0' encoding='UTF-8' ?>\n<!--File Created By a test-->\n<smses>\n{''.join(lines)}</smses>"


def delimited(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


def table_rows(messages, time=lambda m: m.moment.isoformat()):
    return [("user", "time", "text"), *((m.author, time(m), m.text) for m in messages)]


def json_lines(rows):
    return "".join(json.dumps(dict(zip(rows[0], row, strict=True))) + "\n" for row in rows[1:])


def parquet(rows):
    buffer = io.BytesIO()
    pq.write_table(pa.table({name: list(cells) for name, *cells in zip(*rows, strict=True)}), buffer)
    return buffer.getvalue()


def workbook(*sheets):
    book, buffer = Workbook(write_only=True), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


WRITERS = {
    "android": android,
    "ios": ios,
    "ios zip": lambda messages: zipped({"photo.jpg": b"\xff\xd8", "_chat.txt": ios(messages)}),
    "signal": signal,
    "telegram": telegram,
    "messenger": messenger,
    "encrypted messenger": encrypted_messenger,
    "x": tweets,
    "discord": discord,
    "old discord": old_discord,
    "sms": sms,
    "csv": lambda messages: delimited(table_rows(messages)),
    "gzip": lambda messages: gzip.compress(delimited(table_rows(messages)).encode()),
    "semicolons": lambda messages: "\ufeff" + delimited(table_rows(messages, lambda m: m.time), delimiter=";"),
    "tsv": lambda messages: delimited(table_rows(messages, lambda m: f"{m.moment:%d.%m.%Y %H:%M:%S}"), delimiter="\t"),
    "json lines": lambda messages: json_lines(table_rows(messages, lambda m: m.time * 1000)),
    "parquet": lambda messages: parquet(table_rows(messages, lambda m: m.moment.replace(tzinfo=UTC))),
    "xlsx": lambda messages: workbook(table_rows(messages, lambda m: m.moment)),
}
