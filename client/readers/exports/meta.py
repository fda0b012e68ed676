"""Messenger and Instagram: a message_N.json for each part of a chat, or one file for an end-to-end encrypted chat."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Any, NamedTuple
from unicodedata import normalize

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers.exports.wordings import WHO, notice, plain, wording
from fedmoji.client.readers.file import File
from fedmoji.client.readers.json_stream import has_keys, json_stream
from fedmoji.client.readers.log import Kind, Log, Skip
from fedmoji.client.readers.names import author_name

# Meta writes these as if the sender had typed them.
_WORDED = (
    (Skip.REACTION, "reaction"),
    (Skip.MEDIA, "meta_media"),
    (Skip.DELETED, "meta_deleted"),
    (Skip.SYSTEM, "meta_system"),
)
_YOU = ("you", "du", "vous", "você", "tu", "bạn", "вы", "anda")
_EVENTS = ("Call", "Subscribe", "Unsubscribe", "admin")
_REMARK = re.compile(r" ?[(（]([^()]{2,20})[)）]$")
_EDITABLE_MS = 16 * 60_000  # the apps allow a quarter of an hour
_NEARBY, _COMPARED = 20, 100  # messages on either side, and characters of each


class _Typed(NamedTuple):
    line: int
    author: str
    time: Any
    text: str
    is_edit: bool


def recognises(file: File) -> bool:
    keys = ("messages sender_name timestamp_ms", "messages senderName timestamp", "participants messages sender_name")
    return has_keys(file, "{", *keys, "participants thread_path", "participants threadName")


def read(file: File, options: ReadOptions) -> Log:
    log = Log(file, options, "Messenger or Instagram", Kind.CHAT)
    log.root = file.place[:-1]
    log.attachments = {(*log.root, "files"), (*log.root, "media")}
    messages: list[_Typed] = []
    with json_stream(file) as stream:
        for key in stream.fields("messages", "participants", "thread_path"):
            if key == "messages":
                messages += filter(None, (_typed(message, line, log) for line, message in stream.records()))
            elif key == "thread_path":
                log.chat = str(stream.value()).rpartition("_")[2]  # the rest changes with the chat's name
            elif isinstance(participants := stream.value(), list):
                for person in participants:
                    if name := author_name(_repaired(person.get("name") if isinstance(person, dict) else person)):
                        log.meet(name)
    replaced = _replaced(messages)
    for at, (line, author, time, text, _) in enumerate(messages):
        if at in replaced:
            log.skip(Skip.EDITED, author)
        else:
            log.add(line, author, time, text, (str(time), text))
    return log


def _typed(message: dict[str, Any], line: int, log: Log) -> _Typed | None:
    author = author_name(_repaired(message.get("sender_name", message.get("senderName"))))
    text = written = _repaired(message.get("content", message.get("text"))).strip()
    if (
        text.endswith((")", "）"))
        and (remark := _REMARK.search(text))
        and wording("meta_edited").fullmatch(plain(remark[1]))
    ):
        text = text[: remark.start()]
    if not author or message.get("type") in _EVENTS or "call_duration" in message:
        log.skip(Skip.SYSTEM)
    elif message.get("is_unsent") or message.get("isUnsent"):
        log.skip(Skip.DELETED, author)
    elif not text or "sticker" in message or _is_shared_post(message, text):
        log.skip(Skip.MEDIA, author)
    elif reason := _notice(text, author):
        log.skip(reason, author)
    else:
        return _Typed(line, author, message.get("timestamp_ms", message.get("timestamp")), text, text != written)
    return None


def _replaced(messages: list[_Typed]) -> set[int]:
    """Each version of an edited message stands by itself, and nothing but its likeness links it to the next."""
    replaced: set[int] = set()
    edits = [at for at, message in enumerate(messages) if message.is_edit and isinstance(message.time, int)]
    for at in sorted(edits, key=lambda at: messages[at].time):
        edit = messages[at]
        earlier = [
            (SequenceMatcher(None, each.text[:_COMPARED], edit.text[:_COMPARED]).ratio(), each.time, other)
            for other, each in enumerate(messages[max(at - _NEARBY, 0) : at + _NEARBY], max(at - _NEARBY, 0))
            if each.author == edit.author and other not in replaced and isinstance(each.time, int)
            if 0 < edit.time - each.time <= _EDITABLE_MS
        ]
        if earlier and max(earlier)[0] >= 0.5:
            replaced.add(max(earlier)[2])
    return replaced


def _is_shared_post(message: dict[str, Any], text: str) -> bool:
    """In any language, Instagram gives a shared post a sentence such as "You sent an attachment." as its text."""
    share = message.get("share")
    return isinstance(share, dict) and "original_content_owner" in share and text.endswith((".", "。", "।"))


def _repaired(text: object) -> str:
    """The usual export writes each byte of UTF-8 as a character of its own."""
    if not isinstance(text, str):
        return ""
    try:
        return normalize("NFC", text).encode("latin-1").decode()
    except UnicodeError:
        return text


def _notice(written: str, author: str) -> Skip | None:
    text, subjects = plain(written), _subjects(author)
    if text.startswith(subjects):
        subject = next(filter(text.startswith, subjects))
        # Meta ends its sentences with a full stop, and "you left the group 😢" is typed.
        if written.endswith(".") or subject.strip() not in _YOU or "react" in text or "emoji" in text:
            text = WHO + text.removeprefix(subject)
    return notice(text, _WORDED)


@lru_cache(maxsize=4096)
def _subjects(author: str) -> tuple[str, ...]:
    return tuple(f"{who} ".lower() for who in (author, author.split()[0], *_YOU))
