"""One channel or direct chat of Discord, as the program DiscordChatExporter writes it in JSON."""

import re
from typing import Any
from unicodedata import normalize

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers.file import File
from fedmoji.client.readers.json_stream import values
from fedmoji.client.readers.log import Kind, Log, Skip
from fedmoji.client.readers.names import author_name, is_me

_CHANNEL = re.compile(r"(?<!\S)#(?![\ufe0f\u20e3])\S+")


def recognises(file: File) -> bool:
    return file.has_keys("{", "guild channel messages", "messages timestampEdited author")


def read(file: File, options: ReadOptions) -> Log:
    log = Log(file, options, "DiscordChatExporter", Kind.CHAT)
    log.attach(*(f"{name}_Files" for name in file.place[-1:]))
    for _, line, message in values(file, ".messages.*"):
        kind, person = message.get("type"), message.get("author")
        if not isinstance(kind, str) or not isinstance(person, dict):
            raise file.error("a message has no type or no author; export the chat again, as JSON", line)
        if person.get("isBot") or normalize("NFKC", kind).strip(" .").lower() not in ("default", "reply"):
            log.skip(Skip.SYSTEM)
            continue
        author, name, nickname = f"discord{person.get('id')}", str(person.get("name")), str(person.get("nickname"))
        log.shown[author] = author_name(nickname if is_me(options.me or "", [nickname]) else name)
        text = Skip.FORWARDED if message.get("forwardedMessage") else _without_names(message)
        log.add(line, author, message.get("timestamp"), text, str(message.get("id", text)))
    return log


def _without_names(message: dict[str, Any]) -> str:
    """The program fills in the name of each person and channel that is mentioned, with any emoji in it."""
    text, mentions = str(message.get("content") or ""), message.get("mentions")
    for person in mentions[:100] if isinstance(mentions, list) else ():
        if isinstance(person, dict):
            text = text.replace(f"@{person.get('nickname') or person.get('name')}", "@")
    return _CHANNEL.sub("#", text)
