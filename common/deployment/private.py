"""Folders and files that hold keys, for their owner's eyes only."""

import contextlib
import os
import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from fedmoji.common.errors import UserError
from fedmoji.common.files import atomic_file


@contextlib.contextmanager
def new_folder(folder: Path, names: Sequence[str]) -> Iterator[None]:
    """To be filled inside the block with files of these `names`. If that fails, none of them stays."""
    existed = folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise UserError(f"{folder}: it is not empty, and keys are never overwritten; choose another folder")
        folder.chmod(0o700)
    except OSError as error:
        raise UserError(f"{folder}: cannot make this folder ({error.strerror}); choose another") from None
    try:
        yield
    except BaseException:
        for name in names:
            shutil.rmtree(folder / name) if (folder / name).is_dir() else (folder / name).unlink(missing_ok=True)
        if not existed and not any(folder.iterdir()):
            folder.rmdir()
        raise


def replace_file(path: Path, content: bytes, mode: int) -> None:
    """Whole or not at all, and never readable by others on the way."""
    with atomic_file(path) as partial:
        partial.touch(mode, exist_ok=False)
        partial.write_bytes(content)


def require_private(path: Path) -> None:
    if os.name == "posix" and path.stat().st_mode & 0o077:
        raise UserError(
            f"{path}: other users have access to this private key; if none can have read it, "
            f"run `chmod 600 {shlex.quote(str(path))}`, and otherwise make new keys"
        )
