"""Telegram Desktop's result.json, for one chat or for the whole account."""

from array import array
from typing import Any

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers.file import File
from fedmoji.client.readers.json_stream import values
from fedmoji.client.readers.log import OWNER, Account, Kind, Log, Skip
from fedmoji.client.readers.names import author_name, is_me
from fedmoji.client.readers.patterns import pattern

_CHATS = ("", ".chats.list.*", ".left_chats.list.*")
_PATHS = (".personal_information", *(chat + part for chat in _CHATS for part in (".id", ".name", ".messages.*", "}")))
# Each of these is another's text that the owner only passed on, or a bot's.
_PASSED_ON = {"forwarded_from", "forwarded_from_id", "saved_from", "via_bot"}
_DELETED_ACCOUNT = "Deleted Account"


def recognises(file: File) -> bool:
    keys = ("date_unixtime", "personal_information user_id", "about chats list", "about contacts list")
    is_older = file.has_keys("{", "messages id") and pattern("older_telegram").search(file.opening)
    return bool(is_older) or file.has_keys("{", *keys)


def read(file: File, options: ReadOptions, account: Account | None = None) -> Log:
    log = Log(file, options, "Telegram", Kind.ARCHIVE if account else Kind.CHAT)
    log.root, log.account = file.place[:-1], account
    log.attach("files", "chats")
    chat, name, first = "", "", 0
    for path, line, value in values(file, *_PATHS):
        if path.endswith("*"):
            _message(value, line, log)
        elif path.endswith(".id"):
            chat = str(value)
        elif path.endswith(".name"):
            name = author_name(str(value or ""))
        elif path.endswith("}"):
            log.key[first:] = array("q", (hash((chat, key)) for key in log.key[first:]))
            log.chat_ends.append((len(log), name or f"chat {chat}"))
            name, first = "", len(log)
        elif not account and (owner := _owner(value, options.me)):
            return read(file, options, owner)  # again, since chats may stand before the page that says whose they are
    if account:
        log.meet(OWNER)
    return log


def _owner(person: Any, me: str | None) -> Account | None:
    """A whole account says whose it is, so everyone else's messages are left out without `me`."""
    if not isinstance(person, dict) or not person.get("user_id"):
        return None
    first, last, handle = (str(person.get(key) or "") for key in ("first_name", "last_name", "username"))
    account = Account(_person(person["user_id"]), author_name(f"{first} {last}") or handle or _DELETED_ACCOUNT)
    return account if me is None or is_me(me, (account.name, account.id, first, handle, handle.lstrip("@"))) else None


def _message(message: dict[str, Any], line: int, log: Log) -> None:
    name = author_name(str(message.get("from") or _DELETED_ACCOUNT))
    person = _person(message["from_id"]) if message.get("from_id") else name
    if message.get("type") == "service" or not (message.get("from_id") or message.get("from")):
        log.skip(Skip.SYSTEM)
    elif log.account and person != log.account.id:
        log.skip(Skip.OTHERS)
    else:
        log.shown[person] = name
        text = "" if message.get("media_type") == "sticker" else _plain(message.get("text"))
        # `date` is on the clock of the computer that exported; older versions give nothing else.
        time = message.get("date_unixtime") or message.get("date")
        # The id outlasts an edit. Two people's exports may number their messages alike, hence the author.
        identity = (person, str(time), str(message.get("id", text)))
        text = text if _PASSED_ON.isdisjoint(message) else Skip.FORWARDED
        log.add(line, OWNER if log.account else person, time, text, identity)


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
