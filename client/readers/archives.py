"""Walks folders, zips and gzip files in place: nothing is unpacked to disk, and media are never opened."""

import gzip
import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any

from fedmoji.client.readers import limits
from fedmoji.client.readers.file import File, Unpacking
from fedmoji.common.errors import UserError

MEDIA = (
    "3gp aac amr apk avi avif bmp caf css doc docx eot flac gif heic heif ico jpeg jpg m4a m4v mkv mov mp3 mp4 "
    "oga ogg opus otf pdf png ppt pptx svg tgs tif tiff ttf vcf wav webm webp woff woff2"
).replace(" ", "|")
_MEDIA_SUFFIXES = tuple(f".{suffix}" for suffix in MEDIA.split("|"))
_ENCRYPTED = 1

Place = tuple[str, ...]


def is_zip(file: File) -> bool:
    return file.head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return "xl/workbook.xml" in archive.NameToInfo


def walk(path: Path, unwanted: Callable[[Place], bool] = lambda place: False) -> Iterator[File]:
    """The files at `path`, each before those in deeper folders. One is readable until the next is taken."""
    if not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises where the path cannot be searched
        yield from _unzipped(File.at(path), unwanted, 1)
        return
    for place in sorted(_listed(path), key=_turn):
        if not _is_clutter(place) and not unwanted(place):
            yield from _unzipped(File.at(path.joinpath(*place), place), unwanted, 1)


@contextmanager
def opened_zip(file: File) -> Iterator[zipfile.ZipFile]:
    with file.seekable() as stream:
        try:
            archive = zipfile.ZipFile(stream)
        except ValueError:
            raise zipfile.BadZipFile from None
        if len(archive.infolist()) > limits.FILES:
            raise _too_many(file.name)
        yield archive


def check_size(file: File, packed: int, unpacked: int) -> Unpacking:
    total = file.zipped or Unpacking(min(file.size, packed))
    total.unpacked += unpacked
    way_out = "if you trust it, unpack it and give the folder, or save a table as CSV"
    if total.unpacked > limits.UNPACKED:
        raise file.error(f"unpacks to more than the limit of {limits.UNPACKED // 10**9} GB, media aside; {way_out}")
    if total.unpacked > max(limits.ANY_RATIO_BELOW, limits.RATIO * total.packed):
        raise file.error(f"unpacks to more than the limit of {limits.RATIO} times its size; {way_out}")
    return total


def check_members(file: File, members: list[zipfile.ZipInfo]) -> Unpacking:
    """Goes by the sizes that the zip declares: `zipfile` never gives more than those."""
    for member in members:
        if member.flag_bits & _ENCRYPTED:
            raise file.error("the zip has a password; unpack it, and give the folder")
        # The other methods unpack a whole block at once, however large it turns out.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise file.error("the zip uses an unusual compression; unpack it, and give the folder")
    return check_size(file, sum(each.compress_size for each in members), sum(each.file_size for each in members))


def _listed(folder: Path) -> Iterator[Place]:
    def refuse(error: OSError) -> None:
        raise UserError(f"{error.filename}: cannot be read ({error.strerror}); check its permissions")

    seen, count = set(), 0
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        real = os.path.realpath(parent)
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        count += len(names)
        if count > limits.FILES:
            raise _too_many(str(folder))
        below = Path(parent).relative_to(folder).parts
        yield from ((*below, name) for name in names if Path(parent, name).is_file())


def _unzipped(file: File, unwanted: Callable[[Place], bool], depth: int) -> Iterator[File]:
    if file.head.startswith(b"\x1f\x8b"):
        _check_depth(file, depth)
        yield from _unzipped(_gunzipped(file), unwanted, depth + 1)
        return
    if not is_zip(file):
        yield file
        return
    with opened_zip(file) as archive:
        if is_workbook(archive):
            yield file
            return
        _check_depth(file, depth)
        members = [
            (place, member)
            for member in archive.infolist()
            if not member.filename.endswith("/")
            and not _is_clutter(place := tuple(member.filename.replace("\\", "/").removeprefix("./").split("/")))
        ]
        total, by_place = check_members(file, [member for _, member in members]), dict(members)

        def find(folder: Place, name: str) -> File | None:
            if not (member := by_place.get(place := (*folder, name))):
                return None
            shown = f"{file.name}/{''.join(filter(str.isprintable, member.filename))}"
            opener = partial(_open_member, archive, member)
            return File(shown, file.place + place, member.file_size, opener, partial(find, folder), total)

        for place in sorted(by_place, key=_turn):
            if not unwanted(file.place + place) and (inner := find(place[:-1], place[-1])):
                yield from _unzipped(inner, unwanted, depth + 1)


def _check_depth(file: File, depth: int) -> None:
    if depth > limits.ZIP_DEPTH:
        raise file.error(f"zips are nested deeper than the limit of {limits.ZIP_DEPTH}; unpack the outer one")


def _gunzipped(file: File) -> File:
    """The size that gzip declares may be false, so it is counted, which is far quicker than reading the messages."""

    @contextmanager
    def opener() -> Iterator[Any]:
        with file.opener() as packed, gzip.open(packed) as stream:
            yield stream

    inner = replace(file, opener=opener, zipped=file.zipped or Unpacking(file.size))
    with inner.open() as stream:
        size = 0
        while block := stream.read(1 << 20):
            size += len(block)
            check_size(inner, file.size, len(block))
    return replace(inner, size=size)


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(member)
    except (ValueError, OverflowError):
        raise zipfile.BadZipFile from None


def _turn(place: Place) -> tuple[int, bool, Place]:
    """A chat comes before the files beside it, since it says which of them are its attachments."""
    return len(place), not (place[-1] == "_chat.txt" or "whatsapp" in place[-1].lower()), place


def _is_clutter(place: Place) -> bool:
    hidden = any(part.startswith((".", "~$")) or part == "__MACOSX" for part in place)
    # Spark's summaries of a partitioned table look like Parquet files, and hold no rows.
    return (
        hidden
        or place[-1] in ("_metadata", "_common_metadata", "_SUCCESS")
        or place[-1].lower().endswith(_MEDIA_SUFFIXES)
    )


def _too_many(name: str) -> UserError:
    return UserError(f"{name}: holds more than the limit of {limits.FILES:,} files; give only the messages")
