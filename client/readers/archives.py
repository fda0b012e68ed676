"""Walks folders, zips and gzip files in place: nothing is unpacked to disk, and media are never opened."""

import gzip
import io
import os
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fedmoji.client.readers import limits
from fedmoji.client.readers.file import File, Place, Unpacking
from fedmoji.client.readers.patterns import pattern
from fedmoji.common.errors import UserError
from fedmoji.common.progress import Progress, silent

ZIP, _GZIP = (b"PK\x03\x04", b"PK\x05\x06"), b"\x1f\x8b"
_ENCRYPTED = 1
READING = "Reading the messages"


def in_memory(content: bytes) -> File:
    return File("the export", (), len(content), lambda: io.BytesIO(content), lambda name: None, Unpacking(len(content)))


def walk(
    path: Path | File, unwanted: Callable[[Place], bool] = lambda place: False, progress: Progress = silent
) -> Iterator[File]:
    """The files at `path`, each before those in deeper folders. One is readable until the next is taken."""

    def unpacked(file: File) -> Iterator[File]:
        if file.depth > limits.ZIP_DEPTH:
            raise file.error(f"zips are nested deeper than the limit of {limits.ZIP_DEPTH}; unpack the outer one")
        if unwanted(file.place):
            return
        is_packed = file.head.startswith((*ZIP, _GZIP))
        for inner in _unzipped(file) if file.head.startswith(ZIP) else [_gunzipped(file) if is_packed else file]:
            yield from [file] if inner is file else unpacked(inner)

    if isinstance(path, File):
        yield from unpacked(path)
        return
    places = _in_turn(_listed(path)) if os.path.isdir(path) else [()]  # noqa: PTH112 - Path.is_dir may raise
    files = [_on_disk(path.joinpath(*place), place) for place in places]
    before, total = 0, sum(file.size for file in files)
    files.reverse()
    while files:  # each is let go once it is read, with the head that it keeps
        file = files.pop()
        yield from unpacked(_metered(file, lambda done, before=before: progress(READING, before + done, total)))  # type: ignore[misc]
        before += file.size
    progress(READING, total, total)


class _Metered(io.FileIO):
    """Tells how many bytes it has given."""

    def __init__(self, name: str, tell: Callable[[int], None]) -> None:
        super().__init__(name)
        self._tell, self._given = tell, 0

    def readinto(self, buffer: Any) -> int | None:
        count = super().readinto(buffer)
        self._given += count or 0
        self._tell(self._given)
        return count


def _metered(file: File, tell: Callable[[float], None]) -> File:
    """Of a zip, only the members that are read count."""

    def given(count: int) -> None:
        tell(file.size * min(count / max(file.unpacking.packed, 1), 1))

    return replace(file, opener=lambda: io.BufferedReader(_Metered(file.name, given), 1 << 16))


def _in_turn(places: Iterable[Place]) -> list[Place]:
    wanted = (place for place in places if not pattern("clutter").search("/".join(place)))
    return sorted(wanted, key=lambda place: (len(place), not pattern("chat_name").search(place[-1]), place))


def _listed(folder: Path) -> Iterator[Place]:
    def refuse(error: OSError) -> None:
        raise UserError(f"{error.filename}: cannot be read ({error.strerror}); check its permissions")

    seen, count = set(), 0
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        _check_count(folder, count := count + len(names))
        below = Path(parent).relative_to(folder).parts
        yield from ((*below, name) for name in names if Path(parent, name).is_file())


def _on_disk(path: Path, place: Place) -> File:
    def beside(name: str) -> File | None:
        return _on_disk(other, ()) if os.path.isfile(other := path.parent / name) else None  # noqa: PTH113

    try:
        size = path.stat().st_size
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}; check the path") from None
    if not path.is_file():
        raise UserError(f"{path}: this is a pipe or a device; give a file that is saved on disk")
    return File(str(path), place, size, lambda: path.open("rb"), beside, Unpacking(size))


def _unzipped(file: File) -> Iterator[File]:
    """A workbook is a zip too, and is given whole."""

    def member(folder: Place, name: str) -> File | None:
        if not (info := members.get((*folder, name))):
            return None
        shown = f"{file.name}/{''.join(filter(str.isprintable, info.filename))}"
        place, opener = (*file.place, *folder, name), partial(_intact, archive.open, info)
        return File(shown, place, info.file_size, opener, partial(member, folder), file.unpacking, file.depth + 1)

    with file.seekable() as stream:
        archive = _intact(zipfile.ZipFile, stream)
        _check_count(file, len(archive.infolist()))
        named = ((info.filename.replace("\\", "/").removeprefix("./"), info) for info in archive.infolist())
        members = {tuple(name.split("/")): info for name, info in named if not name.endswith("/")}
        is_workbook, places = ("xl", "workbook.xml") in members, _in_turn(members)
        _check_members(file, archive.infolist() if is_workbook else [members[place] for place in places])
        yield from [file] if is_workbook else filter(None, (member(place[:-1], place[-1]) for place in places))


def _check_members(file: File, members: list[zipfile.ZipInfo]) -> None:
    """Goes by the sizes that the zip declares: `zipfile` never gives more than those."""
    if any(member.flag_bits & _ENCRYPTED for member in members):
        raise file.error("the zip has a password; unpack it, and give the folder")
    # The other methods unpack a whole block at once, however large it turns out.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise file.error("the zip uses an unusual compression; unpack it, and give the folder")
    if not file.depth:
        file.unpacking.packed = min(file.size, sum(member.compress_size for member in members))
    file.unpacks(sum(member.file_size for member in members))


def _gunzipped(file: File) -> File:
    """The size that gzip declares may be false, so it is counted, which is far quicker than reading the messages."""

    @contextmanager
    def opener() -> Iterator[Any]:
        with file.open() as packed, gzip.open(packed) as stream:
            yield stream

    with opener() as stream:
        while block := stream.read(1 << 20):
            file.unpacks(len(block))
        return replace(file, size=stream.tell(), opener=opener, depth=file.depth + 1)


def _intact(opener: Callable[[Any], Any], what: object) -> Any:
    try:
        return opener(what)
    except (ValueError, OverflowError):  # how `zipfile` meets some kinds of damage
        raise zipfile.BadZipFile from None


def _check_count(where: object, count: int) -> None:
    if count > limits.FILES:
        raise UserError(f"{where}: holds more than the limit of {limits.FILES:,} files; give only the messages")
