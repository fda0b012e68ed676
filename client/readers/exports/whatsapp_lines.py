"""Where each message of a WhatsApp chat starts: at a line with the time as the phone's locale writes it."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np

from fedmoji.client.readers.exports.transcripts import Block, blocks
from fedmoji.client.readers.exports.whatsapp_notices import LRM, RLM
from fedmoji.client.readers.file import File
from fedmoji.client.readers.moments import seconds
from fedmoji.client.readers.names import author_name
from fedmoji.client.readers.patterns import pattern
from fedmoji.client.readers.spelling import Moment, Unreadable, spelled
from fedmoji.client.readers.stamps import UNREADABLE, Stamps, distinct, stamps_of
from fedmoji.common.arrays import Integers

_LAYOUTS = _IOS, _, _ANDROID, _ = tuple(map(pattern, ("ios_line", "dashed_line", "android_line", "old_ios_line")))
_STAMP, _AUTHOR, _QUOTES, _UNSPACED = map(pattern, ("stamp", "author", "double_quote", "unspaced"))
_LINES_ABOVE = 30
_GROUPS = 100  # the most that a community can have


@dataclass(frozen=True, eq=False)
class Heads:
    """The lines of a block that may start a message."""

    block: Block
    stamps: Stamps
    authors: list[str]  # empty for a system line
    has_marks: bool  # whether the app starts its own words with a direction mark
    right_to_left: bool

    def marks(self, head: int) -> tuple[tuple[str, ...], bool]:
        """Those that start the app's own words in this message, and whether its line began with one."""
        if not self.has_marks:
            return (), False
        attaches = self.block.cells["marks"][head].endswith((LRM, RLM))
        both = self.right_to_left or attaches or RLM in self.block.cells["stamp"][head]
        return (LRM, RLM) if both else (LRM,), attaches


@dataclass(frozen=True, eq=False)
class Entries:
    """Some messages and system lines, in the order of the file."""

    heads: Heads
    head: list[int]
    lines: Integers
    texts: list[str]


def entries(file: File, me: str | None, writers: Container[str]) -> Iterator[Entries]:
    """The caller adds to `writers` those of the entries that it is given."""
    layout, right_to_left = layout_of(file) or _ANDROID, bool(pattern("right_to_left").search(file.opening))
    uses_crlf = layout is _IOS and "\r\n" in file.opening
    own = f"{re.escape(me)}: |" if me else ""
    for block in blocks(file, f"{layout.pattern}(?P<who>{own}{_AUTHOR.pattern})?"):
        stamps = stamps_of(block.cells["stamp"], _STAMP)
        heads = Heads(block, stamps, _authors(block, me or ""), layout is not _ANDROID, right_to_left)
        for starts in _starts(file, heads, uses_crlf, writers):
            yield Entries(heads, starts[:-1], *block.take(starts))


def _starts(file: File, heads: Heads, uses_crlf: bool, writers: Container[str]) -> Iterator[list[int]]:
    """The heads that do start a message. Each list begins with the last of the one before."""
    block, stamps, authors, written = heads.block, heads.stamps, heads.authors, heads.block.cells["stamp"]
    styles = distinct(map(_style, stamps.shapes))[1][stamps.shape].tolist()
    is_doubtful = stamps.day == UNREADABLE
    if uses_crlf:  # iOS ends a message with CRLF and a line inside one with LF, so these may be pasted from a chat
        is_doubtful |= np.array([not block.lines[row].endswith("\r\n") for row in (block.rows[:-1] - 1).tolist()], bool)

    starts: list[int] = []
    for at, doubtful in zip(
        np.flatnonzero(stamps.has_form).tolist(), is_doubtful[stamps.has_form].tolist(), strict=True
    ):
        # Someone may type a line such as "23/08/2024 18:00 - dinner", but rarely just as the phone does.
        if starts and styles[at] != styles[starts[-1]] and authors[at] not in writers:
            if authors[at] and len(starts) > 1:  # they may have written since `writers` was brought up to date
                yield starts
                starts = starts[-1:]
            if authors[at] not in writers:
                continue
        if doubtful:
            try:
                time = spelled(written[at])
            except Unreadable as error:
                if starts and not authors[at]:
                    continue
                way_out = "set the phone to another language or calendar, and export again"
                raise file.error(f"{error.problem}; {way_out}", block.first + block.rows[at]) from None
            if starts and _is_earlier(time, spelled(written[starts[-1]])):
                continue
        starts.append(at)
    yield starts + block.end


def layout_of(file: File) -> re.Pattern[str] | None:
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


def _authors(block: Block, me: str) -> list[str]:
    who, names = block.cells["who"], block.cells["name"]
    known = {
        each: _author(name) if name else (each and author_name(me), False)
        for each, name in {*zip(who, names, strict=True)}
    }
    authors = list(map({each: author for each, (author, _) in known.items()}.__getitem__, who))
    # The colon of a system line is in a quoted group name or description, whose quote closes after it.
    if quoting := {each for each, (_, opens_quote) in known.items() if opens_quote}:
        for at, (each, text) in enumerate(zip(who, block.cells["text"], strict=True)):
            if each in quoting and (len(_QUOTES.findall(each + text)) % 2 == 0 or as_notice(names[at])):
                authors[at] = ""
    return authors


@lru_cache(maxsize=4096)
def _author(written: str) -> tuple[str, bool]:
    """The name, and whether it could be some words and then the start of a quote, which an inch sign is not."""
    quotes = list(_QUOTES.finditer(written))
    before = written[: quotes[-1].start()] if len(quotes) % 2 else ""
    opens_quote = (before.endswith(" ") and len(before.split()) > 1) or len(_UNSPACED.findall(before)) > 3
    return "" if pattern("whatsapp_event").search(written) else author_name(written), opens_quote


@lru_cache(maxsize=4096)
def as_notice(name: str) -> int:
    """How many different things a writer of this name may say, and still be the start of a system line."""
    words = sum(word[0].isalpha() and not word[0].isupper() for word in name.split())
    if not pattern("community").search(name.lower()):
        return int(words >= 6)
    words += len(_UNSPACED.findall(name)) // 2  # in a script without spaces, a word is about two characters
    return _GROUPS if words >= 6 else int(words >= 3)


def _style(stamp: str) -> tuple[str, bool]:
    return "".join(re.findall(r"\d+(\D)", stamp)[:1]), "," in stamp or "،" in stamp


def _is_earlier(one: Moment, other: Moment) -> bool:
    """Under both orders of day and month, as far as the two dates allow them."""
    days = [(first, second) for first, second in zip(one[0][:2], other[0][:2], strict=True) if first and second]
    return bool(days) and all((first, one[1]) < (second, other[1]) for first, second in days)
