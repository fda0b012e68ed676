"""The XML file of SMS Backup & Restore. The owner's messages are the sent ones."""

import re
from collections.abc import Iterator
from functools import lru_cache
from xml.parsers import expat

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers import limits
from fedmoji.client.readers.escapes import REFERENCES, from_softbank, unescaped
from fedmoji.client.readers.exports.sms_reactions import is_reaction, quotable
from fedmoji.client.readers.file import File
from fedmoji.client.readers.log import OWNER, Kind, Log, Skip

_CHUNK = 1 << 20
_RECEIVED, _SENT = "1", "2"
_MEDIA_DATA = re.compile(r'data="(?:[A-Za-z0-9+/=\s]++|&#1[03];)++(?="|&?#?1?[03]?\Z)')
# The app writes an emoji as references to its two UTF-16 units, and copies control characters. XML allows neither.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_STILL_ESCAPED = {code: f"&#{code};" for code in b"<>&\"'\r\n"}


def recognises(file: File) -> bool:
    return file.opening.startswith("<") and bool(re.search(r"<(!DOCTYPE )?(smses|allsms)\b", file.opening))


def read(file: File, options: ReadOptions) -> Log:
    log = Log(file, options, "SMS Backup & Restore", Kind.ARCHIVE)
    # What a reaction quotes may stand anywhere in the file, so the sent messages wait for its end.
    sent, quotes = [], set[int]()
    for line, message, text in _messages(file):
        if len(text) > limits.LINE:
            raise file.too_long(line, "message")
        chat, box = _chat(message.get("address", "")), message.get("msg_box", message.get("type"))
        whole, start = quotable(text)
        quotes |= {hash((chat, whole)), hash((chat, start))}
        if box == _SENT:
            sent.append((line, chat, message.get("date"), text))
        else:
            log.skip(Skip.OTHERS if box == _RECEIVED else Skip.DRAFT, OWNER)
    for line, chat, time, text in sent:
        typed = Skip.REACTION if is_reaction(text, chat, quotes) else from_softbank(text)
        log.add(line, OWNER, time, typed, (time, chat, text))
        log.chat_ends.append((len(log), _named(chat)))
    return log


def _messages(file: File) -> Iterator[tuple[int, dict[str, str], str]]:
    """The line, the attributes and the text of each."""
    parser = expat.ParserCreate("UTF-8")
    open_tags, parts, found = [], [], []

    def start(tag: str, attributes: dict[str, str]) -> None:
        open_tags.append(attributes)
        if len(open_tags) > limits.NESTING:
            raise file.too_deep(parser.CurrentLineNumber)
        if tag == "sms" or (tag == "part" and attributes.get("ct", "").startswith("text/plain")):
            parts.append(attributes.get("body" if tag == "sms" else "text", "null"))

    def end(tag: str) -> None:
        attributes = open_tags.pop()
        if tag in ("sms", "mms"):
            found.append((parser.CurrentLineNumber, attributes, "\n".join(part for part in parts if part != "null")))
            parts.clear()

    def refuse(*_: object) -> None:
        problem = "declares a document type or XML entities, which are never expanded"
        raise file.error(f"{problem}; give the backup as the app wrote it", parser.CurrentLineNumber)

    parser.StartElementHandler, parser.EndElementHandler, parser.StartDoctypeDeclHandler = start, end, refuse
    for chunk, is_last in _whole_tags(file):
        xml = _FORBIDDEN.sub(" ", REFERENCES.sub(lambda run: unescaped(run).translate(_STILL_ESCAPED), chunk))
        try:
            parser.Parse(xml, is_last)
        except expat.ExpatError as error:
            raise file.error("the XML is damaged or cut short; make the backup again", error.lineno) from None
        yield from found
        found.clear()


@lru_cache(maxsize=4096)
def _chat(address: str) -> frozenset[str]:
    """Phones write one number with and without its prefix, and those of a group in any order."""
    return frozenset(re.sub(r"\D", "", number)[-7:] for number in address.split("~"))


@lru_cache(maxsize=4096)
def _named(chat: frozenset[str]) -> str:
    return ", ".join(f"…{number}" for number in sorted(chat))


def _whole_tags(file: File) -> Iterator[tuple[str, bool]]:
    """Without the pictures and videos, whose size has no limit."""
    pending, line = "", 1
    with file.text() as text:
        while more := text.read(_CHUNK):
            pending = _MEDIA_DATA.sub(lambda media: 'data="' + "\n" * media[0].count("\n"), pending + more)
            cut = max(pending.rfind("<"), 0)
            chunk, pending = pending[:cut], pending[cut:]
            line += chunk.count("\n")
            if len(pending) > limits.LINE:
                raise file.too_long(line, "tag")
            yield chunk, False
    yield pending, True
