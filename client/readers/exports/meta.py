"""Messenger and Instagram: a message_N.json for each part of a chat, or one file for an end-to-end encrypted chat."""

from typing import Any
from unicodedata import normalize

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers.exports.meta_notices import STOPS, Message, mark_edits, mark_reactions, worded
from fedmoji.client.readers.file import File
from fedmoji.client.readers.json_stream import values
from fedmoji.client.readers.log import Kind, Log, Skip
from fedmoji.client.readers.names import author_name

_EVENTS = ("Call", "Subscribe", "Unsubscribe", "admin")


def recognises(file: File) -> bool:
    keys = ("messages sender_name timestamp_ms", "messages senderName timestamp", "participants messages sender_name")
    return file.has_keys("{", *keys, "participants thread_path", "participants threadName")


def read(file: File, options: ReadOptions) -> Log:
    log = Log(file, options, "Messenger or Instagram", Kind.CHAT)
    log.root = file.place[:-1]
    log.attach("files", "media")
    messages, reactions = list[Message](), []
    for path, line, value in values(file, ".messages.*", ".participants", ".thread_path"):
        if path == ".thread_path":
            log.chat = str(value).rpartition("_")[2]  # the rest changes with the chat's name
        elif path == ".participants":
            for name in filter(None, (_name(each.get("name")) for each in _objects(value))):
                log.meet(name)
        elif value.get("type") in _EVENTS or "call_duration" in value or not (message := _message(value, line)).author:
            log.skip(Skip.SYSTEM)
        else:
            for each in _objects(value["reactions"]) if "reactions" in value else ():
                actor, emoji = _name(each.get("actor")), _text(each.get("reaction"))
                reactions.append((len(messages), actor, emoji, each.get("timestamp")))
            messages.append(message)
    mark_reactions(messages, reactions)
    mark_edits(messages)
    for message in messages:
        identity = (str(message.time), message.text)
        log.add(message.line, message.author, message.time, message.skip or message.text, identity)
    return log


def _message(record: dict[str, Any], line: int) -> Message:
    author = _name(record.get("sender_name", record.get("senderName")))
    time, text = record.get("timestamp_ms", record.get("timestamp")), _text(record.get("content", record.get("text")))
    # In any language, Instagram gives a shared post a sentence such as "You sent an attachment." as its text.
    is_post = isinstance(share := record.get("share"), dict) and "original_content_owner" in share
    if record.get("is_unsent") or record.get("isUnsent"):
        skip: Skip | None = Skip.DELETED
    elif not text.strip() or "sticker" in record or (is_post and text.rstrip().endswith(STOPS)):
        skip = Skip.MEDIA
    else:
        skip = worded(text, author)
    return Message(line, author, time, text, skip, "is_unsent_image_by_messenger_kid_parent" in record)


def _objects(value: object) -> list[dict[str, Any]]:
    """An encrypted chat lists its people by their bare names."""
    return [each if isinstance(each, dict) else {"name": each} for each in value] if isinstance(value, list) else []


def _name(written: object) -> str:
    return author_name(_text(written))


def _text(written: object) -> str:
    """The usual export writes each byte of UTF-8 as a character of its own."""
    try:
        return normalize("NFC", written).encode("latin-1").decode() if isinstance(written, str) else ""
    except UnicodeError:
        return str(written)
