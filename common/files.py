"""Outputs that appear whole or not at all, and that replace only what fedmoji itself wrote."""

import contextlib
import hashlib
import os
import secrets
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from fedmoji.common.errors import UserError

Owned = Callable[[Path], Sequence[str]]  # the files in a folder that an earlier result consists of, its index first
Recognised = Callable[[bytes], bool]  # whether a file that begins so is an earlier output of the same kind
_HEAD = 4096


class CannotWrite(UserError):
    """The system refused, as for a full disk."""


@contextlib.contextmanager
def claimed(path: Path, purpose: str = "write") -> Iterator[None]:
    """Keeps other fedmoji processes from working towards the same output. The lock lies where it is in no one's way."""
    user = os.getuid() if hasattr(os, "getuid") else ""  # Windows has a temporary folder for each user
    with _writing(path):
        name = hashlib.sha256(os.fsencode(f"{user} {purpose} {_real(path)}")).hexdigest()[:32]
    with contextlib.ExitStack() as held:
        try:
            held.enter_context(FileLock(Path(tempfile.gettempdir(), f"fedmoji-{name}.lock"), blocking=False))
        except Timeout:
            raise UserError(
                f"{path}: a run is under way that will write here; wait for it, or choose another `out=`"
            ) from None
        except OSError:
            pass  # the lock only brings the refusal forward: writing looks again at what is there
        yield


def beside(folder: Path, suffix: str) -> Path:
    """The folder's own name with this ending, also where it was given as `.` or by a link."""
    real = _real(folder)
    with _writing(folder):
        (path := real.parent / (real.name + suffix)).exists()  # raises if the name is too long
    return path


def check_folder(folder: Path, overwrite: bool, owned: Owned) -> None:
    """Fails now, before any work, if `folder` could not be written."""
    with _writing(folder):
        real = _real(folder)
        if os.path.lexists(real) and not real.is_dir():
            raise UserError(f"{folder}: this is a file; choose another folder")
        if real.exists() and any(real.iterdir()):
            if not owned(real):
                raise UserError(f"{folder}: the folder already holds other files; choose another")
            if not overwrite:
                raise UserError(f"{folder}: it already holds results; choose another folder, or add `overwrite=True`")
        _check_writable(real)


def check_file(path: Path, overwrite: bool, recognised: Recognised) -> None:
    with _writing(path):
        place = _place(path)
        if place.is_dir():
            raise UserError(f"{path}: this is a folder; give the name of a file")
        if place.is_symlink():
            raise UserError(f"{path}: this is a link; give the file that it leads to, or another name")
        if place.exists() and not is_output(place, recognised):
            raise UserError(f"{path}: the file exists, and is no earlier output of this kind; choose another name")
        if place.exists() and not overwrite:
            raise UserError(f"{path}: the file exists; choose another name, or add `overwrite=True`")
        _check_writable(place.parent)


def is_output(path: Path, recognised: Recognised) -> bool:
    """A link never is: fedmoji makes none."""
    try:
        if path.is_symlink() or not path.is_file():
            return False
        with path.open("rb") as file:
            return recognised(file.read(_HEAD))
    except OSError:
        return False


def write_folder(folder: Path, contents: Mapping[str, bytes], owned: Owned, later: Sequence[str] = ()) -> Path:
    """Beside whatever else has come into `folder`. If that is in the way, into a numbered folder next to it.

    The last of `contents` is its index, and `later` names the files that the caller is still to write.
    """
    with _writing(folder), _uninterrupted():
        real = _real(folder)
        stage = _partial(real / "new" if real.is_dir() else real)
        try:
            for name, content in contents.items():
                (stage / name).parent.mkdir(parents=True, exist_ok=True)
                (stage / name).write_bytes(content)
                _flush(stage / name)
            target = next(each for each in _numbered(real, "") if _has_room(each, [*contents, *later], owned))
            if target.exists():
                _move(stage, target, list(contents), owned(target))
            else:
                stage.rename(target)
        finally:
            shutil.rmtree(stage, ignore_errors=True)
        return folder if target == real and folder.exists() else target


def _move(stage: Path, folder: Path, names: Sequence[str], earlier: Sequence[str]) -> None:
    """The earlier files are set aside and not deleted, so that a failure can put all as it was."""
    aside, done = _partial(folder / "old"), []
    steps = [(folder / name, aside / name) for name in dict.fromkeys(earlier)]
    steps += [(stage / name, folder / name) for name in names]
    try:
        for source, target in steps:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
            done.append((source, target))
    except OSError:
        for source, target in reversed(done):
            target.rename(source)
        shutil.rmtree(aside, ignore_errors=True)
        raise
    shutil.rmtree(aside, ignore_errors=True)
    for parent in (parent for name in earlier for parent in Path(name).parents[:-1]):
        with contextlib.suppress(OSError):  # unless it is empty
            (folder / parent).rmdir()


@dataclass
class Output:
    draft: Path  # to write
    path: Path  # where it then stands: a numbered name, if a file that may not be replaced has come in the way


@contextlib.contextmanager
def output_file(path: Path, overwrite: bool, recognised: Recognised) -> Iterator[Output]:
    def is_free(place: Path) -> bool:
        return not os.path.lexists(place) or (overwrite and is_output(place, recognised))

    with _drafted(path) as draft:
        yield (output := Output(draft, path))
        _flush(draft)
        target = draft.replace(next(filter(is_free, _numbered(_place(path), path.suffix))))
        output.path = path if target.name == path.name and path.exists() else target


def write_file(path: Path, content: bytes, overwrite: bool, recognised: Recognised) -> Path:
    with output_file(path, overwrite, recognised) as output:
        output.draft.write_bytes(content)
    return output.path


@contextlib.contextmanager
def atomic_file(path: Path, replace: bool = True) -> Iterator[Path]:
    """For a file whose name fedmoji chose. Yields a path to write, which becomes `path` if the block ends well."""
    with _drafted(path) as draft:
        yield draft
        _flush(draft)
        if not replace and os.path.lexists(path):
            raise UserError(f"{path}: fedmoji needs this name for a file of its own; move it, or choose another `out=`")
        draft.replace(_place(path))


@contextlib.contextmanager
def _drafted(path: Path) -> Iterator[Path]:
    with _writing(path):
        draft = _partial(_place(path))
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)


def _real(path: Path) -> Path:
    """Without links and `..`, so that what is checked is what is written. `resolve` would raise on a loop of links."""
    return Path(os.path.realpath(path))


def _place(file: Path) -> Path:
    return _real(file.parent) / file.name


def _partial(path: Path) -> Path:
    return path.with_name(f".{path.name[:50]}.{secrets.token_hex(4)}.partial")


def _numbered(path: Path, suffix: str) -> Iterator[Path]:
    yield path
    yield from (path.with_name(f"{path.name.removesuffix(suffix)}-{number}{suffix}") for number in count(2))


def _has_room(folder: Path, names: Sequence[str], owned: Owned) -> bool:
    if not os.path.lexists(folder):
        return True
    ours = set(owned(folder))
    places = [folder, *(folder / parent for name in names for parent in Path(name).parents)]
    foreign = any(os.path.lexists(folder / name) for name in names if name not in ours)
    return not foreign and all(place.is_dir() or not os.path.lexists(place) for place in places)


def _check_writable(folder: Path) -> None:
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    tempfile.TemporaryFile(dir=nearest).close()


def _flush(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C and SIGTERM wait for the end of the block. Only the main thread gets them."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before, waiting = {number: handler for number in numbers if (handler := signal.getsignal(number)) is not None}, []
    for number in before:
        signal.signal(number, lambda number, frame: waiting.append(number))
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        for sent in waiting:
            signal.raise_signal(sent)


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CannotWrite(f"{path}: cannot write here ({error.strerror or error}); choose another place") from None
