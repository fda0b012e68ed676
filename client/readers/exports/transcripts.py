"""Chats that are written as text, where a message runs on until a line starts the next."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from fedmoji.client.readers import limits
from fedmoji.client.readers.file import File

Head = TypeVar("Head")


def entries(
    file: File, started: Callable[[int, str, Head | None, str], tuple[Head, str] | None]
) -> Iterator[tuple[Head, str]]:
    """Each message's head and text. `started` splits a line, given its number, the last head and the line above."""
    head, lines, above, length = None, list[str](), "", 0
    for number, line in enumerate(file.lines(), 1):
        if follows := started(number, line, head, above):
            if head:
                yield head, "\n".join(lines)
            head, lines, length = follows[0], [], 0
        lines.append((follows[1] if follows else line).rstrip("\r\n"))
        above, length = line, length + len(line)
        if length > limits.LINE:
            raise file.too_long(number - len(lines) + 1, "message")
    if head:
        yield head, "\n".join(lines)
