"""Telegram Desktop's result.json, for one chat or for the whole account."""

import re
from array import array
from typing import Any

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers.file import File
from fedmoji.client.readers.json_stream import JsonStream, has_keys, json_stream
from fedmoji.client.readers.log import OWNER, Account, Kind, Log, Skip
from fedmoji.client.readers.names import author_name, is_me

# Each of these is another's text that the owner only passed on, or a bot's.
_PASSED_ON = {"forwarded_from", "forwarded_from_id", "saved_from", "via_bot"}
_DELETED_ACCOUNT = "Deleted Account"
# Exports before 2022 have no Unix times, and nor has an empty chat.
_OLDER = re.compile(
    r'"type"\s*:\s*"((personal|bot)_chat|saved_messages|p\w+_(group|supergroup|channel))"|"(from|actor)_id"\s*:\s*"(user|channel)\d'
)


def recognises(file: File) -> bool:
    keys = ("date_unixtime", "personal_information user_id", "about chats list", "about contacts list")
    return has_keys(file, "{", *keys) or (has_keys(file, "{", "messages id") and bool(_OLDER.search(file.opening)))


def read(file: File, options: ReadOptions, account: Account | None = None) -> Log:
    log = Log(file, options, "Telegram", Kind.CHAT)
    log.root, log.account = file.place[:-1], account
    log.attachments = {(*log.root, "files"), (*log.root, "chats")}
    with json_stream(file) as stream:
        _chat_or_account(stream, log, options.me)
    if log.account and log.shown:  # the chats stood before the page that says whose they are
        return read(file, options, log.account)
    if log.account:
        log.kind = Kind.ARCHIVE
        log.meet(OWNER)
    return log


def _chat_or_account(stream: JsonStream, log: Log, me: str | None) -> None:
    chat, first = "", len(log)
    for key in stream.fields("messages", "chats", "left_chats", "personal_information", "id"):
        if key == "messages":
            for line, message in stream.records():
                _message(message, line, log)
        elif key == "personal_information":
            log.account = _owner(stream.value(), me) or log.account
        elif key == "id":
            chat = str(stream.value())
        else:
            for _ in stream.fields("list"):
                for _ in stream.elements():
                    _chat_or_account(stream, log, me)
    if chat:
        log.key[first:] = array("q", (hash((chat, key)) for key in log.key[first:]))


def _owner(person: Any, me: str | None) -> Account | None:
    """A whole account says whose it is, so everyone else's messages are left out without `me`."""
    if not isinstance(person, dict) or not person.get("user_id"):
        return None
    first, last, handle = (str(person.get(key) or "") for key in ("first_name", "last_name", "username"))
    account = Account(_person(person["user_id"]), author_name(f"{first} {last}") or handle or _DELETED_ACCOUNT)
    return account if me is None or is_me(me, (account.name, account.id, first, handle, handle.lstrip("@"))) else None


def _message(message: dict[str, Any], line: int, log: Log) -> None:
    if message.get("type") == "service" or not (message.get("from_id") or message.get("from")):
        log.skip(Skip.SYSTEM)
        return
    name = author_name(str(message.get("from") or _DELETED_ACCOUNT))
    author = person = _person(message["from_id"]) if message.get("from_id") else name
    if log.account:
        if person != log.account.id:
            log.skip(Skip.OTHERS)
            return
        author = OWNER
    else:
        log.shown[author] = name

    text = _plain(message.get("text"))
    if not _PASSED_ON.isdisjoint(message):
        log.skip(Skip.FORWARDED, author)
    elif not text.strip() or message.get("media_type") == "sticker":
        log.skip(Skip.MEDIA, author)
    else:
        # `date` is on the clock of the computer that exported; older versions give nothing else.
        time = message.get("date_unixtime") or message.get("date")
        # The id outlasts an edit. Two people's exports may number their messages alike, hence the author.
        log.add(line, author, time, text, (person, str(time), str(message.get("id", text))))


def _person(written: object) -> str:
    """Older versions, and the account's own page, leave out the "user"."""
    return f"user{written}" if str(written).isdigit() else str(written)


def _plain(text: Any) -> str:
    """Formatted text is a list of strings and entities."""
    if isinstance(text, list):
        return "".join(map(_plain, text))
    if isinstance(text, dict):
        # The app fills in the name of whoever is mentioned, with any emoji in it.
        return "@name" if text.get("type") == "mention_name" else _plain(text.get("text"))
    return text if isinstance(text, str) else ""
