"""Signal, as the program signal-export writes it: a chat.md for each chat, in which the owner is "Me"."""

import re
from collections.abc import Iterator
from io import StringIO

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers import limits
from fedmoji.client.readers.file import File
from fedmoji.client.readers.log import Kind, Log, Skip
from fedmoji.client.readers.names import author_name

_START = re.compile(r"^\[(\d{4}-\d\d-\d\d\s\d\d:\d\d(?::\d\d)?)\][ \xa0](.{0,100}?):(?:[ \xa0]|\r?$)", re.MULTILINE)
# The message that is answered; reactions and a sticker; attachments.
_NOT_TYPED = re.compile(
    r"\A[^\S\n]*\n+(?:>.*\n)++|\n\([-(]\s.{0,2000}?\s[-)]\)"
    r"|(?:^|(?<=\s\s)|(?<=\)))(?:!?\[(?:(?!\s\s).){0,255}?\]\(\.\.?/\S{0,600}\)|\((?:media|attachment) not exported\))"
)
_CALL = re.compile(r"(Incoming|Outgoing|Missed) (voice |video |group |adhoc )?call( \([\w, ]+\))?")


def recognises(file: File) -> bool:
    """In Swedish, WhatsApp starts a line in just the same way. Here a text ends in Markdown's two spaces."""
    if not _START.match(file.opening):
        return False
    texts = _START.split(re.sub("\r\n?", "\n", file.opening))[3::3]
    in_markdown = sum(bool(re.search(r"  $|^(\(- |> )", text, re.MULTILINE)) for text in texts)
    return file.name.lower().endswith(".md") or 2 * in_markdown > len(texts)


def read(file: File, options: ReadOptions) -> Log:
    log = Log(file, options, "Signal", Kind.CHAT)
    log.in_order = log.keys_need_time = True
    log.root = file.place[:-1]
    log.attachments = {(*log.root, name) for name in ("media", "data.json")}
    for line, start, body in _entries(file):
        author, text = author_name(start[2]), _NOT_TYPED.sub("", body).strip()
        if author in ("", "No-Sender") or _CALL.fullmatch(text):
            log.skip(Skip.SYSTEM)
        elif text in ("", "(This message was deleted)"):
            log.skip(Skip.DELETED if text else Skip.MEDIA, author)
        else:
            log.add(line, author, start[1], text, text)
    return log


def _entries(file: File) -> Iterator[tuple[int, re.Match[str], str]]:
    first, opened, body = 0, None, StringIO()
    for number, line in enumerate(file.lines(), 1):
        if start := _START.match(line):
            if opened:
                yield first, opened, body.getvalue()
            first, opened, body = number, start, StringIO(newline=None)
        body.write(line[start.end() if start else 0 :])
        if body.tell() > limits.LINE:
            raise file.too_long(first, "message")
    if opened:
        yield first, opened, body.getvalue()
