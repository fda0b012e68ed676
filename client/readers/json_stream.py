"""Reads a JSON document one record at a time, so that a chat of any length fits in memory."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from fedmoji.client.readers import limits
from fedmoji.client.readers.file import File
from fedmoji.common.errors import UserError

_CHUNK = 1 << 18
_NUMBER = 64  # a number this near the end of the buffer may go on in the next chunk
_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


class JsonStream:
    """A cursor. After each step of `fields` or `elements`, the caller takes one value."""

    def __init__(self, file: File, text: IO[str]) -> None:
        self.file, self._text = file, text
        self._buffer, self._at = "", 0
        self._line, self._counted = 1, 0
        self._depth = 0

    @property
    def line(self) -> int:
        self._line += self._buffer.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def fields(self, *keys: str) -> Iterator[str]:
        """Stops at these keys, and skips the others."""
        for _ in self._members("{", "}"):
            if self._peek() != '"':
                raise self._malformed()
            key = self.value()
            self._take(":")
            if key in keys:
                yield key
            else:
                self._skip()

    def elements(self) -> Iterator[None]:
        return self._members("[", "]")

    def records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """The objects of an array, each with the line on which it starts."""
        for _ in self.elements():
            if self._peek() != "{":
                raise self._malformed()
            yield self.line, self.value()

    def value(self) -> Any:
        self._peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
            except RecursionError:
                raise self.file.too_deep(self.line) from None
            except ValueError as error:
                position = getattr(error, "pos", self._at)
                # Telegram writes a control character as \x0C, which JSON does not allow.
                if self._buffer.startswith("\\x", position) and "escape" in str(error):
                    rest = self._buffer[self._at :].split("\\\\")
                    self._buffer = self._buffer[: self._at] + "\\\\".join(part.replace("\\x", "\\u00") for part in rest)
                    continue
                cut_short = len(self._buffer) - position < _NUMBER or "Unterminated" in str(error)
                if cut_short and self._fill():
                    continue
                self._at = position
                raise self._malformed() from None
            if len(self._buffer) - end >= _NUMBER or not self._fill():
                break
        if end - self._at > limits.LINE:
            raise self.file.too_long(self.line, "record")
        if is_too_deep(value, self._buffer[self._at : end], self._depth):
            raise self.file.too_deep(self.line)
        self._at = end
        return value

    def _skip(self) -> None:
        if (opening := self._peek()) not in ("{", "["):
            self.value()
            return
        for _ in self.fields() if opening == "{" else self.elements():
            self._skip()

    def skip_past(self, character: str) -> None:
        """Steps over what stands before the JSON, such as a JavaScript assignment."""
        self._peek()
        self._at = max(self._at, self._buffer.find(character, self._at) + 1)

    def finish(self) -> None:
        if self._peek() == ";":
            self._at += 1
        if self._peek():
            raise self._malformed()

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        self._depth += 1
        if self._depth > limits.NESTING:
            raise self.file.too_deep(self.line)
        if self._peek() != closing:
            yield
            while self._peek() == ",":
                self._at += 1
                yield
        self._take(closing)
        self._depth -= 1

    def _take(self, character: str) -> None:
        if self._peek() != character:
            raise self._malformed()
        self._at += 1

    def _peek(self) -> str:
        while True:
            if space := _SPACE.match(self._buffer, self._at):
                self._at = space.end()
            if self._at < len(self._buffer) or not self._fill():
                return self._buffer[self._at : self._at + 1]

    def _fill(self) -> bool:
        line, pending = self.line, len(self._buffer) - self._at
        if pending > limits.LINE + _NUMBER:
            raise self.file.too_long(line, "record")
        more = self._text.read(max(_CHUNK, pending))
        if more:
            self._buffer, self._at, self._counted = self._buffer[self._at :] + more, 0, 0
        return bool(more)

    def _malformed(self) -> UserError:
        return self.file.error("the JSON is damaged or cut short; export or download it again", self.line)


@contextmanager
def json_stream(file: File) -> Iterator[JsonStream]:
    with file.text() as text:
        stream = JsonStream(file, text)
        yield stream
        stream.finish()


def is_too_deep(value: Any, source: str, depth: int = 0) -> bool:
    if depth + source.count("[") + source.count("{") <= limits.NESTING:
        return False
    level = [value]
    while level := [item for item in level if isinstance(item, list | dict)]:
        depth += 1
        level = [child for item in level for child in (item.values() if isinstance(item, dict) else item)]
    return depth > limits.NESTING


def has_keys(file: File, bracket: str, *choices: str) -> bool:
    """Whether its start has all the keys of some choice. Text cannot pass for a key, as its quotes are escaped."""
    return file.opening.startswith(bracket) and any(
        all(re.search(rf'"{key}"(?<!\\"{key}")\s*:', file.opening) for key in keys.split()) for keys in choices
    )
