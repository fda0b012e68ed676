"""Signal, as the program signal-export writes it: a chat.md for each chat, in which the owner is "Me"."""

import re
from collections.abc import Iterator

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers.exports.transcripts import blocks
from fedmoji.client.readers.file import File
from fedmoji.client.readers.log import Kind, Log, Skip
from fedmoji.client.readers.names import author_name
from fedmoji.client.readers.patterns import pattern

_START = re.compile(
    r"^\[(?P<time>\d{4}-\d\d-\d\d\s\d\d:\d\d(?::\d\d)?)\][ \xa0](?P<name>.{0,100}?):(?:[ \xa0]|\r?$)", re.MULTILINE
)


def recognises(file: File) -> bool:
    """In Swedish, WhatsApp starts a line in just the same way. Here a text ends in Markdown's two spaces."""
    if not _START.match(file.opening):
        return False
    texts = _START.split(re.sub("\r\n?", "\n", file.opening))[3::3]
    in_markdown = sum(bool(re.search(r"  $|^(\(- |> )", text, re.MULTILINE)) for text in texts)
    return file.name.lower().endswith(".md") or 2 * in_markdown > len(texts)


def read(file: File, options: ReadOptions) -> Log:
    log = Log(file, options, "Signal", Kind.CHAT, is_transcript=True)
    log.root = file.place[:-1]
    log.attach("media", "data.json")
    for line, time, author, body in _messages(file):
        text = pattern("signal_additions").sub("", f"{body}\n").strip()
        if author in ("", "No-Sender") or pattern("signal_call").fullmatch(text):
            log.skip(Skip.SYSTEM)
        else:
            log.add(line, author, time, Skip.DELETED if text == "(This message was deleted)" else text, text)
    return log


def _messages(file: File) -> Iterator[tuple[int, str, str, str]]:
    for block in blocks(file, _START.pattern):
        lines, texts = block.take([*range(len(block)), *block.end])
        yield from zip(lines.tolist(), block.cells["time"], map(author_name, block.cells["name"]), texts, strict=False)
