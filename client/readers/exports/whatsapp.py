"""WhatsApp's "Export chat": a line for each message, starting with the time as the phone's locale writes it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers import limits
from fedmoji.client.readers.escapes import from_softbank
from fedmoji.client.readers.exports.whatsapp_notices import LRM, RLM, typed
from fedmoji.client.readers.exports.wordings import wording
from fedmoji.client.readers.file import File
from fedmoji.client.readers.log import Kind, Log, Skip
from fedmoji.client.readers.names import author_name, is_me
from fedmoji.client.readers.spelling import Day, Unreadable, spelled

# Each has the marks before the stamp, and the stamp: four numbers or more, two of which are a clock.
_MARKS = "([\ufeff\u200e\u200f\u202a-\u202e]*+)"
_STAMP = re.compile(r"(?=(?:\D*+\d++){4}).*\d(?:[:：.時时点시]| ?h) ?\d")
_IOS = re.compile(rf"{_MARKS}\[([^\[\]]{{8,70}})\][\u200e\u200f]?\s")
_IOS_DASHED = re.compile(f"{_IOS.pattern}- ")
_ANDROID = re.compile(rf"{_MARKS}([^\[\]]{{8,70}}?)\s[\u200e\u200f]?[-–]\s")
_IOS_BEFORE_2018 = re.compile(rf"{_MARKS}([^\[\]]{{8,70}}?):\s")
# The desktop app puts a dash before a system line.
_AUTHOR = re.compile(r"(?!- )(.{1,100}?)(?::\s|:$|：)")
_QUOTES = re.compile('["“”„«»「」]')
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")
_ENCRYPTED_RIGHT_TO_LEFT = re.compile(f"{RLM}.*(מוצפנ|مشفر|رمزگذاری|اینکرپ)")
_PROGRAMS_LOG = re.compile(r"\d:\d\d:\d\d[.,]\d{3}|[\s.\[](INFO|DEBUG|WARN|WARNING|ERROR|NOTICE|TRACE)\b")
_LINES_ABOVE = 30


@dataclass(slots=True)
class _Entry:
    line: int
    day: Day
    seconds: int
    start: re.Match[str]
    author: str | None
    lines: list[str]


def recognises(file: File) -> bool:
    return _layout(file) is not None


def read(file: File, options: ReadOptions) -> Log:
    log = Log(file, options, "WhatsApp", Kind.CHAT)
    log.in_order = log.keys_need_time = True
    layout = _layout(file) or _ANDROID
    is_ios = layout is not _ANDROID
    right_to_left = bool(_ENCRYPTED_RIGHT_TO_LEFT.search(file.opening.partition("\n")[0]))
    said: dict[str, set[int]] = defaultdict(set)
    for entry in _entries(file, layout, options.me, log):
        author, text, attached = entry.author, from_softbank("\n".join(entry.lines)), None
        if author:
            attaches = is_ios and entry.start[1].endswith((LRM, RLM))
            marks = (LRM, RLM) if right_to_left or attaches or RLM in entry.start[2] else (LRM,)
            writer = author if author in log.authors or author == options.me else None
            text, attached = typed(text, marks if is_ios else (), attaches, writer)
        if attached:
            log.attachments.add((*file.place[:-1], attached))
        if author and not isinstance(text, Skip):
            log.add(entry.line, author, (entry.day, 1000 * entry.seconds), text, text)
            if _is_sentence(author):
                said[author].add(hash(text))
        else:
            log.times.note(entry.day, entry.line)
            # On iOS, a group's title is the author of its system lines.
            reason = Skip(text) if author else Skip.SYSTEM
            log.skip(reason, None if reason is Skip.SYSTEM else author)
    # "Mara added you to a group in the community: Cycling" looks like a writer, but one who says only one thing.
    log.nobodies = {name for name, texts in said.items() if len(texts) == 1 and not is_me(options.me or "", [name])}
    return log


def _layout(file: File) -> re.Pattern[str] | None:
    """A few lines may stand above the first message, but not the header of a table."""
    lines = file.opening.splitlines()
    for index, line in enumerate(lines[:_LINES_ABOVE]):
        for layout in (_IOS, _IOS_DASHED, _ANDROID, _IOS_BEFORE_2018):
            if (start := _start(layout, line)) and _is_chat(layout, lines[index:], 1 if _is_readable(start[2]) else 2):
                return layout
        separators = len(re.findall("[,;\t|]", line))
        is_prose = len(line.split()) > 3 * separators + 3
        if line.startswith(("{", "[", "<", "window.")) or (separators > 1 and not is_prose):
            break
    return None


def _is_chat(layout: re.Pattern[str], lines: list[str], enough: int) -> bool:
    """Whether enough lines have an author, and those are not the levels of a program's log."""
    heads = (
        line[: author.end()]
        for line in lines
        if (start := _start(layout, line)) and (author := _AUTHOR.match(line, start.end()))
    )
    first = list(islice(heads, 5))
    return len(first) >= enough and not all(map(_PROGRAMS_LOG.search, first))


def _start(layout: re.Pattern[str], line: str) -> re.Match[str] | None:
    start = layout.match(line)
    return start if start and _STAMP.match(start[2]) else None


def _is_readable(stamp: str) -> bool:
    try:
        spelled(stamp)
    except Unreadable:
        return False
    return True


def _entries(file: File, layout: re.Pattern[str], me: str | None, log: Log) -> Iterator[_Entry]:
    entry: _Entry | None = None
    shape, length, uses_crlf, after_bare_lf = None, 0, False, False
    for number, line in enumerate(file.lines(), 1):
        content, follows = line.rstrip("\r\n"), None
        if start := _start(layout, content):
            author, text = _split_author(content[start.end() :], me)
            # Someone may type a line such as "23/08/2024 18:00 - dinner", but rarely just as the phone does.
            shape = shape or _shape(start[2])
            is_known = author in log.authors or entry is None or (author is not None and author == entry.author)
            if is_known or _shape(start[2]) == shape:
                try:
                    follows = _Entry(number, *spelled(start[2]), start, author, [text])
                except Unreadable as problem:
                    if author or entry is None:
                        raise file.error(
                            f"{problem}; set the phone to another language or calendar, and export again", number
                        ) from None
        # iOS ends a message with CRLF and a line inside one with LF, so this is a line pasted from a chat.
        if follows and entry and after_bare_lf and _is_earlier(follows, entry):
            follows = None
        if follows:
            if entry:
                yield entry
            entry, length = follows, 0
        elif entry:
            entry.lines.append(content)
        length += len(line)
        if length > limits.LINE:
            raise file.too_long(entry.line if entry else number, "message")
        uses_crlf = uses_crlf or (layout is _IOS and line.endswith("\r\n"))
        after_bare_lf = uses_crlf and not line.endswith("\r\n")
    if entry:
        yield entry


def _split_author(rest: str, me: str | None) -> tuple[str | None, str]:
    if me and rest.startswith(f"{me}: "):
        return author_name(me), rest[len(me) + 2 :]
    named = _AUTHOR.match(rest)
    if not named:
        return None, rest
    author, opens_quote = _author(named[1])
    # The colon of a system line is in a quoted group name or description, whose quote closes after it.
    if opens_quote and (len(_QUOTES.findall(rest)) % 2 == 0 or _is_sentence(named[1])):
        return None, rest
    return author, rest[named.end() :]


@lru_cache(maxsize=4096)
def _author(written: str) -> tuple[str | None, bool]:
    """The name, and whether it could be some words and then the start of a quote, which an inch sign is not."""
    quotes = list(_QUOTES.finditer(written))
    before = written[: quotes[-1].start()] if len(quotes) % 2 else ""
    opens_quote = (before.endswith(" ") and len(before.split()) > 1) or len(_UNSPACED.findall(before)) > 3
    return None if wording("whatsapp_event").search(written) else author_name(written) or None, opens_quote


@lru_cache(maxsize=4096)
def _is_sentence(name: str) -> bool:
    # In a script without spaces, a word is about two characters.
    words = sum(word[0].isalpha() and not word[0].isupper() for word in name.split()) + len(_UNSPACED.findall(name)) / 2
    return words >= (3 if wording("community").search(name.lower()) else 6)


def _shape(stamp: str) -> tuple[str, bool]:
    return "".join(re.findall(r"\d+(\D)", stamp)[:1]), "," in stamp or "،" in stamp


def _is_earlier(one: _Entry, other: _Entry) -> bool:
    """Under every order of day and month that both dates allow."""
    dates = dict(other.day.readings)
    earlier = [
        (date, one.seconds) < (dates[order], other.seconds)
        for order, date in one.day.readings
        if order in dates and (order != "ymd" or one.day.fixed)
    ]
    return bool(earlier) and all(earlier)
