"""Reads a JSON document one record at a time, so that a chat of any length fits in memory.

ijson cannot do this job: it gives no lines, sets no limit on a record or on nesting, and refuses Telegram's escapes.
"""

import json
import re
from collections.abc import Collection, Iterator
from typing import IO, Any

from fedmoji.client.readers import limits
from fedmoji.client.readers.file import File

_CHUNK = 1 << 18
_TOKEN = 64  # a number or an escape this near the end of the buffer may go on in the next chunk
_SPACE = re.compile(r"[ \t\r\n]+")
_ASSIGNMENT = re.compile(r"\A\s*window\.[\w.]+\s*=")  # X writes its JSON as JavaScript
_CLOSING = {"{": "}", "[": "]"}
_DECODER = json.JSONDecoder()
_DAMAGED = "the JSON is damaged or cut short; export or download it again"

Found = Iterator[tuple[str, int, Any]]


def values(file: File, *paths: str) -> Found:
    """The path, the line and the value of all that stands at these paths.

    `.messages.*` is each object in the array `messages`, and `.messages.*}` is the end of each, with no value.
    """
    with file.text() as text:
        cursor = _Cursor(file, text, set(paths))
        yield from cursor.members("", 1)
        cursor.take("", ";")
        cursor.take("")


def is_too_deep(value: Any, source: str, depth: int = 0) -> bool:
    if depth + source.count("[") + source.count("{") <= limits.NESTING:
        return False
    level = [value]
    while level := [item for item in level if isinstance(item, list | dict)]:
        depth += 1
        level = [child for item in level for child in (item.values() if isinstance(item, dict) else item)]
    return depth > limits.NESTING


class _Cursor:
    def __init__(self, file: File, text: IO[str], paths: Collection[str]) -> None:
        self._file, self._text, self._paths = file, text, paths
        self._buffer, self._at, self._line = _ASSIGNMENT.sub("", text.read(_TOKEN)), 0, 1

    def members(self, path: str, depth: int) -> Found:
        """Goes through an object or an array."""
        if depth > limits.NESTING:
            raise self._file.too_deep(self._line)
        closing, inner = _CLOSING[self.take(*_CLOSING)], f"{path}.*"
        after = self.take(closing) if self._peek() == closing else ","
        while after == ",":
            if closing == "}" and self._peek():
                inner = f"{path}.{self._value(depth)}"
                self.take(":")
            first, line = self._peek(), self._line
            if inner in self._paths:
                if first != "{" and inner.endswith("*"):
                    raise self._file.error(_DAMAGED, line)
                yield inner, line, self._value(depth)
            elif first in _CLOSING:
                yield from self.members(inner, depth + 1)
            else:
                self._value(depth)
            after = self.take(",", closing)
        if path + closing in self._paths:
            yield path + closing, self._line, None

    def take(self, *characters: str) -> str:
        if (found := self._peek()) not in characters:
            raise self._file.error(_DAMAGED, self._line)
        self._at += 1
        return found

    def _peek(self) -> str:
        while True:
            if space := _SPACE.match(self._buffer, self._at):
                self._line, self._at = self._line + space[0].count("\n"), space.end()
            if len(self._buffer) - self._at >= _TOKEN or not self._fill():
                return self._buffer[self._at : self._at + 1]

    def _value(self, depth: int) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
                break
            except RecursionError:
                raise self._file.too_deep(self._line) from None
            except ValueError as error:
                end = getattr(error, "pos", self._at)
                if self._buffer.startswith("\\x", end) and "escape" in str(error):
                    # Telegram writes a control character as \x0C, which JSON does not allow.
                    parts = (part.replace("\\x", "\\u00") for part in self._buffer[self._at :].split("\\\\"))
                    self._buffer, self._at = "\\\\".join(parts), 0
                elif not ((len(self._buffer) - end < _TOKEN or "Unterminated" in str(error)) and self._fill()):
                    raise self._file.error(_DAMAGED, self._line + self._buffer.count("\n", self._at, end)) from None
        if len(source := self._buffer[self._at : end]) > limits.LINE:
            raise self._file.too_long(self._line, "record")
        if is_too_deep(value, source, depth):
            raise self._file.too_deep(self._line)
        self._line, self._at = self._line + source.count("\n"), end
        return value

    def _fill(self) -> bool:
        if len(pending := self._buffer[self._at :]) > limits.LINE:
            raise self._file.too_long(self._line, "record")
        if more := self._text.read(max(_CHUNK, len(pending))):
            self._buffer, self._at = pending + more, 0
        return bool(more)
