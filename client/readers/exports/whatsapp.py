"""WhatsApp's "Export chat": a line for each message, starting with the time as the phone's locale writes it."""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import islice

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers.escapes import from_softbank
from fedmoji.client.readers.exports.transcripts import entries
from fedmoji.client.readers.exports.whatsapp_notices import LRM, RLM, typed
from fedmoji.client.readers.file import File
from fedmoji.client.readers.log import Kind, Log, Skip
from fedmoji.client.readers.moments import seconds
from fedmoji.client.readers.names import author_name, is_me
from fedmoji.client.readers.patterns import pattern
from fedmoji.client.readers.spelling import Moment, Unreadable, spelled

_LAYOUTS = _IOS, _, _ANDROID, _ = tuple(map(pattern, ("ios_line", "dashed_line", "android_line", "old_ios_line")))
_STAMP, _AUTHOR, _QUOTES, _UNSPACED = map(pattern, ("stamp", "author", "double_quote", "unspaced"))
_LINES_ABOVE = 30
_GROUPS = 100  # the most that a community can have

_Head = tuple[int, Moment, str | None, str, str]  # the line, the time, the author, the marks and the stamp


def recognises(file: File) -> bool:
    return _layout(file) is not None


def read(file: File, options: ReadOptions) -> Log:
    log, layout = Log(file, options, "WhatsApp", Kind.CHAT, is_transcript=True), _layout(file) or _ANDROID
    right_to_left = pattern("right_to_left").search(file.opening)
    uses_crlf = layout is _IOS and "\r\n" in file.opening

    def started(number: int, line: str, last: _Head | None, above: str) -> tuple[_Head, str] | None:
        if not (start := _start(layout, line)):
            return None
        author, text = _split_author(line[start.end() :].rstrip("\r\n"), options.me)
        # Someone may type a line such as "23/08/2024 18:00 - dinner", but rarely just as the phone does.
        if last and author not in log.authors and _shape(start["stamp"]) != _shape(last[4]):
            return None
        try:
            time = spelled(start["stamp"])
        except Unreadable as error:
            if last and not author:
                return None
            way_out = "set the phone to another language or calendar, and export again"
            raise file.error(f"{error.problem}; {way_out}", number) from None
        # iOS ends a message with CRLF and a line inside one with LF, so this is a line pasted from a chat.
        if last and uses_crlf and not above.endswith("\r\n") and _is_earlier(time, last[1]):
            return None
        return (number, time, author, start["marks"], start["stamp"]), text

    said: dict[str, set[int]] = defaultdict(set)
    for (line, time, author, before, stamp), written in entries(file, started):
        attaches = layout is not _ANDROID and before.endswith((LRM, RLM))
        marks = () if layout is _ANDROID else (LRM, RLM) if right_to_left or attaches or RLM in stamp else (LRM,)
        writer = author if author in log.authors or author == options.me else None
        text = typed(from_softbank(written), marks, attaches, writer, log, file) if author else Skip.SYSTEM
        if type(text) is Skip:
            log.times.first_line.setdefault(time[0], line)
            log.skip(text, None if text is Skip.SYSTEM else author)  # on iOS, a group's title writes its system lines
        elif author:
            log.add(line, author, time, text, text)
            if _as_notice(author):
                said[author].add(hash(text))
    # "Mara added you to a group in the community: Cycling" looks like a writer, but one who has little to say.
    nobodies = {name for name, texts in said.items() if len(texts) <= _as_notice(name)}
    log.nobodies = {name for name in nobodies if not is_me(options.me or "", [name])}
    return log


def _layout(file: File) -> re.Pattern[str] | None:
    """A few lines may stand above the first message, but not the header of a table."""
    lines = file.opening.splitlines()
    for index, line in enumerate(lines[:_LINES_ABOVE]):
        for layout in _LAYOUTS:
            if (start := _start(layout, line)) and _is_chat(layout, lines[index:], start["stamp"]):
                return layout
        separators = len(re.findall("[,;\t|]", line))
        is_prose = len(line.split()) > 3 * separators + 3
        if line.startswith(("{", "[", "<", "window.")) or (separators > 1 and not is_prose):
            break
    return None


def _is_chat(layout: re.Pattern[str], lines: list[str], stamp: str) -> bool:
    """Whether lines have authors who are not the levels of a program's log. It takes two if the time is unreadable."""
    named = (_AUTHOR.match(line, start.end()) for line in lines if (start := _start(layout, line)))
    heads = [author.string[: author.end()] for author in islice(filter(None, named), 5)]
    return not all(map(pattern("program_log").search, heads if seconds(stamp) else heads[1:]))


def _start(layout: re.Pattern[str], line: str) -> re.Match[str] | None:
    start = layout.match(line)
    return start if start and _STAMP.match(start["stamp"]) else None


def _split_author(rest: str, me: str | None) -> tuple[str | None, str]:
    if me and rest.startswith(f"{me}: "):
        return author_name(me), rest[len(me) + 2 :]
    if not (named := _AUTHOR.match(rest)):
        return None, rest
    author, opens_quote = _author(named["name"])
    # The colon of a system line is in a quoted group name or description, whose quote closes after it.
    if opens_quote and (len(_QUOTES.findall(rest)) % 2 == 0 or _as_notice(named["name"])):
        return None, rest
    return author, rest[named.end() :]


@lru_cache(maxsize=4096)
def _author(written: str) -> tuple[str | None, bool]:
    """The name, and whether it could be some words and then the start of a quote, which an inch sign is not."""
    quotes = list(_QUOTES.finditer(written))
    before = written[: quotes[-1].start()] if len(quotes) % 2 else ""
    opens_quote = (before.endswith(" ") and len(before.split()) > 1) or len(_UNSPACED.findall(before)) > 3
    return None if pattern("whatsapp_event").search(written) else author_name(written) or None, opens_quote


@lru_cache(maxsize=4096)
def _as_notice(name: str) -> int:
    """How many different things a writer of this name may say, and still be the start of a system line."""
    words = sum(word[0].isalpha() and not word[0].isupper() for word in name.split())
    if not pattern("community").search(name.lower()):
        return int(words >= 6)
    words += len(_UNSPACED.findall(name)) // 2  # in a script without spaces, a word is about two characters
    return _GROUPS if words >= 6 else int(words >= 3)


def _shape(stamp: str) -> tuple[str, bool]:
    return "".join(re.findall(r"\d+(\D)", stamp)[:1]), "," in stamp or "،" in stamp


def _is_earlier(one: Moment, other: Moment) -> bool:
    """Under both orders of day and month, as far as the two dates allow them."""
    days = [(first, second) for first, second in zip(one[0][:2], other[0][:2], strict=True) if first and second]
    return bool(days) and all((first, one[1]) < (second, other[1]) for first, second in days)
