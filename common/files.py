"""Outputs that appear whole or not at all, and that replace only what fedmoji itself wrote."""

import contextlib
import getpass
import hashlib
import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from fedmoji.common.errors import UserError

Owned = Callable[[Path], Sequence[str]]  # the files in a folder that an earlier result consists of, its index first
Recognised = Callable[[bytes], bool]  # whether a file that begins so is an earlier output of the same kind
_HEAD = 4096


@contextlib.contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Keeps other fedmoji processes from working towards the same output. The lock lies where it is in no one's way."""
    name = hashlib.sha256(f"{getpass.getuser()} {path.resolve()}".encode(errors="replace")).hexdigest()[:32]
    try:
        lock = FileLock(Path(tempfile.gettempdir(), f"fedmoji-{name}.lock"), blocking=False).acquire()
    except Timeout:
        raise UserError(
            f"{path}: a run is under way that will write here; wait for it, or choose another `out=`"
        ) from None
    with lock:
        yield


def check_folder(folder: Path, overwrite: bool, owned: Owned) -> None:
    """Fails now, before any work, if `folder` could not be written."""
    with _writing(folder):
        if folder.exists() and not folder.is_dir():
            raise UserError(f"{folder}: this is a file; choose another folder")
        if folder.exists() and any(folder.iterdir()):
            if not owned(folder):
                raise UserError(f"{folder}: the folder already holds other files; choose another")
            if not overwrite:
                raise UserError(f"{folder}: it already holds results; choose another folder, or add `overwrite=True`")
        _check_writable(folder)


def check_file(path: Path, overwrite: bool, recognised: Recognised) -> None:
    with _writing(path):
        if path.is_dir():
            raise UserError(f"{path}: this is a folder; give the name of a file")
        if not _replaceable(path, True, recognised):
            raise UserError(f"{path}: the file exists, and is no earlier output of this kind; choose another name")
        if path.exists() and not overwrite:
            raise UserError(f"{path}: the file exists; choose another name, or add `overwrite=True`")
        _check_writable(path.parent)


def write_folder(folder: Path, contents: Mapping[str, bytes], owned: Owned, later: Sequence[str] = ()) -> Path:
    """Beside whatever else has come into `folder`. If that is in the way, into a numbered folder next to it.

    The last of `contents` is its index, and `later` names the files that the caller is still to write.
    """
    with _writing(folder):
        folder = next(each for each in _numbered(folder, "") if _has_room(each, [*contents, *later], owned))
        existed = folder.exists()
        stage = _partial(folder / "new" if existed else folder)
        try:
            for name, content in contents.items():
                (stage / name).parent.mkdir(parents=True, exist_ok=True)
                (stage / name).write_bytes(content)
                _flush(stage / name)
        except BaseException:
            shutil.rmtree(stage, ignore_errors=True)
            raise
        if not folder.exists():
            return stage.rename(folder)
        # From here on the stage may hold the only copy, so a failure leaves it.
        for name in owned(folder):
            (folder / name).unlink(missing_ok=True)
            for parent in Path(name).parents[:-1]:
                with contextlib.suppress(OSError):  # unless it is empty
                    (folder / parent).rmdir()
        for name in contents:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (stage / name).rename(folder / name)
        shutil.rmtree(stage)
    return folder


@dataclass
class Output:
    draft: Path  # to write
    path: Path  # where it then stands: a numbered name, if a file that may not be replaced has come in the way


@contextlib.contextmanager
def output_file(path: Path, overwrite: bool, recognised: Recognised) -> Iterator[Output]:
    with _drafted(path) as draft:
        yield (output := Output(draft, path))
        _flush(draft)
        output.path = next(each for each in _numbered(path, path.suffix) if _replaceable(each, overwrite, recognised))
        draft.replace(output.path)


def write_file(path: Path, content: bytes, overwrite: bool, recognised: Recognised) -> Path:
    with output_file(path, overwrite, recognised) as output:
        output.draft.write_bytes(content)
    return output.path


@contextlib.contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """For a file whose name fedmoji chose. Yields a path to write, which replaces `path` if the block ends well."""
    with _drafted(path) as draft:
        yield draft
        _flush(draft)
        draft.replace(path)


@contextlib.contextmanager
def _drafted(path: Path) -> Iterator[Path]:
    with _writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = _partial(path)
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)


def _partial(path: Path) -> Path:
    return path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.partial")


def _numbered(path: Path, suffix: str) -> Iterator[Path]:
    yield path
    whole = path.resolve()
    yield from (whole.with_name(f"{whole.name.removesuffix(suffix)}-{number}{suffix}") for number in count(2))


def _has_room(folder: Path, names: Sequence[str], owned: Owned) -> bool:
    if not os.path.lexists(folder):
        return True
    ours = set(owned(folder))
    places = [folder, *(folder / parent for name in names for parent in Path(name).parents)]
    foreign = any(os.path.lexists(folder / name) for name in names if name not in ours)
    return not foreign and all(place.is_dir() or not os.path.lexists(place) for place in places)


def _replaceable(path: Path, overwrite: bool, recognised: Recognised) -> bool:
    if not os.path.lexists(path):
        return True
    if not (overwrite and path.is_file()):
        return False
    with path.open("rb") as file:
        return recognised(file.read(_HEAD))


def _check_writable(folder: Path) -> None:
    nearest = next(each for each in (folder.resolve(), *folder.resolve().parents) if each.exists())
    tempfile.TemporaryFile(dir=nearest).close()


def _flush(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"{path}: cannot write here ({error.strerror or error}); choose another place") from None
