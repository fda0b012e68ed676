"""Outputs that appear whole or not at all, and never in place of something that the user wanted kept."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fedmoji.common.errors import UserError


def check_folder(folder: Path, overwrite: bool, *marks: str) -> None:
    """Fails now, before any work, if `folder` could not be written. Only one holding all `marks` is ever replaced."""
    with _writing(folder):
        if folder.exists() and not folder.is_dir():
            raise UserError(f"{folder}: this is a file; choose another folder with --out")
        if folder.exists() and any(folder.iterdir()):
            if not all((folder / mark).is_file() for mark in marks):
                raise UserError(f"{folder}: the folder already holds other files; choose another with --out")
            if not overwrite:
                raise UserError(f"{folder}: it already holds results; choose another --out, or add --overwrite")
    _check_parent(folder)


def check_file(path: Path, overwrite: bool) -> None:
    with _writing(path):
        if path.is_dir():
            raise UserError(f"{path}: this is a folder; give the name of a file")
        if path.exists() and not overwrite:
            raise UserError(f"{path}: the file exists; choose another name, or add --overwrite")
    _check_parent(path)


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yields a path to write, which takes the place of `path` if the block ends well."""
    with _beside(path) as partial:
        try:
            yield partial
            _flush(partial)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def atomic_folder(folder: Path) -> Iterator[Path]:
    """Yields an empty folder to fill, which takes the place of `folder` if the block ends well."""
    folder = folder.resolve()
    with _beside(folder) as partial, _beside(folder) as replaced:
        try:
            partial.mkdir()
            yield partial
            for path in partial.rglob("*"):
                _flush(path)
            if folder.exists():
                folder.rename(replaced)
            partial.rename(folder)
            shutil.rmtree(replaced, ignore_errors=True)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


@contextmanager
def _beside(path: Path) -> Iterator[Path]:
    with _writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        yield path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")


def _check_parent(path: Path) -> None:
    with _writing(path):
        nearest = next(parent for parent in path.resolve().parents if parent.exists())
        tempfile.TemporaryDirectory(dir=nearest).cleanup()


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"{path}: cannot write here ({error.strerror or error}); choose another place") from None
