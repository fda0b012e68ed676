"""The XML file of SMS Backup & Restore. The owner's messages are the sent ones."""

import re
from collections.abc import Iterator
from xml.parsers import expat

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers import limits
from fedmoji.client.readers.escapes import REFERENCES, unescaped
from fedmoji.client.readers.file import File
from fedmoji.client.readers.log import OWNER, Kind, Log, Skip

_CHUNK = 1 << 20
_RECEIVED, _SENT = "1", "2"
_MEDIA_DATA = re.compile(r'data="(?:[A-Za-z0-9+/=\s]++|&#1[03];)++(?="|&?#?1?[03]?\Z)')
# The app writes an emoji as references to its two UTF-16 units, and copies control characters. XML allows neither.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# Between an iPhone and Android, a reaction travels as a text that quotes the message.
_REACTION = re.compile(
    r"((Liked|Loved|Disliked|Laughed at|Emphasi[sz]ed|Questioned|Removed (an? [\w ]{1,20}|\S{1,15}) from"
    r"|Reacted (with a sticker|\S{1,15}) to) ([“\"].*[”\"]|an? (image|movie|attachment|photo|video))"
    r"|\u200a?\u200b\S{1,15}\u200b.*[“\"„«].*|[^\w\s]\S{0,14} to [“\"].*[”\"])[\s\u200b]*",
    re.DOTALL,
)


def recognises(file: File) -> bool:
    return file.opening.startswith("<") and bool(re.search(r"<(!DOCTYPE )?(smses|allsms)\b", file.opening))


def read(file: File, options: ReadOptions) -> Log:
    log = Log(file, options, "SMS Backup & Restore", Kind.ARCHIVE)
    parser = expat.ParserCreate("UTF-8")
    open_tags: list[dict[str, str]] = []
    parts: list[str] = []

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
            _message(attributes, text, parser.CurrentLineNumber, log)
            parts.clear()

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
    return log


def _message(attributes: dict[str, str], text: str, line: int, log: Log) -> None:
    box = attributes.get("msg_box", attributes.get("type"))
    log.meet(OWNER)
    if box != _SENT:
        log.skip(Skip.OTHERS if box == _RECEIVED else Skip.DRAFT)
    elif not text.strip():
        log.skip(Skip.MEDIA)
    elif _REACTION.fullmatch(text):
        log.skip(Skip.REACTION)
    else:
        log.times.add(attributes.get("date"), line)
        # Phones write one number with and without its prefix.
        log.add(OWNER, text, (attributes.get("date"), re.sub(r"\D", "", attributes.get("address", ""))[-7:], text))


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
    return _FORBIDDEN.sub(" ", REFERENCES.sub(_characters, xml))


def _characters(references: re.Match[str]) -> str:
    text = unescaped(references)
    return "".join(f"&#{ord(character)};" if character in "<>&\"'\r\n" else character for character in text)
