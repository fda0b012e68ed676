"""The XML file of SMS Backup & Restore. The owner's messages are the sent ones."""

import re
from collections.abc import Iterator
from functools import lru_cache
from xml.parsers import expat

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers import limits
from fedmoji.client.readers.escapes import REFERENCES, from_softbank, unescaped
from fedmoji.client.readers.exports.sms_reactions import COMPARED, reacts_to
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
    parser = expat.ParserCreate("UTF-8")
    open_tags: list[dict[str, str]] = []
    parts: list[str] = []
    # What a reaction quotes may stand anywhere in the file, so those in doubt wait for its end.
    starts: set[int] = set()
    doubtful: list[tuple[list[str], frozenset[str], str | None, str, int]] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        open_tags.append(attributes)
        if len(open_tags) > limits.NESTING:
            raise file.too_deep(parser.CurrentLineNumber)
        if tag == "part" and attributes.get("ct", "").startswith("text/plain"):
            parts.append(_present(attributes.get("text")))

    def end(tag: str) -> None:
        attributes = open_tags.pop()
        if tag in ("sms", "mms"):
            text = _present(attributes.get("body")) if tag == "sms" else "\n".join(parts)
            if len(text) > limits.LINE:
                raise file.too_long(parser.CurrentLineNumber, "message")
            parts.clear()
            chat, box = _chat(attributes.get("address", "")), attributes.get("msg_box", attributes.get("type"))
            starts.add(hash((chat, text.strip()[:COMPARED])))
            if box != _SENT:
                log.skip(Skip.OTHERS if box == _RECEIVED else Skip.DRAFT)
            elif not text.strip():
                log.skip(Skip.MEDIA)
            elif (quoted := reacts_to(text)) is True:
                log.skip(Skip.REACTION)
            elif quoted:
                doubtful.append((quoted, chat, attributes.get("date"), text, parser.CurrentLineNumber))
            else:
                add(chat, attributes.get("date"), text, parser.CurrentLineNumber)

    def add(chat: frozenset[str], time: str | None, text: str, line: int) -> None:
        log.add(line, OWNER, time, from_softbank(text), (time, chat, text))

    def refuse_entities(*_: object) -> None:
        raise file.error(
            "declares a document type or XML entities, which are never expanded; give the backup as the app wrote it",
            parser.CurrentLineNumber,
        )

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.StartDoctypeDeclHandler = refuse_entities
    try:
        for chunk in _well_formed(file):
            parser.Parse(chunk)
        parser.Parse("", True)
    except expat.ExpatError as error:
        raise file.error("the XML is damaged or cut short; make the backup again", error.lineno) from None
    if starts:
        log.meet(OWNER)
    for quoted, chat, time, text, line in doubtful:
        if any(hash((chat, each)) in starts for each in quoted):
            log.skip(Skip.REACTION)
        else:
            add(chat, time, text, line)
    return log


@lru_cache(maxsize=4096)
def _chat(address: str) -> frozenset[str]:
    """Phones write one number with and without its prefix, and those of a group in any order."""
    return frozenset(re.sub(r"\D", "", number)[-7:] for number in address.split("~"))


def _present(value: str | None) -> str:
    return "" if value in (None, "null") else str(value)


def _well_formed(file: File) -> Iterator[str]:
    """Whole tags at a time, without the pictures and videos, whose size has no limit."""
    pending, line = "", 1
    with file.text() as text:
        while more := text.read(_CHUNK):
            pending = _MEDIA_DATA.sub(_line_breaks_only, pending + more)
            cut = max(pending.rfind("<"), 0)
            chunk, pending = pending[:cut], pending[cut:]
            line += chunk.count("\n")
            if len(pending) > limits.LINE:
                raise file.too_long(line, "tag")
            yield _repaired(chunk)
    yield _repaired(pending)


def _line_breaks_only(media: re.Match[str]) -> str:
    return 'data="' + "\n" * media[0].count("\n")


def _repaired(xml: str) -> str:
    return _FORBIDDEN.sub(" ", REFERENCES.sub(lambda run: unescaped(run).translate(_STILL_ESCAPED), xml))
