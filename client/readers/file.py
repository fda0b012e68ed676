"""One input, on disk, inside a zip or in memory, and the errors that name it."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import IO

from fedmoji.client.readers import limits
from fedmoji.common.errors import UserError

NOT_UTF8 = 'not UTF-8 text; save it as UTF-8 (in Excel: Save As, "CSV UTF-8"), or give the original export'
_HEAD = 1 << 16

Place = tuple[str, ...]  # a path below the folder or zip that was given; empty for what was given itself


@dataclass(frozen=True)
class Source:
    name: str  # as messages show it
    place: Place
    unit: str = field(default="line", kw_only=True)

    def __str__(self) -> str:
        return self.name

    def error(self, problem: str, line: int | None = None) -> UserError:
        return UserError(f"{self.name}{f', {self.unit} {line}' if line else ''}: {problem}")

    def too_long(self, line: int, what: str = "line") -> UserError:
        return self.error(f"a {what} is longer than the limit of {limits.LINE:,} characters; remove it", line)

    def too_deep(self, line: int) -> UserError:
        return self.error(f"nesting is deeper than the limit of {limits.NESTING} levels; export again", line)


@dataclass
class Unpacking:
    """What has come out of one file on disk. The zips inside it add to the same count."""

    packed: int
    unpacked: int = 0


@dataclass(frozen=True)
class File(Source):
    size: int
    opener: Callable[[], AbstractContextManager[IO[bytes]]]
    beside: "Callable[[str], File | None]"  # finds another file of its folder by name
    unpacking: Unpacking
    depth: int = 0  # how many zips and gzip files are around it

    def unpacks(self, size: int) -> None:
        self.unpacking.unpacked += size
        way_out = "if you trust it, unpack it and give the folder, or save a table as CSV"
        if self.unpacking.unpacked > limits.UNPACKED:
            raise self.error(f"unpacks to more than the limit of {limits.UNPACKED // 10**9} GB, media aside; {way_out}")
        if self.unpacking.unpacked > max(limits.ANY_RATIO_BELOW, limits.RATIO * self.unpacking.packed):
            raise self.error(f"unpacks to more than the limit of {limits.RATIO} times its size; {way_out}")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as stream:
                yield stream
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
            raise self.error("the packed file is damaged; download it again") from None
        except OSError as error:
            raise self.error(f"cannot be read ({error.strerror or 'damaged'}); check the file") from None

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """For formats that are read from their end. In a zip, each step back would unpack from the start."""
        if self.depth and self.size > limits.INNER_FILE:
            limit = f"the limit of {limits.INNER_FILE // 10**6} MB"
            raise self.error(f"larger than {limit} for such a file inside a zip; unpack the outer zip")
        with self.open() as stream:
            yield io.BytesIO(stream.read(self.size)) if self.depth else stream

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """Line ends are left as they are."""
        with self.open() as stream:
            try:
                yield (text := io.TextIOWrapper(stream, "utf-8-sig", newline=""))
            except UnicodeDecodeError:
                text.seek(0)
                text.reconfigure(errors="surrogateescape")
                bad = (number for number, line in _numbered(text) if re.search("[\udc80-\udcff]", line))
                raise self.error(NOT_UTF8, next(bad, None)) from None

    def lines(self) -> Iterator[str]:
        with self.text() as text:
            for number, line in _numbered(text):
                if len(line) > limits.LINE:
                    raise self.too_long(number)
                yield line

    @cached_property
    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(_HEAD)

    @cached_property
    def opening(self) -> str:
        """The first characters, to recognise the format by."""
        return self.head.decode("utf-8-sig", "replace").lstrip()

    @cached_property
    def keys(self) -> set[str]:
        """Those of the opening, as JSON. Text cannot pass for a key, as its quotes are escaped."""
        return set(re.findall(r'[{,]\s*"([^"\\]*)"\s*:', self.opening))

    def has_keys(self, bracket: str, *choices: str) -> bool:
        return self.opening.startswith(bracket) and any(self.keys.issuperset(keys.split()) for keys in choices)


def _numbered(text: IO[str]) -> Iterator[tuple[int, str]]:
    return enumerate(iter(partial(text.readline, limits.LINE + 1), ""), 1)
