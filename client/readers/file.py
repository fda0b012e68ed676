"""One input, on disk, inside a zip or in memory, and the errors that name it."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO

from fedmoji.client.readers import limits
from fedmoji.common.errors import UserError

_HEAD = 1 << 16


@dataclass
class Unpacking:
    """What has come out of one zip on disk. The zips inside it add to the same count."""

    packed: int
    unpacked: int = 0


@dataclass(frozen=True)
class Source:
    name: str  # as messages show it
    place: tuple[str, ...]  # its path below the folder or zip that was given; empty if given itself

    def __str__(self) -> str:
        return self.name

    def error(self, problem: str, line: int | None = None, unit: str = "line") -> UserError:
        return UserError(f"{self.name}{f', {unit} {line}' if line else ''}: {problem}")

    def too_long(self, line: int, what: str = "line") -> UserError:
        return self.error(f"a {what} is longer than the limit of {limits.LINE:,} characters; remove it", line)


@dataclass(frozen=True)
class File(Source):
    size: int
    opener: Callable[[], AbstractContextManager[IO[bytes]]]
    beside: "Callable[[str], File | None]"  # finds another file of its folder by name
    zipped: Unpacking | None = None

    @classmethod
    def at(cls, path: Path, place: tuple[str, ...] = ()) -> "File":
        try:
            size = path.stat().st_size
        except OSError as error:
            raise UserError(f"{path}: {error.strerror}; check the path") from None
        if not path.is_file():
            raise UserError(f"{path}: this is a pipe or a device; give a file that is saved on disk")

        def beside(name: str) -> File | None:
            return cls.at(other) if (other := path.with_name(name)).is_file() else None

        return cls(str(path), place, size, lambda: path.open("rb"), beside)

    def too_deep(self, line: int) -> UserError:
        return self.error(f"nesting is deeper than the limit of {limits.NESTING} levels; export again", line)

    def not_utf8(self, line: int | None = None) -> UserError:
        return self.error(
            'not UTF-8 text; save it as UTF-8 (in Excel: Save As, "CSV UTF-8"), or give the original export',
            line,
        )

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
        if self.zipped and self.size > limits.INNER_FILE:
            raise self.error(
                f"larger than the limit of {limits.INNER_FILE // 10**6} MB for such a file inside a zip; "
                "unpack the outer zip"
            )
        with self.open() as stream:
            yield io.BytesIO(stream.read(self.size)) if self.zipped else stream

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """Line ends are left as they are."""
        try:
            with self.open() as stream:
                yield io.TextIOWrapper(stream, "utf-8-sig", newline="")
        except UnicodeDecodeError:
            raise self.not_utf8(self._first_bad_line()) from None

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(self._blocks())

    def _blocks(self) -> Iterator[list[str]]:
        """Many lines at a time, but never much more of one line than the limit."""
        first = 1
        with self.text() as text:
            while block := text.read(min(_HEAD, limits.LINE)) + text.readline(limits.LINE + 1):
                lines = io.StringIO(block, newline="").readlines()
                first += len(lines)
                if len(lines[-1]) > limits.LINE:
                    raise self.too_long(first - 1)
                yield lines

    @cached_property
    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(_HEAD)

    @cached_property
    def opening(self) -> str:
        """The first characters, to recognise the format by."""
        return self.head.decode("utf-8-sig", "replace").lstrip()

    def _first_bad_line(self) -> int:
        line = 1
        with self.open() as stream:
            text = io.TextIOWrapper(stream, "utf-8", "surrogateescape")
            while chunk := text.read(_HEAD):
                try:
                    chunk.encode()
                except UnicodeEncodeError as error:
                    return line + chunk.count("\n", 0, error.start)
                line += chunk.count("\n")
        return line
