import contextlib
import io
import os
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from fedmoji.common import offline

offline.switch_off()

# The tests run side by side, and their arrays are small.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the third-party data is not beside the checkout")
    return folder


def unpacked(name, folder):
    with tarfile.open(Path(__file__).with_name("stored") / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="tar")
    return folder


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """What the first release stored. No test changes it."""
    return unpacked("format-1", tmp_path_factory.mktemp("format-1"))


@dataclass(frozen=True)
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def cli():
    """Runs `fedmoji ARGS...` in this process."""
    from fedmoji.main import main

    def run(*arguments):
        out, err, status = io.StringIO(), io.StringIO(), 0
        with (
            pytest.MonkeyPatch.context() as patch,
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            patch.setattr(sys, "argv", ["fedmoji", *map(str, arguments)])
            try:
                main()
            except SystemExit as stop:
                status = stop.code or 0
        if isinstance(status, str):
            return Outcome(1, out.getvalue(), err.getvalue() + status)
        return Outcome(status, out.getvalue(), err.getvalue())

    return run
