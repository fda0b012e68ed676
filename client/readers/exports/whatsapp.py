"""WhatsApp's "Export chat": a line for each message, starting with the time as the phone's locale writes it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers import limits
from fedmoji.client.readers.exports.whatsapp_notices import typed
from fedmoji.client.readers.file import File
from fedmoji.client.readers.log import Kind, Log, Skip
from fedmoji.client.readers.names import author_name
from fedmoji.client.readers.spelling import Day, Unreadable, spelled

_START = "([\ufeff\u200e\u200f\u202a-\u202e]*+)"
_IOS = re.compile(rf"{_START}\[([^\[\]]{{8,70}})\][\u200e\u200f]?\s(?:- )?")
_ANDROID = re.compile(rf"{_START}([^\[\]]{{8,70}}?)\s[\u200e\u200f]?[-–]\s")
_IOS_BEFORE_2018 = re.compile(rf"{_START}([^\[\]]{{8,70}}?):\s")
_LAYOUTS = (_IOS, _ANDROID, _IOS_BEFORE_2018)
_STAMP = re.compile(r"(?=(?:\D*+\d++){4}).*\d(?:[:：.時时点시]| ?h) ?\d")
_AUTHOR = re.compile(r"(.{1,100}?)(?::\s|:$|：)")
_QUOTES = re.compile('["“”„«»「」]')
_EVENT = re.compile(r"\b(changed (the|this|their|to)|created (the )?(group|community)|pinned a|turned o(n|ff))\b")
_LINES_TO_RECOGNISE = 30


@dataclass(slots=True)
class _Entry:
    line: int
    day: Day
    seconds: int
    marked: bool
    author: str | None
    lines: list[str]


def recognises(file: File) -> bool:
    return _layout(file) is not None


def read(file: File, options: ReadOptions) -> Log:
    log = Log(file, options, "WhatsApp", Kind.CHAT)
    log.in_order = log.keys_need_time = True
    for entry in _entries(file, options.me, log):
        text, attached = typed("\n".join(entry.lines), entry.marked) if entry.author else (Skip.SYSTEM, None)
        if attached:
            log.attachments.add((*file.place[:-1], attached))
        if entry.author and not isinstance(text, Skip):
            log.times.add_parsed(entry.day, 1000 * entry.seconds, entry.line)
            log.add(entry.author, text, text)
        else:
            log.times.note(entry.day, entry.line)
            # On iOS, a group's title is the author of its system lines.
            log.skip(Skip(text), None if text is Skip.SYSTEM else entry.author)
    return log


def _layout(file: File) -> re.Pattern[str] | None:
    """A few lines may stand above the first message, but not the header of a table."""
    lines = file.opening.splitlines()[:_LINES_TO_RECOGNISE]
    for index, line in enumerate(lines):
        starts = [(layout, start) for layout in _LAYOUTS if (start := _start(layout, line))]
        for layout, start in starts:
            if _is_readable(start[2]) and (len(lines) == 1 or _has_authors(layout, lines[index:], 1)):
                return layout
        for layout, _ in starts:
            if _has_authors(layout, lines[index:], 2):
                return layout
        if line.startswith(("{", "[", "<", "window.")) or len(re.findall("[,;\t|]", line)) > 1:
            break
    return None


def _has_authors(layout: re.Pattern[str], lines: list[str], enough: int) -> bool:
    starts = [(line, start) for line in lines if (start := _start(layout, line))]
    return len(starts) > 2 or sum(bool(_AUTHOR.match(line, start.end())) for line, start in starts) >= enough


def _start(layout: re.Pattern[str], line: str) -> re.Match[str] | None:
    start = layout.match(line)
    return start if start and _STAMP.match(start[2]) else None


def _is_readable(stamp: str) -> bool:
    try:
        spelled(stamp)
    except Unreadable:
        return False
    return True


def _entries(file: File, me: str | None, log: Log) -> Iterator[_Entry]:
    layout = _layout(file) or _ANDROID
    my_prefix = f"{me}: " if me and ": " in me else None
    entry: _Entry | None = None
    shape, length, uses_crlf, after_bare_lf = None, 0, False, False
    for number, line in enumerate(file.lines(), 1):
        content, follows = line.rstrip("\r\n"), None
        if start := _start(layout, content):
            author, text = _split_author(content[start.end() :], my_prefix)
            # Someone may type a line such as "23/08/2024 18:00 - dinner", but rarely just as the phone does.
            shape = shape or _shape(start[2])
            is_known = author in log.authors or entry is None or (author is not None and author == entry.author)
            if is_known or _shape(start[2]) == shape:
                marked = layout is _IOS and "\u200e" in start[1]
                try:
                    follows = _Entry(number, *spelled(start[2]), marked, author, [text])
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


def _split_author(rest: str, my_prefix: str | None) -> tuple[str | None, str]:
    if my_prefix and rest.startswith(my_prefix):
        return author_name(my_prefix[:-2]), rest[len(my_prefix) :]
    named = _AUTHOR.match(rest)
    # The colon of a system line is in a quoted group name or description.
    if not named or len(_QUOTES.findall(named[1])) % 2 or _EVENT.search(named[1]):
        return None, rest
    return author_name(named[1]) or None, rest[named.end() :]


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
